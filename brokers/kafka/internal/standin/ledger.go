package standin

import (
	"maps"
	"slices"
	"time"
)

// terms are the settings of a share group.
type terms struct {
	limit int
	lock  time.Duration
}

// ledger is the state of one partition for one share group: which records are
// out, with whom, and how often each has been delivered.
type ledger struct {
	*terms
	fresh int             // the first offset that no fetch has reached
	open  map[int]*record // before fresh, and not finished with
}

type record struct {
	holder     string // empty while it is available
	since      time.Time
	deliveries int
	run        run
}

// run is the records that one fetch reached for the first time. Kafka tracks them together from then on.
type run struct{ first, end int }

// demand is what a fetch asks for. Unless it is strict, Kafka finishes the batch or the run at which it has enough.
type demand struct {
	records int
	strict  bool
}

func newLedger(t *terms, start int) *ledger {
	return &ledger{terms: t, fresh: start, open: map[int]*record{}}
}

// start is the first offset that the group is not finished with.
func (l *ledger) start() int {
	start := l.fresh
	for offset := range l.open {
		start = min(start, offset)
	}
	return start
}

func (l *ledger) lag(log *partitionLog) int { return len(l.open) + log.end() - l.fresh }

// catchUp frees the records whose locks have expired, and forgets those that the log has lost.
func (l *ledger) catchUp(now time.Time, logStart int) {
	l.fresh = max(l.fresh, logStart)
	for offset, r := range l.open {
		if r.holder != "" && now.Sub(r.since) > l.lock {
			l.release(offset)
		}
		if r.holder == "" && offset < logStart {
			delete(l.open, offset)
		}
	}
}

// acquire lends a member the records that Kafka would: those that came back, and then new ones.
func (l *ledger) acquire(log *partitionLog, member string, want demand, now time.Time) []int {
	offsets, wantsMore := l.chooseReturned(want)
	if want.records -= len(offsets); wantsMore && want.records > 0 {
		offsets = append(offsets, l.reach(log, want)...)
	}
	for _, offset := range offsets {
		r := l.open[offset]
		r.holder, r.since = member, now
		r.deliveries++
	}
	return offsets
}

// reach opens a run of new records, up to the end of a producer's batch.
func (l *ledger) reach(log *partitionLog, want demand) (offsets []int) {
	if l.fresh >= log.end() {
		return nil
	}
	reached := run{l.fresh, log.batches[log.indexOf(min(l.fresh+want.records, log.end())-1)].end}
	for offset := reached.first; offset < reached.end; offset++ {
		if l.open[offset] = (&record{run: reached}); !want.strict || len(offsets) < want.records {
			offsets = append(offsets, offset)
		}
	}
	l.fresh = reached.end
	return offsets
}

// suspectFrom is the number of deliveries from which Kafka suspects a record of killing its consumer.
func (t *terms) suspectFrom() int { return max(2, (t.limit+1)/2) }

// chooseReturned goes through the available records run by run. A run with a suspect in it gets a fetch to itself.
func (l *ledger) chooseReturned(want demand) (chosen []int, wantsMore bool) {
	available := slices.DeleteFunc(slices.Sorted(maps.Keys(l.open)), func(offset int) bool { return l.open[offset].holder != "" })
	for len(available) > 0 && len(chosen) < want.records {
		length, _ := slices.BinarySearch(available, l.open[available[0]].run.end)
		together := available[:length]
		suspect := slices.ContainsFunc(together, func(offset int) bool { return l.open[offset].deliveries >= l.suspectFrom() })
		if suspect && len(chosen) > 0 {
			return chosen, false
		}
		if want.strict {
			together = together[:min(length, want.records-len(chosen))]
		}
		if suspect {
			return l.isolate(together), false
		}
		chosen, available = append(chosen, together...), available[length:]
	}
	return chosen, true
}

// isolate halves a suspect's company with each delivery, and leaves it none on its last.
func (l *ledger) isolate(together []int) []int {
	most := 0
	for i, offset := range together {
		r := l.open[offset]
		if r.deliveries == l.limit-1 {
			return together[:max(i, 1)]
		}
		if doubt := r.deliveries - l.suspectFrom() + 1; doubt > 0 && most == 0 {
			most = max((r.run.end-r.run.first)>>doubt, 1)
		}
		if i+1 == most {
			return together[:most]
		}
	}
	return together
}

func (l *ledger) release(offset int) {
	if l.open[offset].holder = ""; l.open[offset].deliveries >= l.limit {
		delete(l.open, offset)
	}
}

// The acknowledgement types that do not finish a record.
const (
	ackRelease = 2
	ackRenew   = 4
)

// answers are one acknowledgement type for a whole range of offsets, or one for each.
type answers struct {
	first, last int64
	types       []int8
}

// acknowledge applies all of a request's answers, or none if the member does not hold one of the
// records. Answers for records before the group's start are too late to matter, and pass.
func (l *ledger) acknowledge(member string, all []answers, now time.Time) (taken bool) {
	byOffset := map[int]int8{}
	for _, a := range all {
		for offset := int(a.first); offset <= min(int(a.last), l.fresh) && len(a.types) > 0; offset++ {
			if r := l.open[offset]; r != nil && r.holder == member {
				byOffset[offset] = a.types[min(offset-int(a.first), len(a.types)-1)]
			} else if offset >= l.start() {
				return false
			}
		}
	}
	for offset, answer := range byOffset {
		switch answer {
		case ackRelease:
			l.release(offset)
		case ackRenew:
			l.open[offset].since = now
		default:
			delete(l.open, offset)
		}
	}
	return true
}

func (l *ledger) releaseAllOf(member string) {
	for offset, r := range l.open {
		if r.holder == member {
			l.release(offset)
		}
	}
}

// reload is what Kafka does once a group has no session left: it forgets all but
// the stored state, in which a run is any neighbours with the same delivery count.
func (l *ledger) reload() {
	for l.open[l.fresh-1] != nil && l.open[l.fresh-1].deliveries == 0 {
		l.fresh--
		delete(l.open, l.fresh)
	}
	for offsets := slices.Sorted(maps.Keys(l.open)); len(offsets) > 0; {
		alike := run{offsets[0], offsets[0] + 1}
		for l.open[alike.end] != nil && l.open[alike.end].deliveries == l.open[alike.first].deliveries {
			alike.end++
		}
		for offset := alike.first; offset < alike.end; offset++ {
			l.open[offset].run = alike
		}
		offsets = offsets[alike.end-alike.first:]
	}
}
