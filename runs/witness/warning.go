package witness

import (
	"fmt"
	"time"

	"ackscope/runs"
)

// raised is a warning in force, with the times at which it was first and last journalled.
type raised struct {
	text        string
	first, last time.Duration
}

// Warn raises a warning, or with no text withdraws it.
func (w *Witness) Warn(name, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warn(name, text)
}

// warn brings the figures of one that is in force up to date each time that its age has doubled.
func (w *Witness) warn(name, text string) {
	const soonestUpdate = 10 * time.Second
	before, inForce := w.raised[name]
	now := w.journal.Elapsed()
	switch {
	case text == before.text:
		return
	case text == "":
		delete(w.raised, name)
	case !inForce:
		w.raised[name] = raised{text, now, now}
	case now-before.last < max(before.last-before.first, soonestUpdate):
		return
	default:
		w.raised[name] = raised{text, before.first, now}
	}
	w.record(runs.Event{Kind: runs.KindWarning, Name: name, Text: text})
}

// warnOfLoop names one message at a time, and turns to another once that has stopped coming.
func (w *Witness) warnOfLoop(m *message) {
	if w.looper != nil && w.looper != m && w.looper.isGone(w.journal.Elapsed()) {
		w.release(w.looper)
	}
	if w.looper == nil {
		w.looper = m
		w.warn(runs.WarningLoop, fmt.Sprintf("The message with %s is looping: it has been delivered at least %d times.", m.key, m.attempts))
	}
}

// release withdraws the warning of a loop, if it is about this message.
func (w *Witness) release(m *message) {
	if w.looper == m {
		w.looper = nil
		w.warn(runs.WarningLoop, "")
	}
}
