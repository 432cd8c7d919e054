package runs

import (
	"slices"
	"time"
)

// apply updates the reader with an event of one of its consumers. It must be called before the event
// is applied to the consumer, which then forgets the message that it held.
func (r *Reader) apply(consumer *Consumer, e Event) {
	if e.Kind == KindLeave {
		for _, held := range consumer.inHand() {
			r.updateProgress(held, func(p *Progress) { p.InHand = r.isHeldByAnother(consumer, held) })
		}
	}
	if !e.Message.Set {
		return
	}
	message := e.Message.N
	r.updateProgress(message, func(p *Progress) {
		switch e.Kind {
		case KindDeliver:
			p.InHand = true
			r.countAttempts(p, e, 1)
		case KindRepeat:
			r.countAttempts(p, e, e.Count)
			p.Failures += e.Count
			p.ignored = e.Verb == VerbIgnore
			r.markFailed(p, message)
		case KindFail:
			// After a redelivery, a second handler may be working on the same message.
			p.InHand = p.Attempts > 1 && r.isHeldByAnother(consumer, message)
			p.Failures++
			p.ignored = e.Verb == VerbIgnore
			r.markFailed(p, message)
		case KindAck:
			p.InHand = p.Attempts > 1 && r.isHeldByAnother(consumer, message)
			p.acks++
			p.Handles++
			if p.Handles > 1 {
				r.Duplicates++
			}
		case KindUnconfirmed:
			p.acks--
			r.markFailed(p, message)
		}
	})
}

// isHeldByAnother reports whether a member other than consumer is working on a message.
func (r *Reader) isHeldByAnother(consumer *Consumer, message int) bool {
	return slices.ContainsFunc(r.members, func(member *Consumer) bool {
		return member != consumer && member.isWorkingOn(message)
	})
}

// updateProgress changes a message's progress, and keeps the reader's totals in step: it takes the
// message out of them, makes the change, and adds it again.
func (r *Reader) updateProgress(message int, change func(*Progress)) {
	progress := r.progress.writable(message - r.plan.FirstMessage)
	r.addToTotals(*progress, -1)
	change(progress)
	r.addToTotals(*progress, +1)
}

// addToTotals adds delta to each total that a message with this progress belongs to.
func (r *Reader) addToTotals(p Progress, delta int) {
	if p.Resolved() {
		r.resolved += delta
	}
	if p.Resolved() || p.Attempts > 0 {
		r.begun += delta
	}
	if p.acks <= 0 && p.Resolved() {
		r.lost += delta
	}
	if p.InHand {
		r.inFlight += delta
	}
	if p.InHand && p.failed {
		r.troubledInFlight += delta
	}
}

// countAttempts notes the count handler calls that a deliver or a repeat event stands for. p is the
// progress of the event's message.
func (r *Reader) countAttempts(p *Progress, e Event, count int) {
	message := e.Message.N
	if p.verdict == Unknown { // it was taken for gone, and has come back
		p.verdict = ""
		delete(r.verdictEvidence, message)
	}
	if r.plan.Observed {
		// Not every attempt of the user's consumers is in the journal, or was even seen.
		p.Attempts = max(p.Attempts, e.Attempt)
	} else {
		p.Attempts += count
	}
	if p.Attempts > 1 && len(e.Counters) > 0 {
		r.counters[message] = e.Counters
	}
	takesTurns := p.failed && r.Progress(r.lastDelivered).failed
	if r.lastDelivered != message && !takesTurns {
		r.deliveriesInARow = 0
	}
	r.lastDelivered = message
	r.deliveriesInARow += count
	r.audit = nil // a delivery makes it out of date
}

// markFailed adds a message to Troubled, unless it is there already. It is called within updateProgress.
func (r *Reader) markFailed(progress *Progress, message int) {
	if !progress.failed {
		progress.failed = true
		r.Troubled = append(r.Troubled, message)
	}
}

// keepsOrder reports whether handling a message next keeps the order of its key. It does not if it comes
// after a later message, or if it passes one that was set aside, which is still to be handled.
func (r *Reader) keepsOrder(message int, key string) bool {
	if previous, ok := r.lastHandled[key]; ok && message < previous {
		return false
	}
	if waiting, ok := r.setAside[key]; ok && message > waiting {
		return false
	}
	return true
}

// markHandled adds a successful handling to the reader's order and table.
func (r *Reader) markHandled(message int, placement Placement) {
	r.lastHandled[placement.Key] = message
	r.order = append(r.order, message)
	r.setRow(message, placement)
}

// setRow applies a handled message to the reader's table, if it has one. A tombstone deletes its key's row.
func (r *Reader) setRow(message int, placement Placement) {
	if placement.Tombstone {
		delete(r.Table, placement.Key)
	} else if r.Table != nil {
		r.Table[placement.Key] = message
	}
}

// setVerdict notes that the broker is done with a message that was not handled. With no fate, it withdraws
// an earlier verdict.
func (r *Reader) setVerdict(message int, fate Fate, evidence string) {
	if fate == "" {
		delete(r.verdictEvidence, message)
	} else {
		r.verdictEvidence[message] = evidence
	}
	r.updateProgress(message, func(p *Progress) { p.verdict = fate })
}

// markRemoved notes that storage has lost a message. A consumer that fetched it earlier can still handle it.
func (r *Reader) markRemoved(message int) {
	r.updateProgress(message, func(p *Progress) { p.removed = true })
}

// countIdleTime adds to idleTime what has passed since the last call. Idle time is the time that consumers
// spent idle beside a busy one while messages waited. Each waiting message could have kept one consumer
// busy, so no more consumers count than there are such messages. Call it before any event that changes
// those numbers.
func (r *Reader) countIdleTime(now time.Duration, published int) {
	elapsed := max(now-r.idleCountedUntil, 0)
	r.idleCountedUntil = now
	if r.inFlight == 0 || r.plan.Stepped {
		return
	}
	idleConsumers := 0
	for _, member := range r.members {
		if member.Attached && !member.Holding.Set {
			idleConsumers++
		}
	}
	waitingMessages := max(published-r.begun, 0)
	r.idleTime += elapsed * time.Duration(min(idleConsumers, waitingMessages))
}
