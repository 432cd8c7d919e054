package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// liveView shows a run under way.
type liveView struct {
	panes
	stop     func()
	after    screen // what follows the run; nil until it is over
	frozen   bool
	stopping bool
}

func newLiveView(p panes, stop func()) *liveView {
	v := &liveView{panes: p, stop: stop}
	v.advance(0)
	return v
}

func (v *liveView) moving() bool { return v.after == nil }

func (v *liveView) advance(time.Duration) {
	if v.frozen {
		return
	}
	v.tally.CatchUp(v.source)
	if v.now = v.source.Elapsed(); v.tally.Ended != "" {
		v.now = v.tally.Now
	}
}

// end goes on to the next screen, unless someone is reading this one: they go on when ready.
func (v *liveView) end(after screen) tea.Msg {
	v.after = after
	v.advance(0)
	if !v.stopping && (v.frozen || v.zoomed || v.typing() || v.filter.text != "") {
		return nil
	}
	return goTo{after}
}

func (v *liveView) keys() []keyHint {
	if v.typing() {
		return promptKeys
	}
	freeze := keyHint{"space", "freeze", "freeze the view, or let it go on; the run itself never waits"}
	if v.frozen {
		freeze.brief = "go on"
	}
	first := []keyHint{{"s", "stop and save", "stop the run and save it"}, freeze}
	if v.after != nil {
		first = []keyHint{{"enter", "result", "show the result"}}
	}
	return slices.Concat(first, []keyHint{inspectKey}, paneKeys, everywhere)
}

func (v *liveView) press(key string) tea.Msg {
	if v.panes.press(key) {
		v.frozen = v.frozen || v.scroll > 0 && v.after == nil
		return nil
	}
	switch key {
	case "space":
		v.frozen, v.scroll = !v.frozen && v.after == nil, 0
		v.advance(0)
	case "right", "l":
		v.moveFocus(+1)
	case "left", "h":
		v.moveFocus(-1)
	case "i":
		v.frozen = true
		return goTo{newInspector(&v.panes, v)}
	case "s", "enter", "esc":
		if v.after != nil {
			return goTo{v.after}
		}
		if key == "s" {
			v.stopping = true
			v.stop()
		}
	}
	return nil
}

func (v *liveView) view(size draw.Size) draw.Block { return v.draw(size, v.status(), nil) }

func (v *liveView) status() draw.Line {
	clock := draw.Plain.Text(" " + report.Seconds(v.now-v.tally.Began))
	switch {
	case v.frozen && v.after != nil:
		return draw.Warn.Bold("frozen, run over")
	case v.tally.Ended != "":
		return draw.Join(endingLabel(v.tally), clock)
	case v.stopping:
		return draw.Warn.Bold("stopping…")
	case !v.tally.Begun:
		return draw.Accent.Bold("starting…")
	case v.frozen:
		return draw.Join(draw.Warn.Bold("frozen at"), clock)
	}
	if budget := v.header.Knobs[probes.KnobBudget]; budget != "" {
		clock = draw.Join(clock, draw.Dim.Textf(" / %s", budget))
	}
	return draw.Join(draw.Good.Bold("running"), clock)
}
