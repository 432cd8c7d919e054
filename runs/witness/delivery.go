package witness

import (
	"time"

	"ackscope/runs"
)

// Arrival describes a message on its way to a consumer.
type Arrival struct {
	// Key is its id, or else a hash of it.
	Key string
	// Name is what else lets a person find it, if the key does not. It may be empty.
	Name string
	// Again is true if the broker says that it has been delivered before.
	Again bool
	// Attempt is the broker's own count of its deliveries, or 0.
	Attempt int
	// Away is the usual delay between two of its deliveries, if the broker's headers tell.
	Away time.Duration
	// Particulars is nil if the broker sent none.
	Particulars *Particulars
}

// String names the message for a person, as in "id 7" or "type order (hash 3fa9)".
func (a Arrival) String() string {
	if a.Name == "" {
		return a.Key
	}
	return a.Name + " (" + a.Key + ")"
}

// Particulars are what a broker sent with a message.
type Particulars struct {
	Counters runs.Counters
	Headers  runs.Headers
	Body     string // only if the user asked for bodies
}

// Delivery is a handle on a delivery that awaits its answer. Deliver returns it, and Answer takes it.
type Delivery struct {
	pane     *Pane    // nil if it is foreign
	message  *message // nil if it is foreign, or if too many were unanswered to remember it
	detailed bool     // whether its deliver event is in the journal
	foreign  bool     // whether the run has its own messages, and this is none of them
}

// Answer is what became of a delivery.
type Answer struct {
	// Verb is the broker's word, such as "ack", or one of this package's verbs.
	Verb string
	// Failed is false if the message was handled.
	Failed bool
}

// message is what is remembered of a message that a consumer holds, or that may be redelivered.
type message struct {
	key, name   string
	number      runs.OptInt // set once it is in the journal
	attempts    int
	failedAt    time.Duration // when it last failed
	retryDelay  time.Duration // how long it took to come back the last time
	particulars *Particulars  // of its latest delivery
	ackedBy     *Pane         // nil unless it was acknowledged, and that has not been retracted
}

func (m *message) String() string { return Arrival{Key: m.key, Name: m.name}.String() }

// Deliver notes that a consumer has got a message. Pass the result to Answer.
func (w *Witness) Deliver(pane *Pane, a Arrival) Delivery {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	m := w.identify(a)
	if m == nil && w.hasOwnMessages() {
		w.foreign++
		w.unanswered++
		return Delivery{foreign: true}
	}
	if m == nil {
		return Delivery{pane: pane}
	}
	w.unanswered++

	// If the message was acknowledged and comes again, that ack was not the end of it.
	if a.Again {
		w.retractAck(m, ackNotTaken)
	} else if m.attempts > 0 {
		w.copies++
		w.retractAck(m, publishedAgain)
	}
	m.retryDelay = max(m.retryDelay, a.Away)
	m.attempts = max(m.attempts+1, a.Attempt)
	m.particulars = a.Particulars

	withinBudget := w.detailsLeft > 0 || w.hasOwnMessages()
	detailed := withinBudget && m.attempts <= runs.DetailedAttempts
	if detailed {
		w.detailsLeft--
		w.record(w.newEvent(runs.KindDeliver, pane, m))
	}
	if m.attempts > w.rules.Tolerated() {
		w.warnOfLoop(m)
	}
	return Delivery{pane: pane, message: m, detailed: detailed}
}

// identify returns the message that an arrival is: one of the run's own, one that failed earlier, or a
// new one. It returns nil for a foreign message, and for a new one if too many are unanswered.
func (w *Witness) identify(a Arrival) *message {
	if w.hasOwnMessages() {
		return w.published[a.Key]
	}
	if a.Again {
		if m := w.failed.take(a.Key); m != nil {
			m.retryDelay = w.journal.Elapsed() - m.failedAt
			delete(w.awaited, m)
			return m
		}
	}
	w.distinct++
	if w.unanswered >= maxUnanswered {
		return nil
	}
	return &message{key: a.Key, name: a.Name}
}

// Answer notes how a consumer answered a delivery, or that it never will.
func (w *Witness) Answer(d Delivery, answer Answer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	if d.foreign {
		w.unanswered--
		return
	}
	if d.message == nil {
		if d.pane != nil {
			d.pane.count(answer)
		}
		return
	}
	w.unanswered--
	w.recordOrCount(d, answer)
	if !answer.Failed {
		d.message.ackedBy = d.pane
		w.withdrawLoopWarning(d.message)
	} else if !w.hasOwnMessages() {
		w.awaitRedelivery(d.message)
	}
}

// Count notes that a consumer gave one answer to many messages, none of which was passed to Deliver.
// If they are to come again, they count as seen only then.
func (w *Witness) Count(pane *Pane, messages int, answer Answer, comeAgain bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	if !comeAgain {
		w.distinct += messages
	}
	pane.countMany(answer, messages)
}

// CountPrivate notes a message that is no work, such as a reply or a heartbeat.
func (w *Witness) CountPrivate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.private++
}

// recordOrCount journals an answer at once if the message is worth the detail, and otherwise keeps it
// for the next flush.
func (w *Witness) recordOrCount(d Delivery, answer Answer) {
	switch {
	case d.detailed:
		w.recordAnswer(d.pane, d.message, answer)
	case answer.Failed:
		counted := w.countInLoop(d.pane, d.message, answer.Verb)
		if !counted {
			d.pane.count(answer)
		}
	case d.message.number.Set:
		// The journal has the message already, so it must learn that it was handled.
		w.recordAttempt(d.pane, d.message, answer)
	default:
		d.pane.addSuccess(d.message, answer)
	}
}

// recordAttempt journals a delivery together with its answer, after the failures that led up to it.
func (w *Witness) recordAttempt(pane *Pane, m *message, answer Answer) {
	w.flushLoopsOf(m)
	w.record(w.newEvent(runs.KindDeliver, pane, m))
	w.recordAnswer(pane, m, answer)
}

// recordAnswer journals the answer to a delivery that is in the journal.
func (w *Witness) recordAnswer(pane *Pane, m *message, answer Answer) {
	kind := runs.KindAck
	if answer.Failed {
		kind = runs.KindFail
	}
	e := w.newEvent(kind, pane, m)
	e.Verb = answer.Verb
	w.record(e)
}

// newEvent returns an event about the latest attempt at a message. It first numbers the message, if need be.
func (w *Witness) newEvent(kind runs.Kind, pane *Pane, m *message) runs.Event {
	w.ensureNumber(m)
	e := runs.Event{Kind: kind, Consumer: pane.name, Message: m.number, Attempt: m.attempts}
	isDelivery := kind == runs.KindDeliver || kind == runs.KindRepeat
	if isDelivery && m.particulars != nil {
		e.Counters = m.particulars.Counters
		e.Headers = m.particulars.Headers
	}
	return e
}

// ensureNumber gives a message the next number and journals a seen event, unless it has a number already.
func (w *Witness) ensureNumber(m *message) {
	if m.number.Set {
		return
	}
	m.number = runs.Int(w.nextNumber)
	w.nextNumber++
	seen := runs.Event{Kind: runs.KindSeen, Message: m.number, Name: m.String()}
	if m.particulars != nil {
		seen.Text = m.particulars.Body
	}
	w.record(seen)
}
