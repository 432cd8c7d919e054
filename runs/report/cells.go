package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/runs"
)

// figure makes a cell that gives a number, or its range where the runs differ.
func figure(of func(runs.Result) runs.OptInt) func(group) string {
	return func(g group) string {
		var values []int
		for _, run := range g {
			if value := of(run.Result); value.Set {
				values = append(values, value.N)
			}
		}
		return span(values, strconv.Itoa)
	}
}

func span(values []int, write func(int) string) string {
	if len(values) == 0 {
		return ""
	}
	least, most := write(slices.Min(values)), write(slices.Max(values))
	if least == most {
		return least
	}
	return least + " to " + most
}

var attempts = figure(func(r runs.Result) runs.OptInt {
	if r.Failing == nil {
		return runs.OptInt{}
	}
	return runs.Int(r.Failing.Attempts)
})

// variants lists what the runs gave, the most frequent first, with counts where they differ.
func (g group) variants(of func(runs.Run) string) string {
	const listed = 3
	alike := split(g, of)
	if len(alike) == 1 {
		return of(g[0])
	}
	slices.SortStableFunc(alike, func(a, b group) int { return len(b) - len(a) })
	texts := mapped(alike[:min(len(alike), listed)], func(same group) string { return fmt.Sprintf("%s (%d)", of(same[0]), len(same)) })
	if len(alike) > listed {
		texts = append(texts, "...")
	}
	return strings.Join(texts, "; ")
}

func (g group) fate() string {
	return g.variants(func(run runs.Run) string {
		if run.Result.Failing == nil {
			return ""
		}
		return string(run.Result.Failing.Fate)
	})
}

func (g group) spread() string {
	return g.variants(func(run runs.Run) string {
		// Which of equal consumers is the busy one is chance. Which reader got what is not.
		handles := slices.Clone(run.Result.PerConsumer)
		if run.Result.Readers <= 1 && run.Knobs["consumers"] != "1" {
			slices.Sort(handles)
		}
		return cut(mapped(handles, strconv.Itoa))
	})
}

// lapse makes a cell that gives a time, or its range.
func lapse(millisOf func(runs.Result) int64) func(group) string {
	return func(g group) string {
		var millis []int
		for _, run := range g {
			millis = append(millis, int(millisOf(run.Result)))
		}
		return span(millis, func(ms int) string { return Seconds(time.Duration(ms) * time.Millisecond) })
	}
}

func (g group) inOrder() string {
	kept, decided := g.countInOrder()
	if decided == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", kept, decided)
}

// countInOrder leaves out a run whose failing message was never handled: it was neither early nor late.
func (g group) countInOrder() (kept, decided int) {
	for _, run := range g {
		if f := run.Result.Failing; f != nil && f.Fate == runs.Handled {
			if decided++; run.Result.InOrder {
				kept++
			}
		}
	}
	return kept, decided
}

func (g group) order() string {
	return g.variants(func(run runs.Run) string {
		if interleaved(run.Result) {
			return "kept for each reader and key"
		}
		return Ranges(run.Result.Order)
	})
}

// each makes a cell of what each run's result gives.
func each(text func(runs.Result) string) func(group) string {
	return func(g group) string { return g.variants(func(run runs.Run) string { return text(run.Result) }) }
}

func failingSpan(r runs.Result) int64 {
	if r.Failing == nil {
		return 0
	}
	return r.Failing.SpanMillis
}

func blocked(r runs.Result) runs.OptInt { return runs.Int(r.Fates[runs.Blocked]) }

func stored(r runs.Result) runs.OptInt {
	count, read := r.Gauges["stored"]
	return runs.OptInt{N: count, Set: read}
}

func otherLosses(r runs.Result) string {
	var losses []string
	for _, fate := range runs.Fates() {
		if messages := besidesTheFailing(r, fate); len(messages) > 0 {
			losses = append(losses, fmt.Sprintf("%s: %s", fate, Ranges(messages)))
		}
	}
	return strings.Join(losses, ", ")
}

func firstHandover(r runs.Result) string {
	if len(r.Handovers) == 0 {
		return ""
	}
	h := r.Handovers[0]
	return fmt.Sprintf("%s to %s after %s", h.From, h.To, Seconds(time.Duration(h.AfterMillis)*time.Millisecond))
}

func refused(r runs.Result) string {
	return cut(mapped(r.Refused, func(refusal runs.Refusal) string { return refusal.Reader }))
}

func readerTables(r runs.Result) string {
	return strings.Join(mapped(r.ByReader, func(reader runs.ReaderResult) string { return reader.Reader + ": " + table(reader.Table) }), ", ")
}

func expectations(run runs.Run) string {
	switch unmet := len(run.Unmet()); {
	case undecided(run.Expectations) != "":
		return "undecided"
	case unmet > 0:
		return fmt.Sprintf("%d failed", unmet)
	case len(run.Expectations) > 0:
		return "held"
	}
	return ""
}

func isNotExhausted(r runs.Result) bool { return r.Fates[runs.Exhausted] == 0 }

func lastCounters(r runs.Result) string {
	if r.Failing == nil {
		return ""
	}
	return Counters(r.Failing.Counters)
}

func keysOutOfOrder(r runs.Result) string {
	if r.InOrder {
		return "none"
	}
	return cmp.Or(cut(brokenKeys(r)), "the one key")
}
