package witness

import (
	"slices"
	"time"

	"ackscope/runs"
)

// How many of each consumer's latest messages get their detail when the rest are only counted.
const recentPerSlice, recentAtTheEnd = 1, 20

// loop counts the attempts at one message that have failed in one way during this slice.
type loop struct {
	pane    *Pane
	message *message
	verb    string
	count   int
	attempt int // the latest of them
}

// countInLoop reports false if the message is not one to follow, or too many are.
func (w *Witness) countInLoop(pane *Pane, m *message, verb string) bool {
	for i, l := range w.loops {
		if l.message == m && l.pane == pane && l.verb == verb {
			w.loops[i].count, w.loops[i].attempt = l.count+1, m.attempts
			return true
		}
	}
	if len(w.loops) == mostLoops || !m.number.Set && (m.attempts < repeating || w.followed == 0) {
		return false
	}
	if !m.number.Set {
		w.followed--
		w.eventOf(runs.KindRepeat, pane, m)
	}
	w.loops = append(w.loops, loop{pane, m, verb, 1, m.attempts})
	return true
}

func (w *Witness) flushLoops(due func(loop) bool) {
	w.loops = slices.DeleteFunc(w.loops, func(l loop) bool {
		if due(l) {
			e := w.eventOf(runs.KindRepeat, l.pane, l.message)
			e.Verb, e.Count, e.Attempt = l.verb, l.count, l.attempt
			w.record(e)
		}
		return due(l)
	})
}

// Flush ends a slice, and returns how long the next should be.
func (w *Witness) Flush() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(recentPerSlice)
	w.details, w.followed, w.notices = min(w.details+detailsPerSlice, mostDetails), followedPerSlice, min(w.notices+1, mostNotices)
	return w.Slice()
}

// Slice grows with the journal, so that a watch of days takes little more room than one of hours.
func (w *Witness) Slice() time.Duration {
	const shortest, doublingAt = 100 * time.Millisecond, 10_000
	size := float64(len(w.journal.Since(0))) / doublingAt
	return time.Duration(float64(shortest) * (1 + size*size))
}

func (w *Witness) flush(recent int) {
	for _, pane := range w.panes {
		if pane.attached {
			w.lastAttached = w.journal.Elapsed()
		}
		w.flushPane(pane, recent)
		w.showPresence(pane)
	}
	w.flushLoops(func(loop) bool { return true })
	w.giveUpOnAbsent()
	if w.distinct > 0 {
		w.record(runs.Event{Kind: runs.KindGauge, Name: runs.GaugeMessages, Value: runs.Int(w.distinct)})
	}
}

func (w *Witness) flushPane(pane *Pane, recent int) {
	older := max(len(pane.recent)-recent, 0)
	for _, handled := range pane.recent[:older] {
		pane.count(handled.answer)
	}
	for _, total := range pane.totals {
		e := runs.Event{Kind: runs.KindTotals, Consumer: pane.name, Verb: total.Verb, Count: total.count}
		if total.Failed {
			e.Name = runs.TotalsFailed
		}
		w.record(e)
	}
	for _, handled := range pane.recent[older:] {
		w.recordAttempt(pane, handled.message, handled.answer)
	}
	pane.totals, pane.recent = nil, nil
}
