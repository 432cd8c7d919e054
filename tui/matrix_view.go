package tui

import (
	"slices"
	"strings"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

const (
	setupColumnWidth = 16
	leastCellWidth   = 15
	mostCellWidth    = 60
	detailRows       = 4
)

func (m *matrix) view(size draw.Size) draw.Block {
	top := draw.Stack(draw.Block{tabs(matrixTab, size.Width)}, draw.Flow(size.Width-1, 2, m.brokerLabels()...).Indent(1))
	detail := m.detail(size.Width)
	boxSize := draw.Size{Width: size.Width, Height: min(size.Height-len(top)-max(len(detail), detailRows), len(m.lines)+1+draw.BoxRows)}
	box := draw.Box{Title: groupTitles[matrixGroups[m.group]], Note: m.progress(), Focused: true, Body: m.grid(boxSize.Inner())}
	box.Footer = draw.Join(draw.Warn.Text("!"), draw.Dim.Text(" may surprise you"))
	if m.shownColumns(boxSize.Inner().Width) < len(m.experiments) {
		box.Footer = draw.Join(box.Footer, dot, draw.Dim.Textf("column %d of %d", m.column+1, len(m.experiments)))
	}
	return draw.Stack(top, box.Draw(boxSize), detail)
}

// brokerLabels names the brokers that each setup's runs met, or that they will meet.
func (m *matrix) brokerLabels() (labels []draw.Line) {
	var seen []string
	for i, setup := range m.setups {
		var met []string
		for _, row := range m.rows {
			if row.Setup != setup.Name {
				continue
			}
			for _, run := range row.Runs() {
				met = append(met, run.Broker.String())
			}
		}
		if len(met) == 0 && i < len(m.locations) && m.locations[i].Err == nil && !slices.ContainsFunc(seen, mentions(setup.Product)) {
			met = []string{m.locations[i].Broker.String()}
		}
		for _, label := range met {
			if !slices.Contains(seen, label) {
				seen, labels = append(seen, label), append(labels, draw.Plain.Text(label))
			}
		}
	}
	return labels
}

func mentions(word string) func(string) bool {
	return func(text string) bool { return strings.Contains(text, word) }
}

func (m *matrix) progress() draw.Line {
	done, total := 0, 0
	for _, row := range m.rows {
		done, total = done+len(row.Runs()), total+row.Repeat
	}
	switch {
	case !m.begun:
		return draw.Dim.Textf("enter makes its %d runs", total)
	case m.suite != nil:
		return draw.Good.Textf("running, %d of %d", done, total)
	}
	return draw.Dim.Textf("%d of %d runs done", done, total)
}

func (m *matrix) shownColumns(width int) int {
	least := leastCellWidth
	for _, experiment := range m.experiments {
		least = max(least, len("  "+experiment.Name))
	}
	return min(max((width-setupColumnWidth)/least, 1), len(m.experiments))
}

// grid shows as many columns as fit, around the chosen one.
func (m *matrix) grid(room draw.Size) draw.Block {
	shown := m.shownColumns(room.Width)
	first := max(m.column-shown+1, 0)
	width := min((room.Width-setupColumnWidth)/max(shown, 1), mostCellWidth)

	heading := draw.Space(setupColumnWidth)
	for _, experiment := range m.experiments[first : first+shown] {
		heading = draw.Join(heading, draw.Plain.Bold("  "+experiment.Name).Fit(width))
	}
	lines := make(draw.Block, len(m.lines))
	for i, line := range m.lines {
		lines[i] = draw.Plain.Text(line.setup).Fit(setupColumnWidth)
		for column := first; column < first+shown; column++ {
			var cell draw.Line
			if place := line.cells[column]; place.Set {
				row := m.rows[place.N]
				cell = matrixCell(row, i == m.line && column == m.column)
				cell = draw.FirstThatFits(width, draw.Join(cell.Fit(leastCellWidth), draw.Dim.Text(" "+m.distinction(row))), cell)
			}
			lines[i] = draw.Join(lines[i], cell.Fit(width))
		}
	}
	return draw.Stack(draw.Block{heading}, lines.Around(m.line, room.Height-1))
}

// distinction gives the knobs in which a row differs from the others of its experiment and setup.
func (m *matrix) distinction(row probes.Row) string {
	knobs, differing := row.Knobs(), runs.Knobs{}
	for _, other := range m.presets {
		if other.Experiment != row.Experiment || other.Setup != row.Setup {
			continue
		}
		for name, value := range other.Knobs() {
			if value != knobs[name] && name != probes.KnobBudget {
				differing[name] = knobs[name]
			}
		}
	}
	return report.Knobs(differing)
}

func matrixCell(row probes.Row, chosen bool) draw.Line {
	tone, flag, text := draw.Dim, " ", "·"
	switch made := row.Runs(); {
	case row.Running > 0:
		tone, text = draw.Accent, "running…"
	case row.Err() != nil:
		tone, flag, text = draw.Bad, "✗", "failed"
	case len(made) > 0:
		var beware bool
		if text, beware = report.Brief(made); beware {
			tone, flag = draw.Warn, "!"
		} else {
			tone = draw.Good
		}
	}
	if chosen {
		return draw.Join(draw.Accent.Bold("▸"), tone.Text(flag), tone.Inverse(text))
	}
	return tone.Text(" " + flag + text)
}

func (m *matrix) detail(width int) draw.Block {
	if m.err != nil {
		return problem(m.err.Error(), width)
	}
	row := m.chosen()
	name := draw.Block{
		draw.Join(draw.Separate(dot, draw.Accent.Bold(" "+row.Experiment), draw.Plain.Bold(row.Setup)), draw.Warn.Text("  "+m.distinction(row))),
		settingsOf(m.setups, runs.Header{Setup: row.Setup, Knobs: row.Knobs()}).line(width),
	}
	if err := row.Err(); err != nil {
		return draw.Stack(name, problem(err.Error(), width))
	}
	text := m.experiments[m.column].Title
	if made := row.Runs(); len(made) > 0 {
		text = report.Sentence(made[0])
	}
	return draw.Stack(name, draw.Plain.Wrap(text, width-2).Indent(1))
}
