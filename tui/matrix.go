package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// matrix is the suite as a grid: a column per experiment, and lines for each setup's presets.
type matrix struct {
	group       int // its place in matrixGroups
	experiments []probes.Scenario
	setups      []brokers.Setup
	locations   []brokers.Location
	presets     []probes.Row
	lines       []matrixLine

	rows     []probes.Row
	suite    *probes.Suite // nil unless it is running
	starting bool
	begun    bool
	err      error
	line     int
	column   int
}

// matrixLine holds, for each experiment, the place of a row among the presets.
type matrixLine struct {
	setup string // empty on a setup's further lines
	cells []runs.OptInt
}

var matrixGroups = []probes.Group{probes.Core, probes.More, probes.Incidents}

func newMatrix(setups []brokers.Setup) *matrix {
	m := &matrix{setups: setups}
	m.show(0)
	return m
}

// show starts afresh with one group of experiments.
func (m *matrix) show(group int) {
	experiments, setups := probes.Catalog(matrixGroups[group]), m.setups
	*m = matrix{group: group, experiments: experiments, setups: setups, locations: m.locations}
	m.presets, m.err = probes.SuiteRows(experiments, setups)
	m.rows = m.presets
	for _, setup := range setups {
		first, filled := len(m.lines), make([]int, len(experiments))
		for i, row := range m.presets {
			if row.Setup != setup.Name {
				continue
			}
			column := slices.IndexFunc(experiments, func(s probes.Scenario) bool { return s.Name == row.Experiment })
			if first+filled[column] == len(m.lines) {
				m.lines = append(m.lines, matrixLine{cells: make([]runs.OptInt, len(experiments))})
			}
			m.lines[first].setup = setup.Name
			m.lines[first+filled[column]].cells[column] = runs.Int(i)
			filled[column]++
		}
	}
	m.moveDown(0)
}

func (m *matrix) suiteStarted(suite *probes.Suite, err error) {
	if m.suite, m.err, m.starting = suite, err, false; err == nil {
		m.begun, m.rows = true, suite.Rows()
	}
}

func (m *matrix) suiteEnded(rows []probes.Row) { m.suite, m.rows = nil, rows }

func (m *matrix) moving() bool          { return m.suite != nil }
func (m *matrix) advance(time.Duration) { m.rows = m.suite.Rows() }

func (m *matrix) chosen() probes.Row {
	if len(m.lines) == 0 {
		return probes.Row{}
	}
	return m.rows[m.lines[m.line].cells[m.column].N]
}

func (m *matrix) keys() []keyHint {
	first := []keyHint{{"enter", "open", "open the cell's run; of several, the first"}, {"a", "run again", "run the whole suite again"}}
	switch {
	case !m.begun:
		first = []keyHint{{"enter", "run the suite", "run every cell, and save each run"}}
	case m.suite != nil:
		first[1] = keyHint{"s", "stop", "stop the suite; the runs so far are saved"}
	}
	return slices.Concat(first, []keyHint{
		{"n", "next group", "go on to the next group of experiments, unless this one is running"},
		{"↑↓←→", "choose", "move among the cells (also h, j, k, l)"},
	}, tabKeys, everywhere)
}

func (m *matrix) press(key string) tea.Msg {
	switch key {
	case "n":
		if m.suite == nil && !m.starting {
			m.show((m.group + 1) % len(matrixGroups))
		}
	case "s":
		if m.suite != nil {
			m.suite.Stop()
		}
	case "enter", "a":
		return m.act(key)
	case "left", "h":
		m.moveAcross(-1)
	case "right", "l", "tab":
		m.moveAcross(+1)
	default:
		m.moveDown(rowsMoved(key))
		return tabFor(key)
	}
	return nil
}

func (m *matrix) act(key string) tea.Msg {
	if !m.starting && m.suite == nil && (!m.begun || key == "a") {
		m.starting = true
		return startSuite{m.presets, m}
	}
	for _, outcome := range m.chosen().Outcomes {
		if key == "enter" && outcome.Ran() {
			return openResult{outcome, openMatrix{}}
		}
	}
	return nil
}

// filled lists the lines that have a cell in the chosen column.
func (m *matrix) filled() (lines []int) {
	for i, line := range m.lines {
		if line.cells[m.column].Set {
			lines = append(lines, i)
		}
	}
	return lines
}

func (m *matrix) moveDown(cells int) {
	if filled := m.filled(); len(filled) > 0 {
		// From a line with no cell here, the search gives the one below; the one above is the same setup's.
		at, onCell := slices.BinarySearch(filled, m.line)
		if !onCell {
			at--
		}
		m.line = filled[within(at+cells, len(filled))]
	}
}

func (m *matrix) moveAcross(columns int) {
	m.column = within(m.column+columns, len(m.experiments))
	m.moveDown(0)
}
