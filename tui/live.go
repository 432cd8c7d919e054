package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// liveView shows a source of events, whether a run under way or a saved one.
type liveView struct {
	header   runs.Header
	settings settings
	source   runs.Source
	tally    runs.Tally
	now      time.Duration
	result   *resultView // nil until the run is over

	// focus counts the consumers' panes, then the broker's, then the map.
	focus    int
	scroll   int // rows from where the focused pane rests
	frozen   bool
	zoomed   bool
	stopping bool
}

func newLiveView(header runs.Header, source runs.Source, setups []brokers.Setup) *liveView {
	v := &liveView{header: header, source: source, settings: settingsOf(setups, header.Setup, header.Knobs)}
	v.sample()
	return v
}

func (v *liveView) sample() {
	if v.frozen {
		return
	}
	v.tally.CatchUp(v.source)
	if v.now = v.source.Elapsed(); v.tally.Ended != "" {
		v.now = v.tally.Now
	}
}

func (v *liveView) keys() []keyHint {
	freeze := keyHint{"space", "freeze", "freeze the view, or let it go on; the run itself never waits"}
	if v.frozen {
		freeze.brief = "go on"
	}
	first := []keyHint{{"s", "stop and save", "stop the run and save it"}, freeze}
	if v.result != nil {
		first = []keyHint{{"enter", "result", "show the result"}}
	}
	return slices.Concat(first, []keyHint{
		{"tab", "pane", "go to the next pane (shift+tab, ← and → too)"},
		{"z", "zoom", "give the pane the whole screen, or take it back"},
		{"↑↓", "scroll", "scroll the pane, which freezes the view (also PgUp, PgDn)"},
	}, everywhere)
}

func (v *liveView) press(key string) tea.Msg {
	switch key {
	case "space":
		v.frozen, v.scroll = !v.frozen && v.result == nil, 0
		v.sample()
	case "z":
		v.zoomed = !v.zoomed
	case "tab", "right", "l":
		v.moveFocus(+1)
	case "shift+tab", "left", "h":
		v.moveFocus(-1)
	case "s", "enter", "esc":
		return v.leave(key)
	default:
		if rows := rowsMoved(key); rows != 0 {
			v.scrollBy(rows)
		}
	}
	return nil
}

func (v *liveView) leave(key string) tea.Msg {
	switch {
	case key == "esc" && v.zoomed:
		v.zoomed = false
	case v.result != nil:
		v.frozen, v.scroll = false, 0
		v.sample()
		return goTo{v.result}
	case key == "s":
		v.stopping = true
		return stopRun{}
	}
	return nil
}

func (v *liveView) brokerPane() int { return max(len(v.tally.Consumers), 1) }
func (v *liveView) mapPane() int    { return v.brokerPane() + 1 }

func (v *liveView) moveFocus(direction int) {
	panes := v.mapPane() + 1
	v.focus, v.scroll = (v.focus+direction+panes)%panes, 0
}

// scrollBy moves down by rows. A consumer's pane rests on its last line, and the others on their first.
func (v *liveView) scrollBy(rows int) {
	if v.focus < v.brokerPane() {
		rows = -rows
	}
	v.scroll = max(v.scroll+rows, 0)
	v.frozen = v.frozen || v.scroll > 0 && v.result == nil
}

func (v *liveView) view(size draw.Size) draw.Block {
	top := draw.Block{runTitle(v.header, v.status(), size.Width), v.settings.line(size.Width)}
	banner := banner(&v.tally, v.now, size.Width)
	room := draw.Size{Width: size.Width, Height: size.Height - len(top) - len(banner)}
	if v.zoomed {
		return draw.Stack(top, v.pane(v.focus, room), banner)
	}
	return draw.Stack(top, v.layout(room).Fit(room), banner)
}

func (v *liveView) status() draw.Line {
	clock := draw.Plain.Text(" " + report.Seconds(v.now-v.tally.Began))
	switch {
	case v.frozen && v.result != nil:
		return draw.Warn.Bold("frozen, run over")
	case v.tally.Ended != "":
		return draw.Join(endingTone(v.tally.Ended).Bold(report.Ending(v.tally.Ended)), clock)
	case v.stopping:
		return draw.Warn.Bold("stopping…")
	case !v.tally.Begun:
		return draw.Accent.Bold("starting…")
	case v.frozen:
		return draw.Join(draw.Warn.Bold("frozen at"), clock)
	}
	return draw.Join(draw.Good.Bold("running"), clock, draw.Dim.Textf(" / %s", v.header.Knobs[probes.KnobBudget]))
}
