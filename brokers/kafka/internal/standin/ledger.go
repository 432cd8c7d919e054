package standin

import (
	"maps"
	"slices"
	"time"
)

// batches holds the end offset of each producer batch of a partition, in order.
type batches []int

func (b batches) end() int {
	if len(b) == 0 {
		return 0
	}
	return b[len(b)-1]
}

// around returns the first offset and the end of the batch that holds offset.
func (b batches) around(offset int) (first, end int) {
	i, _ := slices.BinarySearch(b, offset+1)
	return b[:i].end(), b[i]
}

// ledger follows which records of a partition a share group has out, since
// kfake does not say, and works out how many Kafka would hand to the next fetch.
type ledger struct {
	fresh int             // the first offset that was never acquired
	open  map[int]*record // acquired at least once, and not finished with
}

type record struct {
	holder     string // empty while it is available
	since      time.Time
	deliveries int
}

// available lists the records that have come back, lowest offset first.
func (l *ledger) available(now time.Time, limit int) (offsets []int) {
	for offset, r := range l.open {
		if r.holder != "" && now.Sub(r.since) > lockDuration {
			l.release(offset, limit)
		}
		if r.holder == "" && l.open[offset] != nil {
			offsets = append(offsets, offset)
		}
	}
	slices.Sort(offsets)
	return offsets
}

// acquire gives a member what Kafka would for a fetch of maxRecords, and returns how many that is.
func (l *ledger) acquire(log batches, member string, maxRecords, limit int, now time.Time) int {
	offsets := l.choose(log, l.available(now, limit), maxRecords, limit)
	for _, offset := range offsets {
		if offset >= l.fresh {
			l.open[offset], l.fresh = &record{}, offset+1
		}
		r := l.open[offset]
		r.holder, r.since = member, now
		r.deliveries++
	}
	return len(offsets)
}

// choose takes returned records first and then new ones, up to maxRecords and on to the end of that batch.
func (l *ledger) choose(log batches, returned []int, maxRecords, limit int) (chosen []int) {
	for i, offset := range returned {
		first, end := log.around(offset)
		if len(chosen) >= maxRecords && chosen[len(chosen)-1] < first {
			return chosen
		}
		// From half the limit on, Kafka suspects a record. It sends it in a fetch of
		// its own with ever fewer of its batch, and on the last try with none.
		deliveries, suspectFrom := l.open[offset].deliveries, max(2, (limit+1)/2)
		switch {
		case deliveries < suspectFrom:
			chosen = append(chosen, offset)
		case len(chosen) > 0:
			return chosen
		case deliveries == limit-1:
			return returned[i : i+1]
		default:
			sameBatch, _ := slices.BinarySearch(returned, end)
			return returned[:min(sameBatch, max((end-first)>>(deliveries-suspectFrom+1), 1))]
		}
	}
	if room := maxRecords - len(chosen); room > 0 && l.fresh < log.end() {
		_, end := log.around(min(l.fresh+room, log.end()) - 1)
		for offset := l.fresh; offset < end; offset++ {
			chosen = append(chosen, offset)
		}
	}
	return chosen
}

func (l *ledger) release(offset, limit int) {
	if l.open[offset].holder = ""; l.open[offset].deliveries >= limit {
		delete(l.open, offset)
	}
}

// The acknowledgement types that do not finish a record.
const (
	ackRelease = 2
	ackRenew   = 4
)

// acknowledge applies answers to a range of offsets: one for all of them, or one each.
func (l *ledger) acknowledge(member string, first, last int64, types []int8, limit int) {
	for offset := int(first); offset <= min(int(last), l.fresh) && len(types) > 0; offset++ {
		r := l.open[offset]
		switch answer := types[min(offset-int(first), len(types)-1)]; {
		case r == nil || r.holder != member:
		case answer == ackRelease:
			l.release(offset, limit)
		case answer == ackRenew:
			r.since = time.Now()
		default:
			delete(l.open, offset)
		}
	}
}

func (l *ledger) releaseAllOf(member string, limit int) {
	for _, offset := range slices.Collect(maps.Keys(l.open)) {
		if l.open[offset].holder == member {
			l.release(offset, limit)
		}
	}
}
