package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/tui/internal/draw"
)

// playView is the live screen, fed from a run that is over.
type playView struct {
	panes
	transport
	after screen
}

func newPlayView(p panes, after screen) *playView {
	v := &playView{panes: p, transport: newTransport(p.source), after: after}
	v.follow(&v.panes, 0)
	return v
}

func (v *playView) advance(elapsed time.Duration) {
	v.deck.Advance(elapsed)
	v.follow(&v.panes, 0)
}

func (v *playView) keys() []keyHint {
	if v.typing() {
		return promptKeys
	}
	return slices.Concat(v.mainKeys(), []keyHint{inspectKey, paneKeys[0], {"esc", "back", "go back (also enter)"}}, seekKeys, paneKeys[1:], everywhere)
}

func (v *playView) press(key string) tea.Msg {
	switch {
	case !v.typing() && v.transport.press(key):
		v.scroll = 0
		v.follow(&v.panes, 0)
	case v.panes.press(key):
		v.deck.Playing = v.deck.Playing && v.scroll == 0
	case key == "i":
		v.deck.Playing = false
		return goTo{v.inspector(&v.panes, 0, v)}
	case key == "enter" || key == "esc":
		return goTo{v.after}
	}
	return nil
}

func (v *playView) view(size draw.Size) draw.Block {
	v.slowed = v.deck.Speed() < 1 || !v.deck.Playing
	caption := v.caption(nil)
	if v.deck.AtEnd() && v.tally.Ended == "" {
		caption = draw.Warn.Text(" The file's events stop before the run's end, so it is damaged.")
	}
	return v.draw(size, v.status(), draw.Block{v.timeline(size.Width), caption})
}
