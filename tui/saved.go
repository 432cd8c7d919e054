package tui

import (
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// savedRuns lists the runs folder.
type savedRuns struct {
	dir     string
	listed  bool
	entries []runs.Entry
	chosen  int
	err     error
}

// show points at the newest run if there are new ones, and otherwise stays where it was.
func (s *savedRuns) show(entries []runs.Entry, err error) {
	if len(entries) != len(s.entries) {
		s.chosen = 0
	}
	s.listed, s.entries, s.err = true, entries, err
}

func (s *savedRuns) keys() []keyHint {
	return slices.Concat([]keyHint{
		{"enter", "open", "open the run's result"},
		{"↑↓", "choose", "move in the list (also k, j, PgUp, PgDn, Home, End)"},
		{"esc", "experiments", "back to the picker"},
	}, everywhere)
}

func (s *savedRuns) press(key string) tea.Msg {
	switch {
	case key == "esc" || key == "r":
		return openPicker{}
	case key == "enter" && len(s.entries) > 0 && s.entries[s.chosen].Err == nil:
		return openRun{s.entries[s.chosen].Path}
	}
	s.chosen = within(s.chosen+rowsMoved(key), len(s.entries))
	return nil
}

func (s *savedRuns) view(size draw.Size) draw.Block {
	const detailRows = 4
	detail := s.detail(size.Width)
	listSize := draw.Size{Width: size.Width, Height: size.Height - 1 - max(len(detail), detailRows)}
	box := draw.Box{Title: "saved runs", Note: draw.Dim.Text("in " + s.dir), Focused: true}
	switch {
	case !s.listed:
		box.Body = draw.Block{draw.Dim.Text("Reading…")}
	case len(s.entries) == 0:
		box.Body = draw.Dim.Wrap("None yet. Every run is saved here, also one that you stop.", listSize.Inner().Width)
	default:
		box.Body, box.Footer = s.table(listSize.Inner().Height), draw.Dim.Textf("%d of %d", s.chosen+1, len(s.entries))
	}
	return draw.Stack(draw.Block{tabs("runs", size.Width)}, box.Draw(listSize), detail)
}

func (s *savedRuns) table(height int) draw.Block {
	row := func(started, experiment, setup, broker, ended draw.Line) draw.Line {
		return draw.Separate(draw.Space(1), started.Fit(15), experiment.Fit(10), setup.Fit(15), broker.Fit(23), ended)
	}
	rows := make(draw.Block, len(s.entries))
	for i, entry := range s.entries {
		run := entry.Run
		if entry.Err != nil {
			rows[i] = draw.Join(pointed(filepath.Base(entry.Path), i == s.chosen, true), draw.Bad.Text("  ✗ unreadable"))
			continue
		}
		rows[i] = row(pointed(run.Started.Local().Format("Jan 02 15:04"), i == s.chosen, true), draw.Plain.Text(run.Experiment),
			draw.Plain.Text(run.Setup), draw.Dim.Text(run.Broker.String()), endingTone(run.Ended).Text(string(run.Ended)))
	}
	dim := draw.Dim.Text
	heading := row(dim("  started"), dim("experiment"), dim("setup"), dim("broker"), dim("ended"))
	return draw.Stack(draw.Block{heading}, rows.Around(s.chosen, height-1))
}

func (s *savedRuns) detail(width int) draw.Block {
	switch {
	case s.err != nil:
		return problem(s.err.Error(), width)
	case len(s.entries) == 0:
		return nil
	case s.entries[s.chosen].Err != nil:
		return problem(s.entries[s.chosen].Err.Error(), width)
	}
	entry := s.entries[s.chosen]
	return draw.Stack(draw.Plain.WrapBold(report.Sentence(entry.Run), width-2), draw.Dim.Wrap(filepath.Base(entry.Path), width-2)).Indent(1)
}
