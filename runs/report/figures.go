package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// listedItems is where a list of figures is cut. The run file has all of it.
const listedItems = 16

// ConsumersLabel labels the figure that lists each consumer's handles.
const ConsumersLabel = "consumers"

// Figure is one labelled line of a result.
type Figure struct {
	Label, Value string
}

// Figures lists what a run found, and the evidence for it.
func Figures(run runs.Run) []Figure {
	r := run.Result
	var figures []Figure
	add := func(label, value string) {
		if value != "" {
			figures = append(figures, Figure{label, value})
		}
	}
	add("ended", Ending(run.Ended))
	add("fates", fates(r.Fates))
	if r.Handles > 0 {
		add("handles", fmt.Sprintf("%s, with %s from the first to the last", Number(r.Handles), time.Duration(r.SpanMillis)*time.Millisecond))
		add("order", order(r))
	}
	if len(r.PerConsumer) > 1 {
		add(ConsumersLabel, cut(mapped(r.PerConsumer, Number)))
	}
	if r.RereadBeforeReset.Set {
		add("read again", replay(r))
	}
	if r.ResetRefused != "" {
		add("rewind", "refused with "+r.ResetRefused)
	}
	add("broker", Counters(r.Gauges))
	if f := r.Failing; f != nil {
		add(fmt.Sprintf("message #%d", f.Message), fmt.Sprintf("%s, %s", f.Fate, Count(f.Attempts, "attempt")))
		add("evidence", f.Evidence)
	} else {
		add("evidence", r.Evidence)
	}
	return figures
}

// Ending says in a word or two why a run is over.
func Ending(ended runs.Ending) string {
	switch ended {
	case runs.Budget:
		return "out of budget"
	case runs.Cancelled:
		return "stopped"
	}
	return string(ended)
}

// Counters writes a broker's figures in the order of their names.
func Counters(counters runs.Counters) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(counters)), func(name string) string {
		return name + " " + Number(counters[name])
	}), ", ")
}

func fates(counts map[runs.Fate]int) string {
	return strings.Join(mapped(slices.SortedFunc(maps.Keys(counts), runs.CompareFates), func(fate runs.Fate) string {
		return Number(counts[fate]) + " " + string(fate)
	}), ", ")
}

func replay(r runs.Result) string {
	text := Number(r.RereadBeforeReset.N) + " by the same reader"
	if r.Replayed.Set {
		text += ", " + Number(r.Replayed.N) + " after a rewind"
	}
	return text
}

func order(r runs.Result) string {
	switch {
	case !r.InOrder:
		return "broken: " + ranges(r.Order)
	case interleaved(r):
		return "kept, for each reader and key"
	}
	return "kept: " + ranges(r.Order)
}

// interleaved is true where the order was kept, but several readers or keys make it look as if it was not.
func interleaved(r runs.Result) bool {
	return r.InOrder && (r.Readers > 1 || !slices.IsSorted(r.Order))
}

// ranges writes messages with consecutive ones joined: 1 2 4-10 3.
func ranges(messages []int) string {
	var items []string
	for rest := messages; len(rest) > 0 && len(items) <= listedItems; {
		length := 1
		for length < len(rest) && rest[length] == rest[0]+length {
			length++
		}
		if length < 3 {
			items, rest = append(items, fmt.Sprint(rest[0])), rest[1:]
			continue
		}
		items, rest = append(items, fmt.Sprintf("%d-%d", rest[0], rest[length-1])), rest[length:]
	}
	return cut(items)
}

func cut(items []string) string {
	if len(items) > listedItems {
		items = append(items[:listedItems:listedItems], "...")
	}
	return strings.Join(items, " ")
}

func mapped[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
