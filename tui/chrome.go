package tui

import (
	"maps"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// keyHint is a key for the bottom row, if it has a brief name, and for the help page, if it has a long one.
type keyHint struct {
	key, brief, long string
}

var everywhere = []keyHint{
	{"?", "help", "this page"},
	{"q", "quit", "quit; a run under way is stopped and saved"},
}

var dot = draw.Dim.Text(" · ")

// keyBar drops hints from the middle until the rest fit, so that help and quit always show.
func keyBar(hints []keyHint, width int) draw.Line {
	var items []draw.Line
	for _, hint := range hints {
		if hint.brief != "" {
			items = append(items, draw.Join(draw.Accent.Bold(hint.key), draw.Dim.Text(" "+hint.brief)))
		}
	}
	for {
		bar := draw.Join(draw.Space(1), draw.Separate(draw.Space(2), items...))
		last := len(items) - len(everywhere) - 1
		if bar.Width() <= width || last < 0 {
			return bar
		}
		items = slices.Delete(items, last, last+1)
	}
}

// runTitle is the top row of a run's screens.
func runTitle(header runs.Header, status draw.Line, width int) draw.Line {
	title := draw.Separate(dot, draw.Accent.Bold(" "+header.Experiment), draw.Plain.Bold(header.Setup), draw.Plain.Text(header.Broker.String()))
	return draw.Spread(title, draw.Join(status, draw.Space(1)), width)
}

// settings are the knobs that shape a run on its setup, the most telling first.
type settings []draw.Line

func settingsOf(setups []brokers.Setup, header runs.Header) (s settings) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(header.Knobs)), func(name string) bool { return header.Knobs[name] == "default" || header.Knobs[name] == "none" })
	if !header.IsObserved() {
		names = tellingKnobs(setups, header.Setup, header.Knobs)
	}
	for _, name := range names {
		s = append(s, draw.Join(draw.Dim.Text(name+" "), draw.Plain.Text(string(header.Knobs[name]))))
	}
	return s
}

func tellingKnobs(setups []brokers.Setup, setupName string, knobs runs.Knobs) (names []string) {
	if knobs[probes.KnobFailOn] != "none" {
		names = append(names, probes.KnobOnFail)
	}
	if setup, err := probes.FindSetup(setupName, setups); err == nil {
		// A rare knob is news where it has been moved, and noise where it has not.
		var usual []string
		for _, knob := range (probes.Scenario{}).Knobs(setup, nil) {
			switch value := knobs[knob.Name]; {
			case value == "":
			case knob.Rare && value != knob.Value && (knob.Name != probes.KnobKeys || value != knobs[probes.KnobPartitions]):
				names = append(names, knob.Name)
			case !knob.Rare && setup.HasKnob(knob.Name):
				usual = append(usual, knob.Name)
			}
		}
		names = append(names, usual...)
	}
	return append(names, probes.KnobWork)
}

// line shows as many as fit.
func (s settings) line(width int) draw.Line {
	if len(s) == 0 {
		return nil
	}
	var choices []draw.Line
	for n := len(s); n > 0; n-- {
		choices = append(choices, draw.Join(draw.Space(1), draw.Separate(dot, s[:n]...)))
	}
	return draw.FirstThatFits(width, choices...)
}

// problem shows an error in full, however many lines it takes.
func problem(text string, width int) (block draw.Block) {
	mark := draw.Bad.Bold(" ✗ ")
	for line := range strings.Lines(text) {
		block = append(block, draw.Bad.Wrap(strings.TrimSpace(line), width-mark.Width()-1)...)
	}
	return block.Labelled(mark)
}

// pointed marks the chosen row of a list.
func pointed(text string, chosen, focused bool) draw.Line {
	switch {
	case chosen && focused:
		return draw.Accent.Bold("▸ " + text)
	case chosen:
		return draw.Plain.Bold("▸ " + text)
	}
	return draw.Plain.Text("  " + text)
}

// rowsMoved is how far a key moves through a list, downwards.
func rowsMoved(key string) int {
	const page, all = 10, 1 << 24
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup":
		return -page
	case "pgdown":
		return page
	case "home", "g":
		return -all
	case "end", "G":
		return all
	}
	return 0
}

// within keeps an index inside a list of n.
func within(index, n int) int { return max(min(index, n-1), 0) }

// prose is a paragraph with margins, no wider than reads well.
func prose(wrap func(string, int) draw.Block, text string, width int) draw.Block {
	const widest = 100
	return wrap(text, min(width-2, widest)).Indent(1)
}
