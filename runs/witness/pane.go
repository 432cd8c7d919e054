package witness

import (
	"fmt"
	"slices"

	"ackscope/runs"
)

// Pane is one consumer of the journal, and so one pane on the screen. It stands for one of the user's
// consumers, or for several that have followed each other on one queue: a consumer that keeps
// reconnecting keeps its pane.
type Pane struct {
	name   string // in the journal, such as "c1"
	label  string // what Join was given
	status string // what Describe was given last

	attached          bool
	attachedInJournal bool   // it lags behind attached while the budget for details is used up
	leaveReason       string // why it left last

	totals    []total   // the answers of this interval that are only counted
	successes []success // its latest successes, which are in no total yet
}

// total counts how often a consumer gave one answer.
type total struct {
	answer Answer
	count  int
}

// success is a handled message that the next flush will either count, or journal in detail.
type success struct {
	message *message
	answer  Answer
}

// count adds an answer to the pane's totals.
func (p *Pane) count(answer Answer) { p.countMany(answer, 1) }

func (p *Pane) countMany(answer Answer, times int) {
	for i := range p.totals {
		if p.totals[i].answer == answer {
			p.totals[i].count += times
			return
		}
	}
	p.totals = append(p.totals, total{answer: answer, count: times})
}

// addSuccess keeps a handled message for the next flush. No flush journals more than detailedAtClose of
// them, so when there are twice as many, the older half goes into the totals.
func (p *Pane) addSuccess(m *message, answer Answer) {
	if len(p.successes) == 2*detailedAtClose {
		for _, older := range p.successes[:detailedAtClose] {
			p.count(older.answer)
		}
		p.successes = slices.Delete(p.successes, 0, detailedAtClose)
	}
	p.successes = append(p.successes, success{message: m, answer: answer})
}

// Join notes that a consumer has attached, and returns its pane. team is a label for it, such as its
// queue's name. It gets the pane of a consumer with that label that has left, or else a new one. Once
// there are runs.MaxConsumers panes, further consumers share the last.
func (w *Witness) Join(team string) *Pane {
	w.mu.Lock()
	defer w.mu.Unlock()
	pane := w.vacantPane(team)
	if pane == nil {
		if len(w.panes) == runs.MaxConsumers {
			return w.panes[len(w.panes)-1]
		}
		pane = &Pane{name: fmt.Sprint("c", len(w.panes)+1), label: team}
		w.panes = append(w.panes, pane)
	}
	pane.attached = true
	// A first join cannot wait for a flush: a tally ignores the events of a consumer that has not joined.
	isFirstJoin := pane.leaveReason == ""
	if isFirstJoin || w.detailsLeft > 0 {
		w.recordJoinOrLeave(pane)
	}
	return pane
}

// vacantPane returns a pane with the label whose consumer has left, or nil.
func (w *Witness) vacantPane(label string) *Pane {
	for _, pane := range w.panes {
		if !pane.attached && pane.label == label {
			return pane
		}
	}
	return nil
}

// Leave notes that a consumer has gone, and why.
func (w *Witness) Leave(pane *Pane, why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	pane.attached = false
	pane.leaveReason = why
	w.lastAttached = w.journal.Elapsed()
	if w.detailsLeft > 0 {
		w.flushPane(pane, detailedAtFlush)
		w.flushLoops(func(l loop) bool { return l.pane == pane })
		w.recordJoinOrLeave(pane)
	}
}

// recordJoinOrLeave journals that a pane has attached or detached, unless the journal is up to date. It
// draws on the budget for details, since a consumer can come and go as fast as a message loops.
func (w *Witness) recordJoinOrLeave(pane *Pane) {
	if pane.attachedInJournal == pane.attached {
		return
	}
	if pane.attached {
		w.record(runs.Event{Kind: runs.KindJoin, Reader: Reader, Consumer: pane.name, Name: pane.label})
	} else {
		w.record(runs.Event{Kind: runs.KindLeave, Consumer: pane.name, Name: runs.LeftGone, Text: pane.leaveReason})
	}
	pane.attachedInJournal = pane.attached
	w.detailsLeft = max(w.detailsLeft-1, 0)
}

// Describe sets the status that a pane shows if its deliveries cannot be seen. Only a change is journalled.
func (w *Witness) Describe(pane *Pane, status string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if pane.status != status {
		pane.status = status
		w.record(runs.Event{Kind: runs.KindStatus, Consumer: pane.name, Text: status})
	}
}
