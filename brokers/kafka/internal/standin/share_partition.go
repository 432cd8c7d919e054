package standin

import (
	"maps"
	"slices"
	"time"
)

// shareConfig holds the settings of a share group that its share partitions follow.
type shareConfig struct {
	deliveryLimit int           // share.delivery.count.limit
	lockDuration  time.Duration // share.record.lock.duration.ms
}

// sharePartition is the state of one partition for one share group, after Kafka's class of that name:
// which records are in flight, which member has acquired each, and how often each has been delivered.
//
// The group is done with a record before endOffset that is not in inFlight. It was accepted, rejected or archived.
type sharePartition struct {
	config    *shareConfig            // the group's, which can change
	endOffset int                     // the first offset that no fetch has reached
	inFlight  map[int]*inFlightRecord // by offset

	// These bounds save each request a look at every record in flight.
	lowestOffset int       // no record in flight comes before it
	oldestLock   time.Time // no lock is older; zero only if there is no lock
}

// inFlightRecord is a record that a fetch has reached, and that the group is not done with.
type inFlightRecord struct {
	owner      string // the member that has acquired it, or empty while it is available
	lockedAt   time.Time
	deliveries int
	// batch is the record's in-flight batch: all the records that one fetch reached for the first time, which may be
	// several producer batches. Kafka tracks them together from then on.
	batch offsetRange
}

func (r *inFlightRecord) isAvailable() bool { return r.owner == "" }

// fetchLimit is how much a share fetch asks for.
type fetchLimit struct {
	records int
	// strict is the acquire mode record_limit. Without it, Kafka finishes the batch in which it reaches the count.
	strict bool
}

func newSharePartition(config *shareConfig, startOffset int) *sharePartition {
	return &sharePartition{
		config: config, lowestOffset: startOffset, endOffset: startOffset, inFlight: map[int]*inFlightRecord{},
	}
}

// startOffset returns the first offset that the group is not done with.
func (p *sharePartition) startOffset() int {
	for p.lowestOffset < p.endOffset && p.inFlight[p.lowestOffset] == nil {
		p.lowestOffset++
	}
	return p.lowestOffset
}

// lag counts the records that are in flight, and those that no fetch has reached.
func (p *sharePartition) lag(log *partitionLog) int { return len(p.inFlight) + log.end() - p.endOffset }

// expire releases the records whose locks have run out, and forgets the available ones that the log has lost.
func (p *sharePartition) expire(now time.Time, logStart int) {
	p.endOffset = max(p.endOffset, logStart)
	mayHaveRunOut := !p.oldestLock.IsZero() && now.Sub(p.oldestLock) > p.config.lockDuration
	if !mayHaveRunOut && p.startOffset() >= logStart {
		return
	}
	p.oldestLock = time.Time{}
	for offset, record := range p.inFlight {
		if !record.isAvailable() && now.Sub(record.lockedAt) > p.config.lockDuration {
			p.release(offset)
		}
		if !record.isAvailable() {
			p.noteLock(record.lockedAt)
		} else if offset < logStart {
			delete(p.inFlight, offset)
		}
	}
}

func (p *sharePartition) noteLock(at time.Time) {
	if p.oldestLock.IsZero() || at.Before(p.oldestLock) {
		p.oldestLock = at
	}
}

// acquire locks the records that Kafka would give a member's fetch, and returns their offsets in order.
// Records that are in flight and available come first, and then new ones.
func (p *sharePartition) acquire(log *partitionLog, member string, limit fetchLimit, now time.Time) []int {
	offsets, throttled := p.chooseAvailable(limit)
	limit.records -= len(offsets)
	if !throttled && limit.records > 0 {
		offsets = append(offsets, p.chooseNew(log, limit)...)
	}
	for _, offset := range offsets {
		record := p.inFlight[offset]
		record.owner = member
		record.lockedAt = now
		record.deliveries++
		p.noteLock(now)
	}
	return offsets
}

// chooseNew puts new records in flight, as one in-flight batch that ends where a producer batch ends.
// It returns the offsets for the fetch. A strict fetch gets only its count, and the rest stay available.
func (p *sharePartition) chooseNew(log *partitionLog, limit fetchLimit) []int {
	if p.endOffset >= log.end() {
		return nil
	}
	lastWanted := min(p.endOffset+limit.records, log.end()) - 1
	batch := offsetRange{first: p.endOffset, end: log.batchAt(lastWanted).end}

	var chosen []int
	for offset := batch.first; offset < batch.end; offset++ {
		p.inFlight[offset] = &inFlightRecord{batch: batch}
		if !limit.strict || len(chosen) < limit.records {
			chosen = append(chosen, offset)
		}
	}
	p.endOffset = batch.end
	return chosen
}

// chooseAvailable chooses among the available records, one in-flight batch at a time.
//
// Kafka throttles a record that has been delivered often, in case it is what kills its consumers. A batch with such
// a record gets a fetch to itself, so once one is met, throttled is true and the fetch must take nothing more.
func (p *sharePartition) chooseAvailable(limit fetchLimit) (chosen []int, throttled bool) {
	available := p.availableOffsets()
	for len(available) > 0 && len(chosen) < limit.records {
		batchEnd := p.inFlight[available[0]].batch.end
		countInBatch, _ := slices.BinarySearch(available, batchEnd)
		inBatch := available[:countInBatch]
		available = available[countInBatch:]

		hasThrottled := slices.ContainsFunc(inBatch, p.isThrottled)
		if hasThrottled && len(chosen) > 0 {
			return chosen, true
		}
		if limit.strict {
			inBatch = inBatch[:min(len(inBatch), limit.records-len(chosen))]
		}
		if hasThrottled {
			return p.throttle(inBatch), true
		}
		chosen = append(chosen, inBatch...)
	}
	return chosen, false
}

// availableOffsets returns, in order, the offsets of the records in flight that no member has.
func (p *sharePartition) availableOffsets() []int {
	var offsets []int
	for offset, record := range p.inFlight {
		if record.isAvailable() {
			offsets = append(offsets, offset)
		}
	}
	slices.Sort(offsets)
	return offsets
}

// throttleThreshold is the number of deliveries from which a record is throttled: half the limit, and at least 2.
func (c *shareConfig) throttleThreshold() int { return max(2, (c.deliveryLimit+1)/2) }

func (p *sharePartition) isThrottled(offset int) bool {
	return p.inFlight[offset].deliveries >= p.config.throttleThreshold()
}

// throttle takes the available offsets of a batch that has a throttled record, and returns the first few of them.
// Each delivery of the first throttled record halves their number. A record on its last delivery is sent alone.
func (p *sharePartition) throttle(offsets []int) []int {
	allowed := 0 // until a throttled record is met
	for i, offset := range offsets {
		record := p.inFlight[offset]
		if record.deliveries == p.config.deliveryLimit-1 {
			// Send it alone if it is the first, and otherwise send only those before it.
			return offsets[:max(i, 1)]
		}
		if allowed == 0 && p.isThrottled(offset) {
			halvings := record.deliveries - p.config.throttleThreshold() + 1
			batchSize := record.batch.end - record.batch.first
			allowed = max(batchSize>>halvings, 1)
		}
		if i+1 == allowed {
			return offsets[:allowed]
		}
	}
	return offsets
}

// release makes a record available again, or archives it if it has reached the delivery limit.
func (p *sharePartition) release(offset int) {
	record := p.inFlight[offset]
	record.owner = ""
	if record.deliveries >= p.config.deliveryLimit {
		delete(p.inFlight, offset)
	}
}

// releaseAllOf releases every record that a member has acquired.
func (p *sharePartition) releaseAllOf(member string) {
	for offset, record := range p.inFlight {
		if record.owner == member {
			p.release(offset)
		}
	}
}

// The acknowledgement types of the protocol that keep a record in flight. After any other, the group is done with it.
const (
	ackRelease = 2
	ackRenew   = 4
)

// ackBatch is an acknowledgement batch of a request, which covers the offsets from first to last.
type ackBatch struct {
	first, last int64
	types       []int8 // one for the whole range, or one for each offset
}

// typeAt returns the acknowledgement type for one offset of the range.
func (b ackBatch) typeAt(offset int) int8 {
	return b.types[min(offset-int(b.first), len(b.types)-1)]
}

// acknowledge applies all of a request's acknowledgements. If the member does not have one of the records, it
// applies none and returns false. Those for records before the start offset are too late to matter, and are ignored.
func (p *sharePartition) acknowledge(member string, batches []ackBatch, now time.Time) bool {
	typeByOffset := map[int]int8{}
	for _, batch := range batches {
		if len(batch.types) == 0 {
			continue
		}
		// A range that goes beyond endOffset fails there, so there is no need to look further.
		last := min(int(batch.last), p.endOffset)
		for offset := int(batch.first); offset <= last; offset++ {
			record := p.inFlight[offset]
			if record != nil && record.owner == member {
				typeByOffset[offset] = batch.typeAt(offset)
			} else if offset >= p.startOffset() {
				return false
			}
		}
	}
	for offset, ackType := range typeByOffset {
		switch ackType {
		case ackRelease:
			p.release(offset)
		case ackRenew:
			p.inFlight[offset].lockedAt = now
		default:
			delete(p.inFlight, offset)
		}
	}
	return true
}

// reload does what Kafka does once a group has no share session left: it drops the share partition from memory,
// and later builds it again from the stored state. That has no records at the end that were never delivered, and
// its batches are stretches of neighbouring offsets with the same delivery count.
func (p *sharePartition) reload() {
	for {
		last := p.inFlight[p.endOffset-1]
		if last == nil || last.deliveries > 0 {
			break
		}
		p.endOffset--
		delete(p.inFlight, p.endOffset)
	}

	offsets := slices.Sorted(maps.Keys(p.inFlight))
	for len(offsets) > 0 {
		batch := p.stretchFrom(offsets[0])
		for offset := batch.first; offset < batch.end; offset++ {
			p.inFlight[offset].batch = batch
		}
		offsets = offsets[batch.end-batch.first:]
	}
}

// stretchFrom returns the longest range from an offset whose records are all in flight, with one delivery count.
func (p *sharePartition) stretchFrom(first int) offsetRange {
	deliveries := p.inFlight[first].deliveries
	end := first + 1
	for p.inFlight[end] != nil && p.inFlight[end].deliveries == deliveries {
		end++
	}
	return offsetRange{first: first, end: end}
}
