package results

import (
	"fmt"
	"path/filepath"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/runview"
	"ackscope/tui/internal/screen"
)

// minDetailRows is the room kept below the list, so that its height seldom changes with the selection.
const minDetailRows = 4

// View implements screen.Screen. It has the table of runs, and below it a summary of the selected one.
func (l *List) View(size draw.Size) draw.Block {
	tabBar := draw.Block{screen.TabBar(screen.RunsTab, size.Width)}
	detail := l.detail(size.Width)
	boxSize := draw.Size{Width: size.Width, Height: size.Height - len(tabBar) - max(len(detail), minDetailRows)}

	box := draw.Box{Title: "saved runs", Focused: true, Body: draw.Block{draw.Dim.Text("Reading…")}}
	if len(l.entries) > 0 {
		recordings := len(l.entries) - l.savedCount
		folder := l.env.Runner.Store.Dir
		box.Note = draw.Dim.Textf("%d recorded in the lab, and %d of yours in %s", recordings, l.savedCount, folder)
		box.Body = l.table(boxSize.Inner())
		box.Footer = draw.Dim.Textf("%d of %d", l.selected+1, len(l.entries))
	}
	if l.pinned != nil {
		pinned := l.pinned.Run
		box.Note = draw.Warn.Bold(fmt.Sprintf("A is %s on %s. Now choose B.", pinned.Experiment, pinned.Setup))
	}
	return draw.Stack(tabBar, box.Draw(boxSize), detail)
}

// table draws the headings, and the entries around the selected one.
func (l *List) table(room draw.Size) draw.Block {
	rows := make(draw.Block, len(l.entries))
	for i := range l.entries {
		rows[i] = l.row(i, room.Width)
	}
	headings := tableRow{
		started:    draw.Dim.Text("  started"),
		experiment: draw.Dim.Text("experiment"),
		setup:      draw.Dim.Text("setup"),
		broker:     draw.Dim.Text("broker"),
		ended:      draw.Dim.Text("ended"),
	}
	return draw.Stack(draw.Block{headings.draw(room.Width)}, rows.Around(l.selected, room.Height-1))
}

// row draws the entry at an index.
func (l *List) row(index, width int) draw.Line {
	entry := l.entries[index]
	selected := index == l.selected
	if entry.Err != nil {
		name := draw.ListItem(filepath.Base(entry.Path), selected, true)
		return draw.Join(name, draw.Bad.Text("  ✗ unreadable"))
	}

	run := entry.Run
	started := "recorded"
	if index < l.savedCount {
		started = run.Started.Local().Format("Jan 02 15:04")
	}
	ended := report.Ending(run.Ended, run.IsObserved())
	if run.Ended == runs.Budget && !run.IsObserved() {
		ended = "time up" // the usual words are too long for the column
	}
	return tableRow{
		started:    draw.ListItem(started, selected, true),
		experiment: draw.Plain.Text(run.Experiment),
		setup:      draw.Plain.Text(run.Setup),
		broker:     draw.Dim.Text(run.Broker.String()),
		ended:      runview.EndingTone(run.Ended).Text(ended),
	}.draw(width)
}

// tableRow holds the cells of one row of the table of runs.
type tableRow struct {
	started, experiment, setup, broker, ended draw.Line
}

// draw aligns the cells in columns. The broker's label is always whole, because it tells a stand-in from
// a real broker. The names of the experiment and the setup are cut, and share any spare width.
func (r tableRow) draw(width int) draw.Line {
	const (
		startedWidth = 14
		brokerWidth  = 25
		minWidth     = 76 // the table's width when the columns of names are at their narrowest
	)
	extra := max(width-minWidth, 0) / 2
	experimentWidth := min(10+extra, 23)
	setupWidth := min(15+extra, 20)
	return draw.Separate(draw.Space(1),
		r.started.Fit(startedWidth),
		r.experiment.Fit(experimentWidth),
		r.setup.Fit(setupWidth),
		r.broker.Fit(brokerWidth),
		r.ended,
	)
}

// detail draws the selected run's file name, its settings and its finding, or else an error.
func (l *List) detail(width int) draw.Block {
	if l.err != nil {
		return draw.Error(l.err.Error(), width)
	}
	if len(l.entries) == 0 {
		return nil
	}
	entry := l.entries[l.selected]
	if entry.Err != nil {
		return draw.Error(entry.Err.Error(), width)
	}
	fileName := draw.Dim.Text(" " + filepath.Base(entry.Path)).Cut(width)
	settings := runview.SettingsOf(l.env.Setups, entry.Run.Header).Line(width)
	finding := draw.Paragraph(draw.Plain.WrapBold, report.Sentence(entry.Run), width)
	return draw.Stack(draw.Block{fileName, settings}, finding)
}
