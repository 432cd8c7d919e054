package witness

import (
	"fmt"
	"time"

	"ackscope/runs"
)

// activeWarning is a warning in force, as it was last journalled.
type activeWarning struct {
	text      string
	raisedAt  time.Duration
	updatedAt time.Duration
}

// isDueForUpdate reports whether a new text may be journalled. A text often holds figures that change all
// the time, so it is updated only when the warning's age has doubled, and at most every ten seconds.
func (a activeWarning) isDueForUpdate(now time.Duration) bool {
	const shortestWait = 10 * time.Second
	ageAtLastUpdate := a.updatedAt - a.raisedAt
	return now-a.updatedAt >= max(ageAtLastUpdate, shortestWait)
}

// Warn raises the warning of that name or, if text is empty, withdraws it. It may be called at every
// poll: a new text for a warning in force is journalled less and less often.
func (w *Witness) Warn(name, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warn(name, text)
}

// warn is Warn for a caller that holds the lock.
func (w *Witness) warn(name, text string) {
	active, inForce := w.warnings[name]
	now := w.journal.Elapsed()
	switch {
	case text == active.text:
		return
	case text == "":
		delete(w.warnings, name)
	case !inForce:
		w.warnings[name] = activeWarning{text: text, raisedAt: now, updatedAt: now}
	case active.isDueForUpdate(now):
		w.warnings[name] = activeWarning{text: text, raisedAt: active.raisedAt, updatedAt: now}
	default:
		return
	}
	w.record(runs.Event{Kind: runs.KindWarning, Name: name, Text: text})
}

// warnOfLoop raises the warning that a message is looping. The warning names one message at a time, and
// turns to another only once that one has stopped coming.
func (w *Witness) warnOfLoop(m *message) {
	if named := w.loopWarning; named != nil {
		if named == m || !named.isOverdue(w.journal.Elapsed()) {
			return
		}
		w.withdrawLoopWarning(named)
	}
	w.loopWarning = m
	text := fmt.Sprintf("The message with %s is looping: it has been delivered at least %d times.", m, m.attempts)
	w.warn(runs.WarningLoop, text)
}

// withdrawLoopWarning withdraws the warning of a loop, if it is about this message.
func (w *Witness) withdrawLoopWarning(m *message) {
	if w.loopWarning == m {
		w.loopWarning = nil
		w.warn(runs.WarningLoop, "")
	}
}
