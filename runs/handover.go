package runs

import (
	"maps"
	"slices"
	"time"
)

// keptHandovers bounds a pass's list of handovers, since a consumer may crash again and again.
const keptHandovers = 200

// The causes of a Handover.
const (
	ByCrash     = "crash"     // the consumer crashed
	ByTimeout   = "timeout"   // the consumer took too long to acknowledge
	ByRebalance = "rebalance" // the consumer lost the partition while its handler ran
	ByLeaving   = "leaving"   // the consumer was stopped
)

// Handover is the redelivery of a message that its consumer had not answered.
type Handover struct {
	Message int `json:"message"`
	// From is the consumer that had the message, and To the one that got it. They may be the same.
	From string `json:"from"`
	To   string `json:"to"`
	// Cause is ByCrash, ByTimeout, ByRebalance or ByLeaving.
	Cause string `json:"cause"`
	// AfterMillis is the time until the next handler call. It counts from when the consumer crashed or
	// left, or else from the unanswered delivery.
	AfterMillis int64 `json:"after_ms"`
}

// unanswered describes a delivery that got no answer. It is the first half of a Handover.
type unanswered struct {
	consumer string
	cause    string
	since    time.Duration // what Handover.AfterMillis counts from
	counters Counters      // what the broker sent with it, if it reached a handler that hung
}

// trackHandovers notes the messages that a consumer abandons, and adds a Handover when an unanswered
// message is delivered again. It must be called before the event is applied to the reader and the
// consumer, since it needs to know who held the message until then.
func (p *Pass) trackHandovers(reader *Reader, consumer *Consumer, e Event) {
	if e.Kind == KindLeave {
		reader.abandonOnLeave(consumer, e)
		return
	}
	if !e.Message.Set {
		return
	}
	switch {
	case e.Kind == KindFail && e.Verb == VerbHang:
		hung := unanswered{consumer: consumer.Name, cause: ByTimeout, since: e.At()}
		if line := consumer.runningLine(e.Message.N); line != nil {
			hung.counters = line.Counters
		}
		reader.abandoned[e.Message.N] = hung
	case e.Kind == KindDeliver || e.Kind == KindRepeat:
		previous, found := reader.takeUnanswered(e.Message.N, e.Counters)
		if found && len(p.Handovers) < keptHandovers {
			p.Handovers = append(p.Handovers, Handover{
				Message:     e.Message.N,
				From:        previous.consumer,
				To:          consumer.Name,
				Cause:       previous.cause,
				AfterMillis: (e.At() - previous.since).Milliseconds(),
			})
		}
	}
}

// abandonOnLeave notes the messages that a consumer leaves unanswered when it crashes or is stopped.
func (r *Reader) abandonOnLeave(consumer *Consumer, leave Event) {
	switch leave.Name {
	case LeftCrashed:
		for _, message := range leave.Held {
			r.abandoned[message] = unanswered{consumer: consumer.Name, cause: ByCrash, since: leave.At()}
		}
	case LeftAway:
		byLeaving := unanswered{consumer: consumer.Name, cause: ByLeaving, since: leave.At()}
		// The messages on which it hung were waiting for a timeout, but its leaving has come first.
		for message, delivery := range r.abandoned {
			if delivery.consumer == consumer.Name && delivery.cause == ByTimeout {
				r.abandoned[message] = byLeaving
			}
		}
		for _, message := range consumer.inHand() {
			r.abandoned[message] = byLeaving
		}
	}
}

// takeUnanswered returns the earlier, unanswered delivery of a message that is being delivered, if there
// is one. Each is returned only once: an abandoned delivery is forgotten, and one whose handler is still
// running is marked as overdue.
func (r *Reader) takeUnanswered(message int, counters Counters) (previous unanswered, found bool) {
	if delivery, ok := r.abandoned[message]; ok {
		delete(r.abandoned, message)
		return delivery, !counters.precede(delivery.counters)
	}
	if !r.Progress(message).InHand {
		return unanswered{}, false
	}
	for _, member := range r.members {
		line := member.runningLine(message)
		if line == nil || line.Overdue || counters.precede(line.Counters) {
			continue
		}
		line.Overdue = true
		r.updateProgress(message, func(p *Progress) { r.markFailed(p, message) })
		cause := ByTimeout
		if r.Rules.Offsets {
			cause = ByRebalance
		}
		return unanswered{consumer: member.Name, cause: cause, since: member.Since}, true
	}
	return unanswered{}, false
}

// precede reports whether the broker sent a delivery with these counters before one of the same message with
// the others. A copy that has waited in a consumer can reach its handler after the redelivery has reached another.
// One lower count does not settle it, since a lap through a retry queue raises one count and resets another.
func (c Counters) precede(others Counters) bool {
	return others.anyAbove(c) && !c.anyAbove(others)
}

func (c Counters) anyAbove(others Counters) bool {
	for name, count := range c {
		if count > others[name] {
			return true
		}
	}
	return false
}

// runningLine returns the log line of a message that the consumer's handler is working on, or nil.
func (c *Consumer) runningLine(message int) *Line {
	if !c.isWorkingOn(message) {
		return nil
	}
	index := c.unansweredLine(message)
	if index < 0 {
		return nil
	}
	return &c.Lines[index]
}

// Orphans lists, in ascending order, the messages that await a redelivery because their consumer
// crashed, left or hangs. It also returns the time at which the first of the list was abandoned.
func (r *Reader) Orphans() (messages []int, since time.Duration) {
	for _, message := range slices.Sorted(maps.Keys(r.abandoned)) {
		if !r.Progress(message).Resolved() {
			messages = append(messages, message)
		}
	}
	if len(messages) > 0 {
		since = r.abandoned[messages[0]].since
	}
	return messages, since
}

// Overdue reports whether a handler is still working on a message that the broker has since redelivered.
func (r *Reader) Overdue(message int) bool {
	return slices.ContainsFunc(r.members, func(member *Consumer) bool {
		line := member.runningLine(message)
		return line != nil && line.Overdue
	})
}
