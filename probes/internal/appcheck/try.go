package appcheck

import (
	"time"

	"ackscope/internal/traffic"
	"ackscope/runs/witness"
)

// try is one delivery of a message, or of a copy of it.
type try struct {
	trail   *trail
	message *message
	by      *consumer
	arrival witness.Arrival

	at, answeredAt  time.Duration
	run, answeredIn int // runs of the app, from 0
	answer          traffic.Answer
	// counts is true if it is an attempt, and so in the journal.
	counts   bool
	delivery witness.Delivery
}

// foreignDelivery is that of a message which the check cannot tell from a changed copy.
type foreignDelivery struct{ trail *trail }

func (d foreignDelivery) Answer(traffic.Answer) {
	d.trail.mu.Lock()
	defer d.trail.mu.Unlock()
	d.trail.foreignHeld--
	d.trail.noteActivity()
}

// countLastSideTry decides whether a delivery from a side queue was an attempt, which shows only in what follows it.
// It was not if the consumer only held the message for a while, or took it as a dead letter.
func (t *trail) countLastSideTry(m *message, isBackAtWork bool) {
	if len(m.tries) == 0 {
		return
	}
	last := m.tries[len(m.tries)-1]
	isFirstOfCopy := len(m.tries) < 2 || m.tries[len(m.tries)-2].arrival.Key != last.arrival.Key
	// On a log, a consumer that is too early for a retry seeks back to it and pauses.
	wasTooEarly := t.terms.Rules.Offsets && isFirstOfCopy && last.answer.Outcome == traffic.Requeued
	wasHeld := isBackAtWork || wasTooEarly || t.isNamedWith(last.by.Label(), delayWords)
	if last.counts || wasHeld || t.holdsDeadLetters(last.by.Label()) {
		return
	}
	last.count()
	if last.isAnswered() {
		last.journalAnswer()
	}
}

// count journals a try as an attempt.
func (y *try) count() {
	y.counts = true
	arrival := y.arrival
	arrival.Key = witnessKey(y.message.number)
	arrival.Attempt = 0 // the broker's count may include deliveries that never reached the app
	y.delivery = y.trail.witness.Deliver(y.by.pane, arrival)
}

func (y *try) isAnswered() bool { return y.answer.Outcome != 0 }

func (y *try) Answer(answer traffic.Answer) {
	t := y.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isClosed {
		return
	}
	t.noteActivity()
	y.answer = answer
	y.answeredAt = t.lastActive
	y.answeredIn = len(t.app.Exits())
	if y.counts {
		y.journalAnswer()
	}
}

// journalAnswer takes no ack for a success where the user has said otherwise: the poison fails,
// and a handler that is to be killed is still at work.
func (y *try) journalAnswer() {
	t := y.trail
	failed := !y.answer.Outcome.IsAck() || t.poison.Is(y.message.number) || t.awaitsKill
	t.witness.Answer(y.delivery, witness.Answer{Verb: y.answer.Verb, Failed: failed})
}

// unfollowed is a delivery that the check has no interest in.
type unfollowed struct{}

func (unfollowed) Answer(traffic.Answer) {}
