package runs

import (
	"slices"
	"sync"
	"time"
)

const (
	// DetailedAttempts is how many attempts at a message are journalled one by
	// one. Where a broker sets no limit, a message that passes it is looping.
	DetailedAttempts = 50

	// repeatInterval is how much time one repeat event covers.
	repeatInterval = 100 * time.Millisecond
)

// Source gives the events of a live or a saved run, in order. A viewer asks for those that it has not
// seen yet and applies them to a Tally of its own, so watching never holds up a run.
type Source interface {
	// Since returns the events from index n on. The caller must not change them.
	Since(n int) []Event
	// Elapsed returns the present time on the events' clock.
	Elapsed() time.Duration
}

// Journal is the append-only record of a run. It is safe for concurrent use.
type Journal struct {
	started time.Time

	mu           sync.Mutex
	events       packer
	hasEnded     bool
	repeats      []pendingRepeat       // not in events yet
	lastReadings map[readingKey]OptInt // the latest value of each gauge and position in this pass
}

// pendingRepeat collects one consumer's failed attempts at one message, until it is flushed as a
// single repeat event.
type pendingRepeat struct {
	started time.Duration
	event   Event // the repeat event so far
	// delivery is the latest deliver event, held back until its answer is known. If it fails too, it is
	// counted into the repeat event. If not, it is journalled in full.
	delivery     Event
	awaitsAnswer bool
}

// readingKey identifies a gauge or a position.
type readingKey struct {
	kind      Kind
	reader    string
	name      string
	partition int
}

// NewJournal returns an empty journal, and starts its clock.
func NewJournal() *Journal {
	return &Journal{started: time.Now(), lastReadings: map[readingKey]OptInt{}}
}

// Elapsed returns the time since the journal was made.
func (j *Journal) Elapsed() time.Duration { return time.Since(j.started) }

// Since returns the events from index n on.
func (j *Journal) Since(n int) []Event { return j.EventList().since(n) }

// EventList gives the events so far, without copying them. It first flushes the repeats that are
// due, so that a viewer keeps up with a loop even while a handler is slow to answer.
func (j *Journal) EventList() EventList {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := j.Elapsed()
	j.flushRepeats(func(pending pendingRepeat) bool { return now-pending.started >= repeatInterval })
	return j.events.list
}

// Record stamps an event with the time and appends it, with three exceptions:
//   - A gauge or a position that has not changed is dropped.
//   - Failed attempts past DetailedAttempts are counted into repeat events, so that a loop costs little
//     and totals stay exact.
//   - Anything after the end event is dropped. A broker may still call back then.
func (j *Journal) Record(e Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.hasEnded {
		return
	}
	switch e.Kind {
	case KindGauge, KindPosition:
		if j.updateReading(e) {
			j.append(e)
		}
		return
	case KindDeliver, KindFail:
		if e.Attempt > DetailedAttempts && j.addToRepeat(e) {
			return
		}
	case KindPass:
		clear(j.lastReadings)
	}
	// An event about a looping message, or about the whole run, must follow the attempts that led to it.
	j.flushRepeats(func(pending pendingRepeat) bool { return !e.Message.Set || pending.event.Message == e.Message })
	j.append(e)
}

// append stamps an event and adds it. Like the methods below, it needs j.mu to be held.
func (j *Journal) append(e Event) {
	e.Micros = j.Elapsed().Microseconds()
	j.events.add(e)
	j.hasEnded = e.Kind == KindEnd
}

// updateReading remembers the value of a gauge or a position, and reports whether it has changed.
func (j *Journal) updateReading(e Event) (changed bool) {
	key := readingKey{kind: e.Kind, reader: e.Reader, name: e.Name, partition: e.Partition}
	value := e.Value
	if e.Kind == KindPosition {
		value = e.Offset
	}
	changed = j.lastReadings[key] != value
	j.lastReadings[key] = value
	return changed
}

// addToRepeat takes a deliver or a fail event into the pending repeat of its consumer and message. It
// reports false if the two kinds do not alternate, and the event must then be journalled in full.
func (j *Journal) addToRepeat(e Event) bool {
	matches := func(pending pendingRepeat) bool {
		return pending.event.Consumer == e.Consumer && pending.event.Message == e.Message
	}
	i := slices.IndexFunc(j.repeats, matches)
	awaitsAnswer := i >= 0 && j.repeats[i].awaitsAnswer

	if e.Kind == KindDeliver {
		if awaitsAnswer {
			return false
		}
		if i < 0 {
			i = len(j.repeats)
			repeat := Event{Kind: KindRepeat, Consumer: e.Consumer, Message: e.Message}
			j.repeats = append(j.repeats, pendingRepeat{started: j.Elapsed(), event: repeat})
		}
		j.repeats[i].delivery = e
		j.repeats[i].awaitsAnswer = true
		return true
	}

	if !awaitsAnswer {
		return false
	}
	pending := &j.repeats[i]
	pending.event.Count++
	pending.event.Attempt = e.Attempt
	pending.event.Verb = e.Verb
	pending.event.Counters = pending.delivery.Counters
	pending.event.Headers = pending.delivery.Headers
	pending.awaitsAnswer = false
	if j.Elapsed()-pending.started >= repeatInterval {
		j.flushRepeats(matches)
	}
	return true
}

// flushRepeats journals and forgets the pending repeats that are due, each followed by the delivery
// that it was holding back, if any.
func (j *Journal) flushRepeats(due func(pendingRepeat) bool) {
	j.repeats = slices.DeleteFunc(j.repeats, func(pending pendingRepeat) bool {
		if !due(pending) {
			return false
		}
		if pending.event.Count > 0 {
			j.append(pending.event)
		}
		if pending.awaitsAnswer {
			j.append(pending.delivery)
		}
		return true
	})
}
