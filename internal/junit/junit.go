// Package junit writes runs as the XML report that CI servers read, with a test case for each.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

// Report collects the cases of one command. Its zero value is empty.
type Report struct{ cases []testCase }

type testSuite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Seconds string   `xml:"time,attr,omitempty"`
	Failure *problem `xml:"failure"`
	// Error is for a run that cannot tell. It is never a skipped case, which a CI server would show as green.
	Error  *problem `xml:"error"`
	Output string   `xml:"system-out,omitempty"`
}

type problem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// Add adds a run. variant tells it from others of its experiment and setup, and may be empty.
func (r *Report) Add(run runs.Run, variant string) {
	name := strings.TrimSpace(fmt.Sprintf("%s on %s %s", run.Experiment, run.Setup, variant))
	added := testCase{
		Class:   "ackscope." + run.Kind,
		Name:    r.unique(report.Printable(name)),
		Seconds: fmt.Sprintf("%.3f", run.Elapsed().Seconds()),
		Output:  describe(run),
	}
	found := func(kind, message string) *problem {
		return &problem{Type: kind, Message: report.Printable(message), Details: added.Output}
	}
	switch check := run.Result.Check; {
	case run.Ended == runs.Errored:
		added.Error = found("error", run.Error)
	case run.Ended == runs.Cancelled:
		added.Error = found("stopped", "the run was stopped before its end")
	case check != nil && check.Verdict == runs.Failed:
		added.Failure = found(check.Finding, check.Reason)
	case check != nil && check.Verdict != runs.Passed:
		added.Error = found(check.Finding, check.Reason)
	}
	for _, expectation := range run.Unmet() {
		if expectation.Undecided != "" && added.Error == nil {
			added.Error = found("undecided", report.Unmet(expectation))
		} else if added.Failure == nil {
			added.Failure = found("unmet", report.Unmet(expectation))
		}
	}
	if added.Error != nil {
		added.Failure = nil
	}
	r.cases = append(r.cases, added)
}

// AddError adds a case for something that went wrong outside any run.
func (r *Report) AddError(command, text string) {
	failed := &problem{Type: "error", Message: report.Printable(text)}
	r.cases = append(r.cases, testCase{Class: "ackscope." + command, Name: r.unique(command), Error: failed})
}

// unique numbers the repeats of a name, which some servers would show as one case.
func (r *Report) unique(name string) string {
	count := 1
	for _, earlier := range r.cases {
		if earlier.Name == name || strings.HasPrefix(earlier.Name, name+" #") {
			count++
		}
	}
	if count == 1 {
		return name
	}
	return fmt.Sprintf("%s #%d", name, count)
}

// describe gives a result as the plain output does, with the broker's label.
func describe(run runs.Run) string {
	lines := []string{report.Sentence(run)}
	var figures []report.Figure
	for _, cause := range run.Result.Causes {
		figures = append(figures, report.Explain(cause)...)
	}
	figures = append(figures, report.Figure{Label: "ran on", Value: run.Broker.String()})
	for _, figure := range append(figures, report.Figures(run)...) {
		lines = append(lines, figure.Label+": "+figure.Value)
	}
	for i, line := range lines {
		lines[i] = report.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Write writes the report, as one suite with that name.
func (r *Report) Write(w io.Writer, name string) error {
	suite := testSuite{Name: name, Tests: len(r.cases), Cases: r.cases}
	for _, c := range r.cases {
		if c.Failure != nil {
			suite.Failures++
		}
		if c.Error != nil {
			suite.Errors++
		}
	}
	document := struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   testSuite
	}{Suite: suite}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
