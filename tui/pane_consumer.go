package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// timedWidth is the narrowest pane whose lines have room for their time.
const timedWidth = 32

// consumerPane shows the latest of a consumer's lines, or those that lie back lines earlier.
func consumerPane(tally *runs.Tally, c *runs.Consumer, lines []runs.Line, now time.Duration, room draw.Size, back int) draw.Box {
	box := draw.Box{Title: strings.TrimSpace(c.Name + " " + c.Team), Note: consumerNote(c), Footer: consumerState(tally, c, now)}
	if c.Deliveries == 0 && tally.Plan.Observed {
		for line := range strings.SplitSeq(cmp.Or(c.Status, "no message yet"), "; ") {
			box.Body = append(box.Body, draw.Plain.Wrap(line, room.Width)...)
		}
		return box
	}
	if c.Deliveries == 0 {
		box.Body = idleReason(tally, c, room.Width)
		return box
	}
	if len(lines) == 0 && len(c.Lines) > 0 {
		box.Body = draw.Dim.Wrap("no recent line passes the filter", room.Width)
	}
	end := len(lines) - back
	for _, line := range lines[max(end-room.Height, 0):end] {
		box.Body = append(box.Body, deliveryLine(tally, line, room.Width))
	}
	if back > 0 {
		box.Footer = draw.Warn.Textf("%s below", report.Number(back))
	}
	return box
}

// idleAfter is the rest from which a consumer counts as idle, and not as between two messages.
const idleAfter = 300 * time.Millisecond

// isStarved reports whether a consumer has nothing to do although its reader has a backlog.
func isStarved(tally *runs.Tally, c *runs.Consumer, now time.Duration) bool {
	reader := tally.Pass().Reader(c.Reader)
	return reader != nil && tally.Ended == "" && c.Attached && !c.Hung && !c.Holding.Set && now-c.Since > idleAfter && tally.Waiting(reader) > 0 &&
		slices.ContainsFunc(reader.Members(), func(other *runs.Consumer) bool { return other.Holding.Set })
}

// consumerState says why a consumer is not getting on, if it is not.
func consumerState(tally *runs.Tally, c *runs.Consumer, now time.Duration) draw.Line {
	switch {
	case c.Left == runs.LeftAway || c.Left == runs.LeftGone:
		return draw.Warn.Bold(c.Left)
	case c.Left != "":
		return draw.Bad.Bold(c.Left)
	case c.Hung:
		return draw.Bad.Bold("hanging")
	case len(c.Paused) > 0:
		return draw.Bad.Bold(partitionNames(c.Paused) + " paused")
	case c.Holding.Set && tally.Ended == "" && now-c.Since > 2*idleAfter:
		return draw.Accent.Textf("on #%d for %s", c.Holding.N, report.Seconds(now-c.Since))
	case c.Deliveries > 0 && isStarved(tally, c, now):
		return draw.Warn.Bold("idle for " + report.Seconds(now-c.Since))
	}
	return nil
}

func consumerNote(c *runs.Consumer) draw.Line {
	var parts []draw.Line
	if len(c.Partitions) > 0 {
		parts = append(parts, draw.Dim.Text(partitionNames(c.Partitions)))
	}
	for _, answer := range c.Answers {
		tone := draw.Good
		if answer.Failed {
			tone = draw.Bad
		}
		parts = append(parts, tone.Textf("%s %s", report.Number(answer.Count), answer.Verb))
	}
	return draw.Separate(dot, parts...)
}

func partitionNames(partitions []int) string {
	const listed = 3
	if len(partitions) > listed {
		return report.Count(len(partitions), "partition")
	}
	names := make([]string, len(partitions))
	for i, partition := range partitions {
		names[i] = fmt.Sprint("p", partition)
	}
	return strings.Join(names, " ")
}

func deliveryLine(tally *runs.Tally, line runs.Line, width int) draw.Line {
	if line.Note != "" {
		return draw.FirstThatFits(width, draw.Accent.Textf("── %s ──", line.Note), draw.Accent.Text(line.Note))
	}
	digits := len(fmt.Sprint(tally.Plan.FirstMessage + tally.Plan.Messages - 1))
	subject := draw.Plain.Textf("#%-*d ", digits, line.Message)
	answer := draw.Good.Text(line.Verb)
	switch {
	case line.Failed:
		subject, answer = draw.Bad.Bold(fmt.Sprintf("#%-*d ", digits, line.Message)), draw.Bad.Bold(line.Verb)
	case line.Verb == "":
		answer = draw.Accent.Text("…")
	}
	if stored := tally.Placement(line.Message); stored.Tombstone {
		subject = draw.Join(subject, draw.Warn.Text("delete "+stored.Key+" "))
	} else if tally.Plan.Tables || tally.Plan.Keys > tally.Plan.Partitions {
		subject = draw.Join(subject, draw.Accent.Text(stored.Key+" "))
	}
	if line.Overdue {
		answer = draw.Join(draw.Warn.Bold("timed out "), answer)
	}
	if line.Count > 1 {
		answer = draw.Join(answer, draw.Bad.Bold(" ×"+report.Number(line.Count)))
	}
	if width >= timedWidth {
		subject = draw.Join(draw.Dim.Textf("%6.2f  ", (line.At-tally.Began).Seconds()), subject)
	}

	var detail string
	switch {
	case line.Attempt > 1 && line.Count == 1:
		detail = "  attempt " + report.Number(line.Attempt)
	case line.Fetched > 1 && line.Attempt == 1:
		detail = "  fetched " + report.Number(line.Fetched)
	}
	counters := ""
	if line.Attempt > 1 && len(line.Counters) > 0 {
		counters = "  " + report.Counters(line.Counters)
	}
	whole := draw.Join(subject, draw.Dim.Text("deliver → "), answer)
	return draw.FirstThatFits(width,
		draw.Join(whole, draw.Dim.Text(detail+counters)),
		draw.Join(whole, draw.Dim.Text(detail)),
		whole,
		draw.Join(subject, answer),
	)
}

// idleReason says why a consumer has had nothing, as far as the events show it.
func idleReason(tally *runs.Tally, c *runs.Consumer, width int) draw.Block {
	idle := func(format string, args ...any) draw.Block {
		return draw.Warn.Wrap("idle: "+fmt.Sprintf(format, args...), width)
	}
	if !tally.Begun {
		return draw.Block{draw.Dim.Text("attaching…")}
	}
	reader := tally.Pass().Reader(c.Reader)
	switch {
	case reader == nil:
		return nil
	case c.Assigned && len(c.Partitions) == 0:
		return idle("%s for %d members, and none is left for it", report.Count(tally.Plan.Partitions, "partition"), len(reader.Members()))
	case tally.Fate(reader, tally.Plan.FirstMessage) == runs.Missed:
		return idle("it was not listening, and nothing is stored")
	}
	othersWork := false
	for _, other := range reader.Members() {
		othersWork = othersWork || other.Deliveries > 0
		shared := slices.IndexFunc(c.Partitions, func(p int) bool { return slices.Contains(other.Partitions, p) })
		if shared < 0 || other.LargestFetch < 2 {
			continue
		}
		partition := c.Partitions[shared]
		if slices.Contains(tally.Batches, runs.Batch{Partition: partition, Count: other.LargestFetch}) {
			return idle("shares p%d with %s, which took its whole batch of %d", partition, other.Name, other.LargestFetch)
		}
		return idle("shares p%d with %s, which fetched %d at once", partition, other.Name, other.LargestFetch)
	}
	if othersWork {
		return idle("the broker gave every message so far to the others")
	}
	return draw.Block{draw.Dim.Text("no message yet")}
}
