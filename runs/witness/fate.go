package witness

import (
	"fmt"
	"slices"

	"ackscope/runs"
)

// Why an ack was not the end of a message.
const ackNotTaken, cameAsCopy = "the broker did not take the ack of #%d", "#%d was published again"

// RetractAck notes that a message of the run's own has turned up again, so that any ack of it did not count.
func (w *Witness) RetractAck(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.known[key]; m != nil {
		w.retractAck(m, ackNotTaken)
	}
}

func (w *Witness) retractAck(m *message, why string) {
	if m.ackedBy != nil {
		e := w.eventOf(runs.KindUnconfirmed, m.ackedBy, m)
		e.Text, m.ackedBy = fmt.Sprintf(why, m.number.N), nil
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
	delete(w.awaited, m)
	if w.flushLoops(func(l loop) bool { return l.message == m }); m.number.Set {
		w.record(runs.Event{Kind: runs.KindVerdict, Reader: Reader, Message: m.number, Fate: fate, Text: evidence})
	}
}

// await keeps a message that has failed, to know it when it comes back.
func (w *Witness) await(m *message) {
	m.lastSeen = w.journal.Elapsed()
	if w.returned.put(m); m.number.Set {
		w.awaited[m] = true
	}
}

// giveUpOnAbsent judges those that have not come back to a consumer for long: they have gone where they cannot be seen.
func (w *Witness) giveUpOnAbsent() {
	var gone []*message
	for m := range w.awaited {
		if m.isGone(w.lastAttached) {
			gone = append(gone, m)
		}
	}
	slices.SortFunc(gone, func(a, b *message) int { return a.number.N - b.number.N })
	for _, m := range gone {
		w.judge(m, runs.Unknown, "it failed and was not seen again: the broker has given up on it or is delaying it, or another consumer has it")
	}
}

// Close journals all that is left.
func (w *Witness) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(recentAtTheEnd)
	w.closed = true
}
