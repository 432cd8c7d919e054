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

	// sliceLength is how much of a loop one repeat event covers.
	sliceLength = 100 * time.Millisecond
)

// Source gives events in order. A viewer asks for what it has not seen yet and
// folds that into a Tally of its own, so watching never holds up a run.
type Source interface {
	// Since returns the events from index n on. The caller must not change them.
	Since(n int) []Event
	// Elapsed is the present time on the events' clock.
	Elapsed() time.Duration
}

// Journal is the append-only record of a run. It is safe for concurrent use.
type Journal struct {
	started time.Time

	mu       sync.Mutex
	events   []Event
	loops    []loop
	readings map[reading]OptInt
}

// loop gathers one consumer's attempts at one message into a repeat event.
type loop struct {
	opened   time.Duration
	repeat   Event
	delivery *Event // a delivery that waits to learn whether it fails too
}

// reading names a gauge or a position.
type reading struct {
	kind         Kind
	reader, name string
	partition    int
}

// NewJournal returns an empty journal whose clock starts now.
func NewJournal() *Journal {
	return &Journal{started: time.Now(), readings: map[reading]OptInt{}}
}

// Elapsed is the time since the journal was made.
func (j *Journal) Elapsed() time.Duration { return time.Since(j.started) }

// Since returns the events from index n on, without copying them.
func (j *Journal) Since(n int) []Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := j.Elapsed()
	j.closeLoops(func(l loop) bool { return now-l.opened >= sliceLength })
	return slices.Clip(j.events[n:])
}

// Record stamps an event with the time and appends it. A reading that has not
// changed is dropped, and failed attempts past DetailedAttempts are counted
// into repeat events, so that a loop costs little and totals stay exact.
func (j *Journal) Record(e Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.events) > 0 && j.events[len(j.events)-1].Kind == KindEnd {
		return // a broker may still have something to say
	}
	switch e.Kind {
	case KindGauge, KindPosition:
		if j.changes(e) {
			j.append(e)
		}
		return
	case KindDeliver, KindFail:
		if e.Attempt > DetailedAttempts && j.compact(e) {
			return
		}
	case KindPass:
		clear(j.readings)
	}
	// Whatever concerns a looping message, or the whole run, follows the attempts that led to it.
	j.closeLoops(func(l loop) bool { return !e.Message.Set || l.repeat.Message == e.Message })
	j.append(e)
}

func (j *Journal) append(e Event) {
	e.Micros = j.Elapsed().Microseconds()
	j.events = append(j.events, e)
}

func (j *Journal) changes(e Event) bool {
	which, value := reading{e.Kind, e.Reader, e.Name, e.Partition}, e.Value
	if e.Kind == KindPosition {
		value = e.Offset
	}
	changed := j.readings[which] != value
	j.readings[which] = value
	return changed
}

// compact takes a delivery or a failure into its loop, and reports whether it did.
func (j *Journal) compact(e Event) bool {
	same := func(l loop) bool { return l.repeat.Consumer == e.Consumer && l.repeat.Message == e.Message }
	i := slices.IndexFunc(j.loops, same)
	if e.Kind == KindDeliver {
		if i < 0 {
			i = len(j.loops)
			repeat := Event{Kind: KindRepeat, Consumer: e.Consumer, Message: e.Message}
			j.loops = append(j.loops, loop{opened: j.Elapsed(), repeat: repeat})
		} else if j.loops[i].delivery != nil {
			return false
		}
		j.loops[i].delivery = &e
		return true
	}
	if i < 0 || j.loops[i].delivery == nil {
		return false
	}
	l := &j.loops[i]
	l.repeat.Count++
	l.repeat.Attempt, l.repeat.Verb, l.repeat.Counters, l.repeat.Headers = e.Attempt, e.Verb, l.delivery.Counters, l.delivery.Headers
	l.delivery = nil
	if j.Elapsed()-l.opened >= sliceLength {
		j.closeLoops(same)
	}
	return true
}

func (j *Journal) closeLoops(due func(loop) bool) {
	j.loops = slices.DeleteFunc(j.loops, func(l loop) bool {
		if !due(l) {
			return false
		}
		if l.repeat.Count > 0 {
			j.append(l.repeat)
		}
		if l.delivery != nil {
			j.append(*l.delivery)
		}
		return true
	})
}
