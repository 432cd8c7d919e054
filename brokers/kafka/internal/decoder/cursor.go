package decoder

import (
	"cmp"
	"fmt"
	"slices"

	"ackscope/internal/traffic"
	"ackscope/runs"
)

// The answers that a group's offsets imply.
var (
	committed   = traffic.Answer{Verb: "commit", Outcome: traffic.Acked}
	sought      = traffic.Answer{Verb: "seek", Outcome: traffic.Requeued}
	passedOver  = traffic.Answer{Verb: "passed over", Outcome: traffic.Skipped}
	uncommitted = traffic.Answer{Verb: "not committed", Outcome: traffic.TimedOut}
)

const (
	// mostOpen bounds a partition's records and spans that await a commit. Some consumers never commit.
	mostOpen = 10_000
	// seeksOfARetry is how often a group must seek back to one record, for a warning.
	seeksOfARetry = 3
)

// cursor is one group's progress on one partition.
//
//	committed          served
//	    │ open, counted  │
//	────┴────────────────┴────▶ offsets
type cursor struct {
	groupPartition
	observer traffic.Observer

	committed int64 // -1 until it is known
	served    int64 // the end of what has been fetched; -1 until it is known
	open      []openRecord
	counted   []span

	member   *member          // the one that fetched last
	consumer traffic.Consumer // the one that got records last
	// interruption is why the next fetch may go back, other than a seek. It is zero if there is no such reason.
	interruption traffic.Answer
	// leftAfterCommit is true if a member has committed, and gone away with more records in hand.
	leftAfterCommit bool
	hasCommitted    bool // whether the member that fetched last has moved the offset
}

// openRecord is a followed record that awaits a commit.
type openRecord struct {
	offset   int64
	delivery traffic.Delivery
	tries    int
	seeks    int
}

func (c *Cluster) cursorOf(group string, partition Partition) *cursor {
	key := groupPartition{group: group, Partition: partition}
	if c.cursors[key] == nil {
		c.cursors[key] = &cursor{groupPartition: key, observer: c.options.Observer, committed: -1, served: -1}
	}
	return c.cursors[key]
}

// interrupt notes the first reason why the member has let go of what it had fetched.
func (c *cursor) interrupt(why traffic.Answer) {
	if c.interruption.Outcome == traffic.Abandoned {
		return
	}
	c.interruption = why
	if why.Outcome == traffic.Abandoned {
		c.leftAfterCommit = c.hasCommitted && c.committed < c.served
	}
}

// seeFetch follows a request. A new member that begins after uncommitted records leaves them behind,
// as it does with auto.offset.reset=latest.
func (c *cursor) seeFetch(m *member, offset int64) {
	if m != c.member {
		c.answerBefore(offset, passedOver)
		c.hasCommitted = false
	}
	c.member = m
	c.served = max(c.served, offset)
}

// serve follows a response to a fetch from that offset.
func (c *cursor) serve(consumer traffic.Consumer, offset int64, fetched fetchedRecords) {
	if len(fetched.followed) == 0 {
		c.served = max(c.served, fetched.end)
		return
	}
	c.consumer = consumer
	isRewound := offset < c.committed
	if isRewound {
		c.answerBefore(c.served, sought)
		c.committed = offset
		c.served = offset
	}

	for i, r := range fetched.followed {
		switch {
		case r.offset >= c.served:
			r.message.Again = isRewound
			c.open = append(c.open, openRecord{offset: r.offset, delivery: consumer.Deliver(r.message), tries: 1})
		case i == 0:
			// The records behind the first come again only because they lie behind it.
			c.retry(r)
		}
	}
	for _, batch := range fetched.counted {
		if _, fresh := batch.split(c.served); fresh.count > 0 {
			c.addCounted(fresh)
		}
	}
	c.served = max(c.served, fetched.end)
	c.interruption = traffic.Answer{}

	switch {
	case c.group == "":
		c.answerBefore(c.served, traffic.AutoAck)
		c.committed = c.served
	case len(c.open) > mostOpen:
		c.answerBefore(c.open[len(c.open)/2].offset, uncommitted)
	case len(c.counted) > mostOpen:
		c.answerBefore(c.counted[len(c.counted)/2].from, uncommitted)
	}
}

// addCounted joins a span to the one before it, if neither has a gap.
func (c *cursor) addCounted(added span) {
	isDense := func(s span) bool { return int64(s.count) == s.to-s.from }
	if last := len(c.counted) - 1; last >= 0 && c.counted[last].to == added.from {
		if isDense(c.counted[last]) && isDense(added) {
			c.counted[last].to = added.to
			c.counted[last].count += added.count
			return
		}
	}
	c.counted = append(c.counted, added)
}

// retry reports that a fetch has gone back to a record which is not committed.
func (c *cursor) retry(r record) {
	byOffset := func(open openRecord, offset int64) int { return cmp.Compare(open.offset, offset) }
	index, isOpen := slices.BinarySearchFunc(c.open, r.offset, byOffset)
	if !isOpen {
		c.uncount(r.offset)
		c.open = slices.Insert(c.open, index, openRecord{offset: r.offset, delivery: c.consumer.Deliver(r.message), tries: 1})
	}
	open := &c.open[index]
	answer := cmp.Or(c.interruption, sought)
	open.delivery.Answer(answer)
	open.tries++
	r.message.Again = true
	r.message.Attempt = open.tries
	open.delivery = c.consumer.Deliver(r.message)

	if answer == sought {
		open.seeks++
	}
	if open.seeks >= seeksOfARetry {
		const text = "The group %s keeps seeking back to the record with %s, and has fetched it at least %d times. " +
			"The rest of that partition waits behind it."
		c.observer.Risk(runs.WarningRetriedSeek, fmt.Sprintf(text, c.group, r.message.Arrival, open.tries))
	}
}

// uncount takes one record out of the spans, since it is followed from now on.
func (c *cursor) uncount(offset int64) {
	index := slices.IndexFunc(c.counted, func(s span) bool { return s.from <= offset && offset < s.to })
	if index < 0 {
		return
	}
	before, rest := c.counted[index].split(offset)
	_, after := rest.split(offset + 1)
	c.counted = slices.Replace(c.counted, index, index+1, before, after)
}

// answerBefore gives one answer to all the open records before an offset.
func (c *cursor) answerBefore(offset int64, answer traffic.Answer) {
	for len(c.open) > 0 && c.open[0].offset < offset {
		c.open[0].delivery.Answer(answer)
		c.open = c.open[1:]
	}
	count := 0
	for len(c.counted) > 0 && c.counted[0].from < offset {
		before, after := c.counted[0].split(offset)
		count += before.count
		if after.count > 0 {
			c.counted[0] = after
			break
		}
		c.counted = c.counted[1:]
	}
	if count > 0 {
		c.consumer.Count(count, answer)
	}
}
