// Package page writes runs as one HTML page that needs nothing else: no script, no font and no network.
package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
)

//go:embed page.html
var source string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"text": report.Printable}).Parse(source))

type page struct {
	Title       string
	Sections    []section
	Differences *report.Differences // of exactly two runs
}

type section struct {
	runs.Header
	Question, Sentence, Settings, Error string
	IsStandIn                           bool
	Figures                             []report.Figure
	Map                                 messageMap
	Chart                               chart
}

// Write makes a section of each run. The layout gives the experiments' titles.
func Write(w io.Writer, all []runs.Run, layout report.Layout) error {
	var p page
	for _, run := range all {
		tally := runs.Fold(firstPass(run.Events))
		p.Sections = append(p.Sections, section{
			Header: run.Header, Question: cmp.Or(run.Title, layout.Titles[run.Experiment]), Sentence: report.Sentence(run),
			Settings: report.Knobs(run.Knobs), Error: run.Error, IsStandIn: run.Broker.Source == runs.StandIn,
			Figures: report.Figures(run), Map: newMap(tally), Chart: newChart(run.Events),
		})
	}
	if p.Title = report.Count(len(all), "run"); len(all) == 1 {
		p.Title = all[0].Experiment + " on " + all[0].Setup
	}
	if len(all) == 2 {
		p.Differences = new(report.Diff(all[0], all[1]))
	}
	return pageTemplate.Execute(w, p)
}

// firstPass gives the events that the result describes.
func firstPass(events []runs.Event) []runs.Event {
	if i := slices.IndexFunc(events, func(e runs.Event) bool { return e.Kind == runs.KindPass }); i >= 0 {
		return events[:i]
	}
	return events
}

// mostCells keeps the page of a large run small.
const mostCells = 1200

type messageMap struct {
	Rows    []mapRow
	Legend  []legendEntry
	PerCell int
}

type mapRow struct {
	Label string
	Cells []cell
}

type cell struct {
	Glyph, Number, Class, Hint string
}

type legendEntry struct {
	cell
	Fate runs.Fate
}

func classOf(fate runs.Fate) string {
	switch {
	case fate == runs.Handled:
		return "good"
	case runs.CompareFates(fate, runs.Pending) <= 0:
		return "dim"
	case runs.CompareFates(fate, runs.Blocked) <= 0:
		return "warn"
	}
	return "bad"
}

// newMap has a row for each reader and partition. A cell for several messages shows the worst fate among them.
func newMap(tally *runs.Tally) (m messageMap) {
	readers, byPartition := tally.Pass().Readers, map[int][]int{}
	for i := range tally.Plan.Messages {
		if message := tally.Plan.FirstMessage + i; tally.Placement(message).Stored {
			byPartition[tally.Placement(message).Partition] = append(byPartition[tally.Placement(message).Partition], message)
		}
	}
	m.PerCell = max((tally.Published*len(readers)+mostCells-1)/mostCells, 1)
	met := map[runs.Fate]bool{}
	for _, reader := range readers {
		for _, partition := range slices.Sorted(maps.Keys(byPartition)) {
			row := mapRow{Label: rowLabel(reader.Name, len(readers), partition, len(byPartition))}
			for messages := range slices.Chunk(byPartition[partition], m.PerCell) {
				worst := slices.MaxFunc(messages, func(a, b int) int { return runs.CompareFates(tally.Fate(reader, a), tally.Fate(reader, b)) })
				fate := tally.Fate(reader, worst)
				met[fate] = true
				row.Cells = append(row.Cells, cell{report.MarkOf(fate).Glyph, fmt.Sprint(worst), classOf(fate),
					fmt.Sprintf("#%d: %s, %s", worst, fate, report.Count(reader.Progress(worst).Attempts, "attempt"))})
			}
			m.Rows = append(m.Rows, row)
		}
	}
	for _, fate := range slices.SortedFunc(maps.Keys(met), runs.CompareFates) {
		mark := report.MarkOf(fate)
		m.Legend = append(m.Legend, legendEntry{cell{Glyph: mark.Glyph, Class: classOf(fate), Hint: mark.Meaning}, fate})
	}
	return m
}

func rowLabel(reader string, readers, partition, partitions int) (label string) {
	if readers > 1 {
		label = reader + " "
	}
	if partitions > 1 {
		label += fmt.Sprint("p", partition)
	}
	return label
}
