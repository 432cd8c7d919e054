package tui

import (
	"time"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// panes draw a tally. The live view and playback differ only in how they come by it.
type panes struct {
	header   runs.Header
	settings settings
	source   runs.Source
	tally    *runs.Tally
	now      time.Duration

	// focus counts the shown consumers' panes, then the broker's, then the map.
	focus  int
	scroll int // rows from where the focused pane rests
	zoomed bool
	filter filter
	prompt *prompt // while a filter is typed
	slowed bool    // enough for the broker's figures to be seen to lag
}

func newPanes(header runs.Header, source runs.Source, setups []brokers.Setup) panes {
	return panes{header: header, source: source, tally: new(runs.Tally), settings: settingsOf(setups, header)}
}

var (
	inspectKey = keyHint{"i", "inspect", "see the life of one message"}
	paneKeys   = []keyHint{
		{"/", "filter", "show only some messages, consumers or answers; esc shows all again"},
		{"tab", "pane", "go to the next pane (also shift+tab)"},
		{"z", "zoom", "give the pane the whole screen, or take it back"},
		{"↑↓", "scroll", "scroll the pane, which holds the view still (also k, j, PgUp, PgDn)"},
	}
)

func (p *panes) typing() bool { return p.prompt != nil }

// press reports whether the key was for the panes.
func (p *panes) press(key string) bool {
	switch {
	case p.typing():
		p.typeFilter(key)
	case key == "/":
		p.prompt = &prompt{draft: p.filter.text}
	case key == "z", key == "esc" && p.zoomed:
		p.zoomed = !p.zoomed
	case key == "esc" && p.filter.text != "":
		p.show(filter{})
	case key == "tab":
		p.moveFocus(+1)
	case key == "shift+tab":
		p.moveFocus(-1)
	case rowsMoved(key) != 0:
		p.scrollBy(rowsMoved(key))
	default:
		return false
	}
	return true
}

func (p *panes) brokerPane() int { return max(len(p.consumers()), 1) }
func (p *panes) mapPane() int    { return p.brokerPane() + 1 }

func (p *panes) moveFocus(direction int) {
	count := p.mapPane() + 1
	p.focus, p.scroll = (p.focus+direction+count)%count, 0
}

// scrollBy moves down by rows. A consumer's pane rests on its last line, and the others on their first.
func (p *panes) scrollBy(rows int) {
	if p.focus < p.brokerPane() {
		rows = -rows
	}
	p.scroll = max(p.scroll+rows, 0)
}

// draw puts a status at the top right, and a footer below the banner.
func (p *panes) draw(size draw.Size, status draw.Line, footer draw.Block) draw.Block {
	p.focus = min(p.focus, p.mapPane()) // a step back can take a consumer away
	top := draw.Stack(draw.Block{runTitle(p.header, status, size.Width)}, p.filterOrSettings(size.Width))
	bottom := draw.Stack(banner(p.tally, p.now, size.Width), footer)
	room := draw.Size{Width: size.Width, Height: size.Height - len(top) - len(bottom)}
	lanes := lanesOf(p.tally)
	if p.zoomed {
		return draw.Stack(top, p.pane(p.focus, lanes, room), bottom)
	}
	return draw.Stack(top, p.layout(lanes, room).Fit(room), bottom)
}
