package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// countedMessages is how many of the latest failing messages show their counters.
const countedMessages = 4

// brokerSide lists what was read from the broker: its figures, its view of the
// failing messages, and its latest remarks first.
func brokerSide(tally *runs.Tally, width int) (block draw.Block) {
	add := func(tone draw.Tone, name, value string) {
		block = append(block, draw.Spread(draw.Dim.Text(name), tone.Text(value), width))
	}
	pass := tally.Pass()
	// A figure of the whole log comes before those of each reader, which could push it out of sight.
	for _, gauge := range slices.SortedStableFunc(slices.Values(pass.Gauges), func(a, b runs.Gauge) int {
		return cmp.Compare(min(len(a.Reader), 1), min(len(b.Reader), 1))
	}) {
		add(draw.Plain, pass.Label(gauge), report.Number(gauge.Value))
	}
	if len(tally.Batches) > 0 {
		add(draw.Plain, "producer batches", batchSizes(tally.Batches))
	}
	for _, reader := range pass.Readers {
		prefix := ""
		if len(pass.Readers) > 1 {
			prefix = reader.Name + " "
		}
		for _, partition := range slices.Sorted(maps.Keys(reader.Positions)) {
			name := cmp.Or(reader.PositionName, "stored start offset")
			if reader.Rules.Offsets {
				name = "offset"
			}
			if tally.Plan.Partitions > 1 {
				name = fmt.Sprintf("p%d %s", partition, name)
			}
			add(draw.Plain, prefix+name, report.Number(reader.Positions[partition]))
		}
		if reader.Rules.Offsets || len(reader.Troubled) == 0 {
			continue
		}
		limit := "none"
		if reader.Rules.Limit.Set {
			limit = report.Number(reader.Rules.Limit.N)
		}
		if reader.Rules.Limit.Set || !tally.Plan.Open {
			add(draw.Plain, prefix+"delivery limit", limit)
		}
		for _, message := range reader.Troubled[max(len(reader.Troubled)-countedMessages, 0):] {
			counters := reader.Counters(message)
			for _, name := range slices.Sorted(maps.Keys(counters)) {
				add(draw.Warn, fmt.Sprintf("%s#%d %s", prefix, message, name), report.Number(counters[name]))
			}
		}
	}
	if tally.Terms != "" {
		block = append(block, draw.Plain.Wrap(tally.Terms, width)...)
	}
	for _, notice := range slices.Backward(tally.Notices) {
		block = append(block, draw.Warn.Wrap(notice, width-2).Labelled(draw.Warn.Text("! "))...)
	}
	return block
}

func batchSizes(batches []runs.Batch) string {
	size := batches[0].Count
	if slices.ContainsFunc(batches, func(b runs.Batch) bool { return b.Count != size }) {
		return report.Number(len(batches))
	}
	return report.Number(len(batches)) + " × " + report.Number(size)
}
