package tui

import (
	"fmt"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// savedRuns lists the runs folder, and the recordings from real brokers.
type savedRuns struct {
	dir     string
	setups  []brokers.Setup
	entries []runs.Entry // the user's own, then the recordings
	own     int
	chosen  int
	pinned  *probes.Outcome // nil unless two are to be compared
	err     error
}

// show points at the newest run if there are new ones, and otherwise stays where it was.
func (s *savedRuns) show(listed runsListed) {
	if len(listed.own) != s.own {
		s.chosen = 0
	}
	s.entries, s.own, s.err = slices.Concat(listed.own, listed.recorded), len(listed.own), listed.err
}

func (s *savedRuns) keys() []keyHint {
	open, pin := keyHint{"enter", "open", "open the run's result"}, keyHint{"v", "compare", "keep this run as A, to play it beside another"}
	if s.pinned != nil {
		open.brief, pin.brief = "play beside A", "let A go"
	}
	return slices.Concat([]keyHint{
		open, {"p", "play", "play the run, or step through it"}, pin,
		{"↑↓", "choose", "move in the list (also k, j, PgUp, PgDn, Home, End)"},
	}, tabKeys, everywhere)
}

func (s *savedRuns) press(key string) tea.Msg {
	var then func(probes.Outcome) tea.Msg
	switch pinned := s.pinned; {
	case pinned != nil && (key == "v" || key == "esc"):
		s.pinned = nil
		return nil
	case key == "v":
		then = func(o probes.Outcome) tea.Msg {
			s.pinned = &o
			return nil
		}
	case key == "enter" && pinned != nil:
		then = func(o probes.Outcome) tea.Msg {
			return compare{&comparison{sides: [2]side{{outcome: *pinned}, {outcome: o}}, back: listRuns{}}}
		}
	case key == "enter":
		then = func(o probes.Outcome) tea.Msg { return openResult{o, listRuns{}} }
	case key == "p":
		then = func(o probes.Outcome) tea.Msg { return playRun{o.Run, s} }
	}
	if then != nil && len(s.entries) > 0 && s.entries[s.chosen].Err == nil {
		return openRun{s.entries[s.chosen], then}
	}
	s.chosen, s.err = within(s.chosen+rowsMoved(key), len(s.entries)), nil
	return tabFor(key)
}

func (s *savedRuns) view(size draw.Size) draw.Block {
	detail := s.detail(size.Width)
	listSize := draw.Size{Width: size.Width, Height: size.Height - 1 - max(len(detail), detailRows)}
	box := draw.Box{Title: "saved runs", Focused: true, Body: draw.Block{draw.Dim.Text("Reading…")}}
	if len(s.entries) > 0 {
		box.Note = draw.Dim.Textf("%d recorded on real brokers, and %d of yours in %s", len(s.entries)-s.own, s.own, s.dir)
		box.Body, box.Footer = s.table(listSize.Inner()), draw.Dim.Textf("%d of %d", s.chosen+1, len(s.entries))
	}
	if s.pinned != nil {
		box.Note = draw.Warn.Bold(fmt.Sprintf("A is %s on %s. Now choose B.", s.pinned.Run.Experiment, s.pinned.Run.Setup))
	}
	return draw.Stack(draw.Block{tabs(runsTab, size.Width)}, box.Draw(listSize), detail)
}

func (s *savedRuns) table(room draw.Size) draw.Block {
	// Names are cut before a broker's label is.
	const narrowest, widest = 10, 23
	nameWidth := min(narrowest+max(room.Width-76, 0)/2, widest)
	row := func(started, experiment, setup, broker, ended draw.Line) draw.Line {
		return draw.Separate(draw.Space(1), started.Fit(14), experiment.Fit(nameWidth), setup.Fit(min(nameWidth+5, 20)), broker.Fit(25), ended)
	}
	rows := make(draw.Block, len(s.entries))
	for i, entry := range s.entries {
		run := entry.Run
		if entry.Err != nil {
			rows[i] = draw.Join(pointed(filepath.Base(entry.Path), i == s.chosen, true), draw.Bad.Text("  ✗ unreadable"))
			continue
		}
		started, ended := run.Started.Local().Format("Jan 02 15:04"), report.Ending(run.Ended, run.IsObserved())
		if i >= s.own {
			started = "recorded"
		}
		if run.Ended == runs.Budget && !run.IsObserved() {
			ended = string(run.Ended) // its longer name does not fit
		}
		rows[i] = row(pointed(started, i == s.chosen, true), draw.Plain.Text(run.Experiment),
			draw.Plain.Text(run.Setup), draw.Dim.Text(run.Broker.String()), endingTone(run.Ended).Text(ended))
	}
	dim := draw.Dim.Text
	heading := row(dim("  started"), dim("experiment"), dim("setup"), dim("broker"), dim("ended"))
	return draw.Stack(draw.Block{heading}, rows.Around(s.chosen, room.Height-1))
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
	return draw.Stack(
		draw.Block{draw.Dim.Text(" " + filepath.Base(entry.Path)), settingsOf(s.setups, entry.Run.Header).line(width)},
		draw.Plain.WrapBold(report.Sentence(entry.Run), width-2).Indent(1),
	)
}
