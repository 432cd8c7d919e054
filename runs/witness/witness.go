// Package witness journals what someone else's consumers are seen to do. Their messages have no number and no
// end, so it keeps the totals exact, and the detail only of messages that are recent or keep coming back.
package witness

import (
	"cmp"
	"sync"
	"time"

	"ackscope/runs"
)

// Reader is the name of the one reader of all that is witnessed.
const Reader = "main"

// These verbs stand for an answer that was never sent.
const (
	// VerbAutoAck is that of a consumer that the broker expects none from.
	VerbAutoAck = "auto-ack"
	// VerbLost is that of one that has crashed or closed its channel.
	VerbLost = "lost channel"
	// VerbTakenBack is that of one that the broker has cancelled, as at a consumer timeout.
	VerbTakenBack = "taken back"
)

const (
	// Each slice of time allows a few more attempts to be journalled one by one, and some can be saved up.
	detailsPerSlice, mostDetails = 4, 600
	// repeating is the attempt from which a message is followed however busy the consumers are.
	repeating = 3
	// These bound how many are newly followed in one slice, and how many loops it tells apart.
	followedPerSlice, mostLoops = 8, 64
	// mostHeld bounds the unanswered messages that could be recognised again.
	mostHeld = 100_000
	// Each slice allows one more notice, and this many can be saved up.
	mostNotices = 20
)

// Witness is safe for concurrent use.
type Witness struct {
	journal *runs.Journal
	rules   runs.Rules

	mu       sync.Mutex
	closed   bool
	panes    []*Pane
	known    map[string]*message // those that the run itself published, by key
	returned returned
	awaited  map[*message]bool // those of the returned that are in the journal, and have no verdict
	held     int
	numbered int
	distinct int
	foreign  int               // deliveries of messages that are not among the known
	copies   int               // deliveries of known ones that were published again
	activity int               // deliveries and answers
	looper   *message          // the one that the warning of a loop is about
	raised   map[string]raised // the warnings in force, by name

	details, followed, notices int // what this slice still allows
	loops                      []loop
	lastAttached               time.Duration
}

// message is one that is in a consumer's hands, or may come back.
type message struct {
	key      string
	number   runs.OptInt // set once it is in the journal
	attempts int
	lastSeen time.Duration
	delay    time.Duration // how long it stayed away the last time
	latest   *Particulars
	ackedBy  *Pane
}

// isGone is true of a returned message that has stayed away for far longer than it used to.
func (m *message) isGone(now time.Duration) bool {
	const shortestWait = 5 * time.Second
	return now-m.lastSeen >= max(shortestWait, 3*m.delay)
}

// Particulars are what a broker sent with a message, where it sent any.
type Particulars struct {
	Counters runs.Counters
	Headers  runs.Headers
	Body     string // only if the user asked for bodies
}

// Arrival is a message on its way to a consumer.
type Arrival struct {
	// Key is its id, or else a hash of it.
	Key string
	// Again is true if the broker says that it has been delivered before.
	Again bool
	// Attempt is the broker's own count, or 0.
	Attempt int
	// Away is how long it usually stays away between two deliveries, where the broker's headers tell.
	Away        time.Duration
	Particulars *Particulars
}

// Delivery awaits its answer.
type Delivery struct {
	pane     *Pane
	message  *message // nil if too many were held to remember it
	detailed bool
	foreign  bool
}

// Answer is what became of a delivery.
type Answer struct {
	Verb   string
	Failed bool
}

// New starts the journal's reader.
func New(journal *runs.Journal, rules runs.Rules) *Witness {
	journal.Record(runs.Event{Kind: runs.KindReader, Reader: Reader, Rules: &rules})
	return &Witness{
		journal: journal, rules: rules, known: map[string]*message{}, awaited: map[*message]bool{}, raised: map[string]raised{},
		details: mostDetails, followed: followedPerSlice, notices: mostNotices,
	}
}

// Know ties a key to a message that the journal has already. A message may have several keys.
func (w *Witness) Know(key string, number int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range w.known {
		if m.number.Is(number) {
			w.known[key] = m
			return
		}
	}
	w.known[key] = &message{key: key, number: runs.Int(number)}
}

// Record journals any other event, unless the witness is closed.
func (w *Witness) Record(e runs.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record(e)
}

// Notice journals a text, unless there have been many lately: what it tells of may itself be in a loop.
func (w *Witness) Notice(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notices > 0 {
		w.notices--
		w.record(runs.Event{Kind: runs.KindNotice, Text: text})
	}
}

func (w *Witness) record(e runs.Event) {
	if !w.closed {
		w.journal.Record(e)
	}
}

// Deliver notes that a consumer has got a message.
func (w *Witness) Deliver(pane *Pane, a Arrival) Delivery {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	m := w.recognise(a)
	switch {
	case m == nil && len(w.known) > 0:
		w.foreign++
		w.held++
		return Delivery{foreign: true}
	case m == nil:
		return Delivery{pane: pane}
	}
	w.held++
	if a.Again {
		w.retractAck(m, ackNotTaken)
	} else if m.attempts > 0 {
		w.copies++
		w.retractAck(m, cameAsCopy)
	}
	m.delay = max(m.delay, a.Away)
	m.attempts, m.latest = max(m.attempts+1, a.Attempt), a.Particulars
	d := Delivery{pane: pane, message: m, detailed: m.attempts <= runs.DetailedAttempts && (w.details > 0 || len(w.known) > 0)}
	if d.detailed {
		w.details--
		w.record(w.eventOf(runs.KindDeliver, pane, m))
	}
	if m.attempts > w.rules.Tolerated() {
		w.warnOfLoop(m)
	}
	return d
}

func (w *Witness) recognise(a Arrival) *message {
	if len(w.known) > 0 {
		return w.known[a.Key]
	}
	if a.Again {
		if m := w.returned.take(a.Key); m != nil {
			m.delay = w.journal.Elapsed() - m.lastSeen
			delete(w.awaited, m)
			return m
		}
	}
	if w.distinct++; w.held >= mostHeld {
		return nil
	}
	return &message{key: a.Key}
}

// eventOf gives the message its number, if it has none yet.
func (w *Witness) eventOf(kind runs.Kind, pane *Pane, m *message) runs.Event {
	var said Particulars
	if m.latest != nil {
		said = *m.latest
	}
	if !m.number.Set {
		m.number = runs.Int(w.numbered)
		w.numbered++
		w.record(runs.Event{Kind: runs.KindSeen, Message: m.number, Name: m.key, Text: said.Body})
	}
	e := runs.Event{Kind: kind, Consumer: pane.name, Message: m.number, Attempt: m.attempts}
	if kind == runs.KindDeliver || kind == runs.KindRepeat {
		e.Counters, e.Headers = said.Counters, said.Headers
	}
	return e
}

// Answer notes what a consumer said, or that it can say nothing more.
func (w *Witness) Answer(d Delivery, answer Answer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	if d.foreign {
		w.held--
	}
	m := d.message
	if m == nil {
		if d.pane != nil {
			d.pane.count(answer)
		}
		return
	}
	w.held--
	switch {
	case d.detailed:
		w.recordAnswer(d.pane, m, answer)
	case !answer.Failed && m.number.Set:
		w.recordAttempt(d.pane, m, answer)
	case !answer.Failed:
		d.pane.keepRecent(m, answer)
	case !w.countInLoop(d.pane, m, answer.Verb):
		d.pane.count(answer)
	}
	if !answer.Failed {
		m.ackedBy = d.pane
		w.release(m)
	} else if len(w.known) == 0 {
		w.await(m)
	}
}

func (w *Witness) recordAnswer(pane *Pane, m *message, answer Answer) {
	e := w.eventOf(runs.KindAck, pane, m)
	if e.Verb = answer.Verb; answer.Failed {
		e.Kind = runs.KindFail
	}
	w.record(e)
}

// recordAttempt journals a delivery together with its answer, after the loop that led to it.
func (w *Witness) recordAttempt(pane *Pane, m *message, answer Answer) {
	w.flushLoops(func(l loop) bool { return l.message == m })
	w.record(w.eventOf(runs.KindDeliver, pane, m))
	w.recordAnswer(pane, m, answer)
}

// Attempts says how often a message that has failed is known to have been delivered.
func (w *Witness) Attempts(key string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := cmp.Or(w.known[key], w.returned.peek(key)); m != nil {
		return m.attempts
	}
	return 0
}

// Attended reports whether any consumer has joined.
func (w *Witness) Attended() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.panes) > 0
}

// Holding counts the deliveries that await an answer.
func (w *Witness) Holding() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.held
}

// Foreign counts the deliveries of messages that are not the run's own, where it has published some.
func (w *Witness) Foreign() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.foreign
}

// Copies counts the deliveries of the run's own messages that had come before and were not marked as redelivered.
func (w *Witness) Copies() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.copies
}

// Activity rises with every delivery and every answer, also once the witness is closed.
func (w *Witness) Activity() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.activity
}
