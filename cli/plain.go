package cli

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

// followInterval is how often new events are printed.
const followInterval = 100 * time.Millisecond

// follow prints a run's events as they happen.
func follow(w io.Writer, live *probes.Live) error {
	if err := printHeader(w, live.Header); err != nil {
		return err
	}
	tick := time.NewTicker(followInterval)
	defer tick.Stop()
	printed := 0
	for done := false; !done; {
		select {
		case <-tick.C:
		case <-live.Done():
			done = true
		}
		events := runs.EventsOf(live)
		if err := printEvents(w, events.Part(printed, events.Len())); err != nil {
			return err
		}
		printed = events.Len()
	}
	return printBlank(w)
}

func printEvents(w io.Writer, events runs.EventList) error {
	out := bufio.NewWriter(w)
	for _, e := range events.All() {
		who, what := report.Describe(e)
		// A check's judgement is left out, since the result begins with it.
		if what != "" && e.Kind != runs.KindJudgement {
			printLine(out, "%8.3f  %-6s  %s", e.At().Seconds(), who, what)
		}
	}
	return out.Flush()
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
	printCauses(out, "  ", run.Result.Causes)
	if len(run.Result.Causes) > 0 {
		fmt.Fprintln(out)
	}
	figures := append([]report.Figure{{Label: "ran on", Value: run.Broker.String()}}, report.Figures(run)...)
	for _, figure := range figures {
		printHanging(out, fmt.Sprintf("  %-13s ", figure.Label), figure.Value)
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func printCauses(w io.Writer, indent string, causes []runs.Cause) {
	for _, cause := range causes {
		for _, line := range report.Explain(cause) {
			printHanging(w, fmt.Sprintf("%s%-5s ", indent, line.Label), line.Value)
		}
	}
}
