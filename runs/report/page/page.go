// Package page writes runs as one HTML page that needs nothing else: no script, no font and no network.
//
// Each run is a section with its sentence, a chart of what each consumer did over time (chart.go), a map
// of the messages' fates (message_map.go) and its figures. The Go code computes what to show and where,
// and the template page.html holds the markup and the style. Fields and methods here are exported for
// that template to read.
package page

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"

	"ackscope/runs"
	"ackscope/runs/cause"
	"ackscope/runs/report"
)

//go:embed page.html
var templateText string

// templateFuncs gives the template "text", through which it passes all text from a run file.
var templateFuncs = template.FuncMap{"text": report.Printable}

var pageTemplate = template.Must(template.New("page").Funcs(templateFuncs).Parse(templateText))

// The CSS classes of page.html that give a colour.
const (
	classGood = "good"
	classDim  = "dim"
	classWarn = "warn"
	classBad  = "bad"
)

// page is what the template is given.
type page struct {
	Title       string
	Sections    []section
	Differences *report.Differences // nil unless there are exactly two runs
}

// section shows one run.
type section struct {
	runs.Header
	Question  string            // the experiment's title
	Sentence  string            // the outcome
	Causes    [][]report.Figure // the lines of each
	Settings  string            // the knobs
	Error     string
	IsStandIn bool
	Figures   []report.Figure
	Lesson    *Lesson // nil unless a lesson has made the run
	Storage   *frame  // at the end; nil unless the run can be drawn as its storage
	Steps     []frame // of a sandbox
	Map       messageMap
	Chart     chart
}

// Write writes a page with a section for each run and, for exactly two runs, what differs between them.
// The runs must have their events. The layout gives the experiments' titles.
func Write(w io.Writer, all []runs.Run, layout report.Layout) error {
	return WriteHandout(w, all, layout, nil)
}

// Lesson is the text that goes with a run which a lesson has made.
type Lesson struct {
	Title, Picture, Question string
	// Answer is the one that the run has shown, and Explanation says why. Either may be empty.
	Answer, Explanation string
}

// WriteHandout is Write, with the lessons of some runs, by their ids.
func WriteHandout(w io.Writer, all []runs.Run, layout report.Layout, lessons map[string]Lesson) error {
	content := page{Title: report.Count(len(all), "run")}
	previousTitle := ""
	for _, run := range all {
		section := newSection(run, layout)
		if lesson, isOfLesson := lessons[run.ID]; isOfLesson {
			if lesson.Title == previousTitle {
				lesson.Picture = "" // the question before has given it
			}
			previousTitle = lesson.Title
			section.Lesson = &lesson
		}
		content.Sections = append(content.Sections, section)
	}
	switch len(all) {
	case 1:
		content.Title = all[0].Experiment + " on " + all[0].Setup
	case 2:
		differences := report.Diff(layout.WithDefaults(all[0]), layout.WithDefaults(all[1]))
		content.Differences = &differences
	}
	return pageTemplate.Execute(w, content)
}

// newSection computes all that is shown of one run.
func newSection(run runs.Run, layout report.Layout) section {
	cause.Fill(&run)
	var causes [][]report.Figure
	for _, found := range run.Result.Causes {
		causes = append(causes, report.Explain(found))
	}
	events := run.EventList()
	tally := firstPass(events).Fold()
	return section{
		Causes:    causes,
		Storage:   finalFrame(run, tally),
		Steps:     stepFrames(run),
		Header:    run.Header,
		Question:  cmp.Or(run.Title, layout.Titles[run.Experiment]),
		Sentence:  report.Sentence(run),
		Settings:  report.Knobs(run.Knobs),
		Error:     run.Error,
		IsStandIn: run.Broker.Source == runs.StandIn,
		Figures:   report.Figures(run),
		Map:       newMessageMap(tally),
		Chart:     newChart(events),
	}
}

// firstPass returns the events before any rewind, which are those that the result describes.
func firstPass(events runs.EventList) runs.EventList {
	secondPass := events.Index(runs.KindPass)
	if secondPass < 0 {
		return events
	}
	return events.Part(0, secondPass)
}
