package runs

import (
	"maps"
	"slices"
	"time"
)

// keptHandovers bounds the list, since a consumer may crash for ever.
const keptHandovers = 200

// Why a message went to a consumer without an answer from the one that had it.
const (
	ByCrash     = "crash"
	ByTimeout   = "timeout"
	ByRebalance = "rebalance"
	ByLeaving   = "leaving"
)

// Handover is a message that came again although its consumer had not answered.
type Handover struct {
	Message int    `json:"message"`
	From    string `json:"from"`
	To      string `json:"to"`
	Cause   string `json:"cause"`
	// AfterMillis runs from the crash or the leaving, or else from the unanswered delivery, to the next handler call.
	AfterMillis int64 `json:"after_ms"`
}

// orphan is a message that its consumer will never answer.
type orphan struct {
	from, cause string
	since       time.Duration
}

// followHandovers sees an event before the reader and the consumer do.
func (p *Pass) followHandovers(r *Reader, c *Consumer, e Event) {
	switch {
	case e.Kind == KindLeave && e.Name == LeftCrashed:
		for _, message := range e.Held {
			r.orphans[message] = orphan{c.Name, ByCrash, e.At()}
		}
	case e.Kind == KindLeave && e.Name == LeftAway:
		for message, o := range r.orphans {
			if o.from == c.Name && o.cause == ByTimeout {
				r.orphans[message] = orphan{c.Name, ByLeaving, e.At()}
			}
		}
		if c.Holding.Set {
			r.orphans[c.Holding.N] = orphan{c.Name, ByLeaving, e.At()}
		}
	case !e.Message.Set:
	case e.Kind == KindFail && e.Verb == VerbHang:
		r.orphans[e.Message.N] = orphan{c.Name, ByTimeout, e.At()}
	case e.Kind == KindDeliver || e.Kind == KindRepeat:
		if lost, found := r.lastHolder(e.Message.N); found && len(p.Handovers) < keptHandovers {
			p.Handovers = append(p.Handovers, Handover{e.Message.N, lost.from, c.Name, lost.cause, (e.At() - lost.since).Milliseconds()})
		}
	}
}

// Orphans lists the messages that their consumer will never answer and that
// have not come again, with the time since which the first has been so.
func (r *Reader) Orphans() (messages []int, since time.Duration) {
	for _, message := range slices.Sorted(maps.Keys(r.orphans)) {
		if !r.Progress(message).Resolved() {
			messages = append(messages, message)
		}
	}
	if len(messages) > 0 {
		since = r.orphans[messages[0]].since
	}
	return messages, since
}

// Overdue reports whether a handler is still working on a message that the broker has since sent out again.
func (r *Reader) Overdue(message int) bool {
	return slices.ContainsFunc(r.members, func(c *Consumer) bool {
		line := c.openLine(message)
		return c.Holding.Is(message) && line >= 0 && c.Lines[line].Overdue
	})
}

// lastHolder finds the consumer that a message is being taken from, and marks that it was.
func (r *Reader) lastHolder(message int) (lost orphan, found bool) {
	if lost, found = r.orphans[message]; found || !r.Progress(message).InHand {
		delete(r.orphans, message)
		return lost, found
	}
	i := slices.IndexFunc(r.members, func(c *Consumer) bool {
		line := c.openLine(message)
		return c.Holding.Is(message) && line >= 0 && !c.Lines[line].Overdue
	})
	if i < 0 {
		return lost, false
	}
	slow := r.members[i]
	slow.Lines[slow.openLine(message)].Overdue = true
	r.markTroubled(message)
	if r.Rules.Offsets {
		return orphan{slow.Name, ByRebalance, slow.Since}, true
	}
	return orphan{slow.Name, ByTimeout, slow.Since}, true
}
