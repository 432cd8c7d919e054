package witness

import (
	"time"

	"ackscope/runs"
)

// How many of each consumer's latest successes are journalled in detail, when the rest are only counted.
const (
	detailedAtFlush = 1
	detailedAtClose = 20
)

// Flush ends an interval: it journals what was counted in it, and tops up the budgets. It returns how
// long to wait before the next call.
func (w *Witness) Flush() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(detailedAtFlush)
	w.detailsLeft = min(w.detailsLeft+detailsPerInterval, maxDetails)
	w.followsLeft = followsPerInterval
	w.noticesLeft = min(w.noticesLeft+1, maxNotices)
	return w.Slice()
}

// Slice returns how long the interval between two flushes should be. It starts at 100 ms and grows with
// the square of the journal's length, so that a watch of days takes little more room than one of hours.
func (w *Witness) Slice() time.Duration {
	const (
		shortest       = 100 * time.Millisecond
		eventsToDouble = 10_000
	)
	size := float64(w.journal.EventList().Len()) / eventsToDouble
	return time.Duration(float64(shortest) * (1 + size*size))
}

// flush journals all that was only counted. Up to detailed of each consumer's latest successes get
// events of their own.
func (w *Witness) flush(detailed int) {
	for _, pane := range w.panes {
		if pane.attached {
			w.lastAttached = w.journal.Elapsed()
		}
		w.flushPane(pane, detailed)
		w.recordJoinOrLeave(pane)
	}
	w.flushLoops(func(loop) bool { return true })
	w.giveUpOnOverdue()
	if w.distinct > 0 {
		w.record(runs.Event{Kind: runs.KindGauge, Name: runs.GaugeMessages, Value: runs.Int(w.distinct)})
	}
	if w.private > 0 {
		w.record(runs.Event{Kind: runs.KindGauge, Name: runs.GaugePrivate, Value: runs.Int(w.private)})
	}
}

// flushPane journals a consumer's totals, and then up to detailed of its latest successes one by one.
func (w *Witness) flushPane(pane *Pane, detailed int) {
	firstDetailed := max(len(pane.successes)-detailed, 0)
	for _, older := range pane.successes[:firstDetailed] {
		pane.count(older.answer)
	}
	for _, total := range pane.totals {
		e := runs.Event{Kind: runs.KindTotals, Consumer: pane.name, Verb: total.answer.Verb, Count: total.count}
		if total.answer.Failed {
			e.Name = runs.TotalsFailed
		}
		w.record(e)
	}
	for _, latest := range pane.successes[firstDetailed:] {
		w.recordAttempt(pane, latest.message, latest.answer)
	}
	pane.totals = nil
	pane.successes = nil
}
