package witness

import (
	"fmt"
	"slices"

	"ackscope/runs"
)

// RetractAck notes that a message of the run's own has turned up again, so that any ack of it did not count.
func (w *Witness) RetractAck(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.known[key]; m != nil {
		w.retractAck(m)
	}
}

func (w *Witness) retractAck(m *message) {
	if m.ackedBy != nil {
		e := w.eventOf(runs.KindUnconfirmed, m.ackedBy, m)
		e.Text, m.ackedBy = fmt.Sprintf("the broker did not take the ack of #%d", m.number.N), nil
		w.record(e)
	}
}

// Judge notes that the broker is done with a message that was not handled, or says that it was.
func (w *Witness) Judge(key string, fate runs.Fate, evidence string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := w.known[key]
	if m == nil {
		m = w.returned.take(key)
	}
	if m != nil {
		w.judge(m, fate, evidence)
	}
}

func (w *Witness) judge(m *message, fate runs.Fate, evidence string) {
	defer w.release(m)
	if w.flushLoops(func(l loop) bool { return l.message == m }); m.number.Set {
		w.record(runs.Event{Kind: runs.KindVerdict, Reader: Reader, Message: m.number, Fate: fate, Text: evidence})
	}
}

// Close journals all that is left. A message that has not come back to a consumer for long has gone where it cannot be seen.
func (w *Witness) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(recentAtTheEnd)
	gone := slices.DeleteFunc(w.returned.all(), func(m *message) bool { return !m.number.Set || !m.isGone(w.lastAttached) })
	for _, m := range slices.SortedFunc(slices.Values(gone), func(a, b *message) int { return a.number.N - b.number.N }) {
		w.judge(m, runs.Unknown, "it failed and was not seen again: the broker has given up on it or is delaying it, or another consumer has it")
	}
	w.closed = true
}
