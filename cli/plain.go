package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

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
	out := bufio.NewWriter(w)
	tick := time.NewTicker(followInterval)
	defer tick.Stop()
	for printed, done := 0, false; !done; {
		select {
		case <-tick.C:
		case <-live.Done():
			done = true
		}
		for _, e := range live.Since(printed) {
			printed++
			if who, what := describe(e); what != "" {
				printLines(out, fmt.Sprintf("%8.3f  %-6s  %s", e.At().Seconds(), who, report.Printable(what)))
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w)
	return err
}

// describe puts an event into words, or returns none for one that a person need not see.
func describe(e runs.Event) (who, what string) {
	const broker = "broker"
	switch e.Kind {
	case runs.KindStep, runs.KindPass, runs.KindFix:
		return "run", e.Text
	case runs.KindAssign:
		if len(e.Partitions) == 0 {
			return e.Consumer, "holds no partition"
		}
		return e.Consumer, "holds partition " + strings.Trim(fmt.Sprint(e.Partitions), "[]")
	case runs.KindDeliver:
		return e.Consumer, fmt.Sprintf("#%d deliver%s", e.Message.N, deliveryDetails(e))
	case runs.KindAck, runs.KindFail:
		return e.Consumer, fmt.Sprintf("#%d %s", e.Message.N, e.Verb)
	case runs.KindRepeat:
		return e.Consumer, fmt.Sprintf("#%d deliver, %s x%d%s", e.Message.N, e.Verb, e.Count, deliveryDetails(e))
	case runs.KindJoin:
		if e.Name != "" {
			return e.Consumer, "joins as " + e.Name
		}
	case runs.KindPause:
		return e.Consumer, "ALERT: " + e.Text
	case runs.KindUnconfirmed, runs.KindResume, runs.KindLeave:
		return e.Consumer, e.Text
	case runs.KindBatch:
		return broker, fmt.Sprintf("partition %d stores a batch of %d at offset %d", e.Partition, e.Count, e.Offset.N)
	case runs.KindPosition:
		if e.Name != "" {
			return broker, fmt.Sprintf("%s %d, for reader %s", e.Name, e.Offset.N, e.Reader)
		}
		return broker, fmt.Sprintf("reader %s is at offset %d of partition %d", e.Reader, e.Offset.N, e.Partition)
	case runs.KindGauge:
		if e.Reader != "" {
			return broker, fmt.Sprintf("%s %d, for reader %s", e.Name, e.Value.N, e.Reader)
		}
		return broker, fmt.Sprintf("%s %d", e.Name, e.Value.N)
	case runs.KindVerdict, runs.KindRemoved:
		return broker, fmt.Sprintf("#%d %s: %s", e.Message.N, e.Fate, e.Text)
	case runs.KindRefused:
		if e.Name == runs.RefusedReader {
			return broker, fmt.Sprintf("reader %s refused: %s", e.Reader, e.Text)
		}
		return broker, "rewind refused: " + e.Text
	case runs.KindNotice, runs.KindAudit:
		return broker, e.Text
	}
	return "", ""
}

func deliveryDetails(e runs.Event) string {
	var details []string
	if e.Attempt > 1 {
		details = append(details, fmt.Sprint("attempt ", e.Attempt))
		if len(e.Counters) > 0 {
			details = append(details, report.Counters(e.Counters))
		}
	}
	if e.Kind == runs.KindDeliver && e.Count > 1 {
		details = append(details, fmt.Sprintf("first of %d fetched", e.Count))
	}
	if len(details) == 0 {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

func printHeader(w io.Writer, header runs.Header) error {
	out := bufio.NewWriter(w)
	printLines(out, fmt.Sprintf("%s on %s, %s\n%s\n", header.Experiment, header.Setup, header.Broker, report.Knobs(header.Knobs)))
	return out.Flush()
}

func printResult(w io.Writer, run runs.Run) error {
	out := bufio.NewWriter(w)
	printLines(out, report.Sentence(run))
	for _, figure := range append([]report.Figure{{Label: "ran on", Value: run.Broker.String()}}, report.Figures(run)...) {
		printLines(out, fmt.Sprintf("  %-13s %s", figure.Label, figure.Value))
	}
	fmt.Fprintln(out)
	return out.Flush()
}
