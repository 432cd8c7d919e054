package runview

import (
	tea "charm.land/bubbletea/v2"

	"ackscope/runs"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/screen"
)

// maxFilterLength is the most characters that a filter can have.
const maxFilterLength = 60

// filterInputKeys are the keys that work, besides those for editing, while a filter is being typed.
var filterInputKeys = []screen.Key{screen.Submit.Hint("apply"), screen.Cancel}

// isTyping reports whether a filter is being typed.
func (p *panes) isTyping() bool { return p.filterInput != nil }

// handleFilterKey handles a key while a filter is being typed. A filter with a mistake stays open.
func (p *panes) handleFilterKey(msg tea.KeyPressMsg) {
	switch {
	case screen.Cancel.Matches(msg):
		p.filterInput = nil
	case screen.Submit.Matches(msg):
		parsed, err := parseFilter(p.filterInput.Value(), p.run.Tally.Plan, runs.EventsOf(p.run.Source))
		if err != nil {
			p.filterInput.Err = err
			return
		}
		p.setFilter(parsed)
	default:
		p.filterInput.HandleKey(msg)
	}
}

// setFilter applies a filter. It moves the focus to the first pane, because the focused one may be gone.
func (p *panes) setFilter(selected filter) {
	p.filter = selected
	p.filterInput = nil
	p.focus = 0
	p.viewport.Reset()
}

// subtitle draws what is below the title: the filter that is being typed, the filter in effect, or else
// the run's settings.
func (p *panes) subtitle(width int) draw.Block {
	label := draw.Dim.Text(" show only ")
	switch {
	case p.isTyping():
		entry := draw.Join(label, p.filterInput.View(width-label.Width()))
		if err := p.filterInput.Err; err != nil {
			return draw.Stack(draw.Block{entry}, draw.Error(err.Error(), width))
		}
		withExamples := draw.Join(entry, draw.Dim.Text("  such as #3, c1, ack, failed or redelivered"))
		return draw.Block{draw.FirstThatFits(width, withExamples, entry)}
	case p.filter.isActive():
		line := draw.Join(label, draw.Warn.Badge(p.filter.text), draw.Dim.Text("  esc shows all"))
		return draw.Block{line.Cut(width)}
	}
	return draw.Block{p.settings.Line(width)}
}
