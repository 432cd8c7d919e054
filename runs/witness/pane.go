package witness

import (
	"fmt"
	"slices"

	"ackscope/runs"
)

// Pane is one consumer, or several that have followed each other on one queue.
type Pane struct {
	name, team string
	attached   bool
	// shown is what the journal has of that, and leaving is why it left last.
	shown   bool
	leaving string
	status  string

	totals []total   // of this slice
	recent []handled // its latest successes, which are in no total yet
}

type total struct {
	Answer
	count int
}

type handled struct {
	message *message
	answer  Answer
}

func (p *Pane) count(answer Answer) {
	i := slices.IndexFunc(p.totals, func(t total) bool { return t.Answer == answer })
	if i < 0 {
		i, p.totals = len(p.totals), append(p.totals, total{Answer: answer})
	}
	p.totals[i].count++
}

func (p *Pane) keepRecent(m *message, answer Answer) {
	if len(p.recent) == 2*recentAtTheEnd {
		for _, older := range p.recent[:recentAtTheEnd] {
			p.count(older.answer)
		}
		p.recent = slices.Delete(p.recent, 0, recentAtTheEnd)
	}
	p.recent = append(p.recent, handled{m, answer})
}

// Join gives a consumer the pane of one that has left the same team, or else a new one. Past the most, they share the last.
func (w *Witness) Join(team string) *Pane {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.panes, func(p *Pane) bool { return !p.attached && p.team == team })
	switch {
	case i >= 0:
	case len(w.panes) == runs.MaxConsumers:
		return w.panes[len(w.panes)-1]
	default:
		i, w.panes = len(w.panes), append(w.panes, &Pane{name: fmt.Sprint("c", len(w.panes)+1), team: team})
	}
	pane := w.panes[i]
	if pane.attached = true; w.details > 0 || pane.leaving == "" {
		w.showPresence(pane)
	}
	return pane
}

// Leave says why a consumer has gone.
func (w *Witness) Leave(pane *Pane, why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if pane.attached, pane.leaving, w.lastAttached = false, why, w.journal.Elapsed(); w.details > 0 {
		w.flushPane(pane, recentPerSlice)
		w.flushLoops(func(l loop) bool { return l.pane == pane })
		w.showPresence(pane)
	}
}

// showPresence counts as detail, since a consumer can come and go as fast as a message loops.
func (w *Witness) showPresence(pane *Pane) {
	switch {
	case pane.shown == pane.attached:
		return
	case pane.attached:
		w.record(runs.Event{Kind: runs.KindJoin, Reader: Reader, Consumer: pane.name, Name: pane.team})
	default:
		w.record(runs.Event{Kind: runs.KindLeave, Consumer: pane.name, Name: runs.LeftGone, Text: pane.leaving})
	}
	pane.shown, w.details = pane.attached, max(w.details-1, 0)
}

// Describe sets what a pane says where no delivery can be seen.
func (w *Witness) Describe(pane *Pane, status string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if pane.status != status {
		pane.status = status
		w.record(runs.Event{Kind: runs.KindStatus, Consumer: pane.name, Text: status})
	}
}

// Roster keeps the panes in step with a list of members that is read again and again.
type Roster map[string]*Pane

// Member is one of such a list.
type Member struct {
	ID, Name, Status string
}

// Update joins those who are new, and lets go of those who are missing.
func (r Roster) Update(w *Witness, members []Member) {
	for id, pane := range r {
		if !slices.ContainsFunc(members, func(m Member) bool { return m.ID == id }) {
			w.Leave(pane, "left")
			w.Describe(pane, "it has left")
			delete(r, id)
		}
	}
	for _, m := range members {
		if r[m.ID] == nil {
			r[m.ID] = w.Join(m.Name)
		}
		w.Describe(r[m.ID], m.Status)
	}
}
