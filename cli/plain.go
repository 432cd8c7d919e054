package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

const followInterval = 100 * time.Millisecond

// follow prints a run's events as they happen.
func follow(w io.Writer, live *probes.Live) error {
	if err := printHeader(w, live.Header); err != nil {
		return err
	}
	tick := time.NewTicker(followInterval)
	defer tick.Stop()
	for printed, done := 0, false; !done; {
		select {
		case <-tick.C:
		case <-live.Done():
			done = true
		}
		events := live.Since(printed)
		if err := printEvents(w, events); err != nil {
			return err
		}
		printed += len(events)
	}
	return printBlank(w)
}

func printEvents(w io.Writer, events []runs.Event) error {
	out := bufio.NewWriter(w)
	for _, e := range events {
		if who, what := report.Describe(e); what != "" && e.Kind != runs.KindJudgement { // that leads the result
			printLine(out, "%8.3f  %-6s  %s", e.At().Seconds(), who, what)
		}
	}
	return out.Flush()
}

func printBlank(w io.Writer) error {
	_, err := fmt.Fprintln(w)
	return err
}

func printHeader(w io.Writer, header runs.Header) error {
	out := bufio.NewWriter(w)
	printLine(out, "%s on %s, %s", header.Experiment, header.Setup, header.Broker)
	printLine(out, "%s", report.Knobs(header.Knobs))
	printLine(out, "")
	return out.Flush()
}

func printResult(w io.Writer, run runs.Run) error {
	out := bufio.NewWriter(w)
	printHanging(out, "", report.Sentence(run))
	for _, figure := range append([]report.Figure{{Label: "ran on", Value: run.Broker.String()}}, report.Figures(run)...) {
		printHanging(out, fmt.Sprintf("  %-13s ", figure.Label), figure.Value)
	}
	fmt.Fprintln(out)
	return out.Flush()
}

// printHanging sets text to the right of its label. In a pipe it stays one line.
func printHanging(w io.Writer, label, text string) {
	const narrowest = 20
	lines := []string{text}
	if width, _, err := term.GetSize(os.Stdout.Fd()); err == nil && width-len(label) >= narrowest {
		lines = breakAtSpaces(text, width-len(label))
	}
	for _, line := range lines {
		printLine(w, "%s%s", label, line)
		label = strings.Repeat(" ", len(label))
	}
}

// breakAtSpaces keeps a flag or a name whole, to be copied. ansi.Wrap breaks at every hyphen.
func breakAtSpaces(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
