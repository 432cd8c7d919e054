// Package witness journals what the user's own consumers are seen to do, in a tap, a watch or a check.
//
// Such traffic has no message numbers and no end, and can be far too heavy to journal in full. So a
// [Witness] keeps the totals exact, and keeps the detail only of messages that are recent or keep
// coming back:
//
//   - While traffic is light, each delivery and each answer is an event. A budget limits how many.
//   - Past the budget, answers are only counted. [Witness.Flush] ends an interval: it journals the
//     counts and tops the budget up.
//   - A message that keeps failing is followed all the same. Its attempts become repeat events.
//
// A message is recognised by its key, which is its id or a hash of it, and not a Kafka key. It gets a
// number only when it first appears in the journal.
//
// In a check, the run publishes the messages itself and registers them with [Witness.Know]. Those are
// journalled whatever the budget, and any others are only counted as foreign.
//
// A caller reports each consumer with [Witness.Join], each delivery with [Witness.Deliver], and what
// the consumer made of it with [Witness.Answer].
package witness

import (
	"sync"
	"time"

	"ackscope/runs"
)

// Reader is the name of the one reader that all witnessed consumers belong to.
const Reader = "main"

// These verbs stand for an answer that was never sent.
const (
	// VerbAutoAck means that the broker expects no answer from the consumer.
	VerbAutoAck = "auto-ack"
	// VerbLost means that the consumer crashed or closed its channel.
	VerbLost = "lost channel"
	// VerbTakenBack means that the broker cancelled the consumer, as it does at a consumer timeout.
	VerbTakenBack = "taken back"
)

// The limits that keep the journal and the memory small. An interval is the time between two flushes.
const (
	// Each interval allows detailsPerInterval more attempts to be journalled one by one. What is not
	// used is saved up, to at most maxDetails.
	detailsPerInterval = 4
	maxDetails         = 600

	// followFromAttempt is the attempt from which a failing message is followed, however busy the
	// consumers are. At most followsPerInterval messages are newly followed in one interval.
	followFromAttempt  = 3
	followsPerInterval = 8

	// maxLoops bounds the loops that one interval tells apart.
	maxLoops = 64

	// maxUnanswered bounds the unanswered messages that could be recognised if they came again.
	maxUnanswered = 100_000

	// Each interval allows one more notice. What is not used is saved up, to at most maxNotices.
	maxNotices = 20
)

// Witness turns deliveries and answers into a journal of bounded size. It is safe for concurrent use.
// Its unexported methods need mu to be held.
type Witness struct {
	journal *runs.Journal
	rules   runs.Rules

	mu           sync.Mutex
	closed       bool
	panes        []*Pane
	lastAttached time.Duration // the latest time at which a consumer is known to have been attached

	published   map[string]*message // the messages that the run itself published, by key
	failed      failedMessages      // those that have failed, and may be redelivered
	awaited     map[*message]bool   // those of the failed that have a number and no verdict
	loops       []loop              // the failures of followed messages in this interval
	nextNumber  int                 // for the next message that appears in the journal
	loopWarning *message            // the message that the warning of a loop is about, if any

	warnings map[string]activeWarning // those in force, by name

	unanswered int // deliveries that await an answer
	distinct   int // messages seen, with a number or without
	foreign    int // deliveries of messages that are not among the published
	copies     int // deliveries of published messages that someone published again
	private    int // messages that are no work
	activity   int // all deliveries and answers

	// What this interval still allows.
	detailsLeft int
	followsLeft int
	noticesLeft int
}

// New returns a witness that writes to a journal, and journals its reader under the given rules.
func New(journal *runs.Journal, rules runs.Rules) *Witness {
	journal.Record(runs.Event{Kind: runs.KindReader, Reader: Reader, Rules: &rules})
	return &Witness{
		journal:     journal,
		rules:       rules,
		published:   map[string]*message{},
		awaited:     map[*message]bool{},
		warnings:    map[string]activeWarning{},
		detailsLeft: maxDetails,
		followsLeft: followsPerInterval,
		noticesLeft: maxNotices,
	}
}

// Know ties a key to a message that the run has published, and that the journal has under the given
// number. A message may have several keys. From the first call on, messages with other keys are foreign.
func (w *Witness) Know(key string, number int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range w.published {
		if m.number.Is(number) {
			w.published[key] = m
			return
		}
	}
	w.published[key] = &message{key: key, number: runs.Int(number)}
}

// hasOwnMessages reports whether the run has published messages itself, as a check does.
func (w *Witness) hasOwnMessages() bool { return len(w.published) > 0 }

// Record journals an event that no other method covers, unless the witness is closed.
func (w *Witness) Record(e runs.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record(e)
}

func (w *Witness) record(e runs.Event) {
	if !w.closed {
		w.journal.Record(e)
	}
}

// Notice journals something that the broker said or did. It drops the text if there have been many
// lately, since what it tells of may itself be in a loop.
func (w *Witness) Notice(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.noticesLeft > 0 {
		w.noticesLeft--
		w.record(runs.Event{Kind: runs.KindNotice, Text: text})
	}
}

// Close journals what has only been counted so far. After that the witness journals nothing.
func (w *Witness) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(detailedAtClose)
	w.closed = true
}

// Attempts returns how often a message is known to have been delivered. It knows the run's own
// messages and those that have failed and not come back yet, and returns 0 for any other.
func (w *Witness) Attempts(key string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.published[key]; m != nil {
		return m.attempts
	}
	if m := w.failed.peek(key); m != nil {
		return m.attempts
	}
	return 0
}

// Attended reports whether any consumer has ever joined.
func (w *Witness) Attended() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.panes) > 0
}

// Holding counts the deliveries that await an answer.
func (w *Witness) Holding() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unanswered
}

// Foreign counts the deliveries of messages that are not the run's own, if it has published some.
func (w *Witness) Foreign() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.foreign
}

// Copies counts the deliveries of the run's own messages that had come before, and that the broker did
// not mark as redelivered. Someone has published those again, as a consumer does to retry.
func (w *Witness) Copies() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.copies
}

// Activity returns a count that rises with every delivery and every answer, also once the witness is closed.
func (w *Witness) Activity() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.activity
}
