package report

import (
	"cmp"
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

// UnmetLabel labels each expectation that did not hold.
const UnmetLabel = "FAILED"

// UndecidedLabel labels the expectations of which the run cannot tell whether they hold.
const UndecidedLabel = "UNDECIDED"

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
	for _, e := range run.Unmet() {
		if e.Undecided == "" {
			add(UnmetLabel, Unmet(e))
		}
	}
	add(UndecidedLabel, undecided(run.Expectations))
	if held := len(run.Expectations) - len(run.Unmet()); len(run.Expectations) > 0 {
		add("expectations", fmt.Sprintf("%d of %d held", held, len(run.Expectations))+reservations(run))
	}
	figures = append(figures, observedFigures(r)...)
	add("terms", r.Terms)
	add("ended", endingOf(run))
	if run.File != "" {
		add("left out", Knobs(run.LeftOut))
	}
	add("discrepancy", r.Discrepancy)
	add("fates", fates(r.Fates))
	add("stale keys", cut(r.StaleKeys))
	if r.Handles > 0 && !run.IsObserved() {
		add("handles", fmt.Sprintf("%s, with %s from the first to the last", Number(r.Handles), time.Duration(r.SpanMillis)*time.Millisecond))
		add("order", order(r))
	}
	if len(r.ByReader) > 0 && len(r.ByReader) <= namedReaders {
		for _, reader := range r.ByReader {
			add(reader.Reader, readerFigure(reader))
		}
	}
	if len(r.PerConsumer) > 1 && run.Kind != runs.Watch && (len(r.PerConsumer) > len(r.ByReader) || len(r.ByReader) > namedReaders) {
		add(ConsumersLabel, cut(mapped(r.PerConsumer, Number)))
	}
	for _, fate := range runs.Fates() {
		if len(besidesTheFailing(r, fate)) > 0 {
			add(string(fate), Ranges(r.Unhandled[fate]))
		}
	}
	if hasSharedKeys(r) {
		add("keys", cut(mapped(r.ByKey, func(k runs.KeyResult) string { return k.Key + ":" + strings.Join(k.Consumers, "+") })))
	}
	if idleTime(r) >= notableIdle {
		add("idle", Seconds(idleTime(r))+" in all, beside a busy consumer while messages waited")
	}
	if r.Duplicates > 0 {
		add("duplicates", Number(r.Duplicates))
	}
	if r.Policy != nil {
		add("policy", Policy(*r.Policy))
	}
	add("handed over", handovers(r.Handovers))
	add("alerts", strings.Join(r.Alerts, "; "))
	for _, refusal := range r.Refused {
		add("refused", refusal.Reader+": "+refusal.Reason)
	}
	if r.RereadBeforeReset.Set {
		add("read again", replay(r))
	}
	if r.ResetRefused != "" {
		add("rewind", "refused with "+r.ResetRefused)
	}
	add("broker", Counters(r.Gauges))
	if f := r.Failing; f != nil {
		add(fmt.Sprintf("message #%d", f.Message), failingFigure(f))
		add("evidence", f.Evidence)
	} else {
		add("evidence", r.Evidence)
	}
	return figures
}

// Unmet says what was expected, and what was seen instead.
func Unmet(e runs.Expectation) string {
	if e.Undecided != "" {
		return fmt.Sprintf("%s: cannot tell whether it is %s, since %s", e.Path, e.Want, e.Undecided)
	}
	return fmt.Sprintf("%s: expected %s, got %s", e.Path, e.Want, e.Got)
}

// undecided gives each reason once, after the paths that it applies to.
func undecided(all []runs.Expectation) string {
	paths := map[string][]string{}
	for _, e := range all {
		if e.Undecided != "" {
			paths[e.Undecided] = append(paths[e.Undecided], e.Path)
		}
	}
	return strings.Join(mapped(slices.Sorted(maps.Keys(paths)), func(reason string) string {
		return and(paths[reason]) + ", since " + reason
	}), "; ")
}

func failingFigure(f *runs.Failing) string {
	text := fmt.Sprintf("%s, %s", f.Fate, Count(f.Attempts, "attempt"))
	if f.SpanMillis > 0 {
		text += " in " + Lapse(f.SpanMillis)
	}
	if len(f.Counters) > 0 {
		text += ", the last with " + Counters(f.Counters)
	}
	return text
}

func readerFigure(reader runs.ReaderResult) string {
	text := "handled " + cmp.Or(Ranges(reader.Order), "none")
	if reader.Table != nil {
		text += "; its table has " + cmp.Or(table(reader.Table), "no rows")
	}
	return text
}

// table writes each key with the message that set its row.
func table(rows map[string]int) string {
	return cut(mapped(slices.Sorted(maps.Keys(rows)), func(key string) string { return fmt.Sprintf("%s=#%d", key, rows[key]) }))
}

// handovers joins those that follow each other between the same consumers.
func handovers(all []runs.Handover) string {
	const listed = 3
	var texts []string
	for len(all) > 0 && len(texts) < listed {
		h := all[0]
		var messages []int
		for ; len(all) > 0 && all[0].From == h.From && all[0].To == h.To && !slices.Contains(messages, all[0].Message); all = all[1:] {
			messages = append(messages, all[0].Message)
		}
		texts = append(texts, fmt.Sprintf("#%s from %s to %s after %s (%s)", Ranges(messages), h.From, h.To, Lapse(h.AfterMillis), h.Cause))
	}
	if len(all) > 0 {
		texts = append(texts, "...")
	}
	return strings.Join(texts, "; ")
}

// Ending says in a word or two why a run is over. One of the user's own consumers ends when it has seen enough, and misses no goal.
func Ending(ended runs.Ending, observed bool) string {
	switch {
	case ended == runs.Budget && observed:
		return "finished"
	case ended == runs.Budget:
		return "out of budget"
	case ended == runs.Cancelled:
		return "stopped"
	}
	return string(ended)
}

// EndingOf is Ending, with the limit that was reached if that was not the budget.
func EndingOf(tally *runs.Tally) string {
	return ending(tally.Ended, tally.EndedBy, tally.Plan.Observed)
}

func endingOf(run runs.Run) string { return ending(run.Ended, run.Result.EndedBy, run.IsObserved()) }

func ending(ended runs.Ending, by string, observed bool) string {
	if by != "" {
		return "at " + by
	}
	return Ending(ended, observed)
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
	} else {
		text += "; the rewound pass did not finish"
	}
	return text
}

func order(r runs.Result) string {
	switch {
	case !r.InOrder && len(r.ByKey) > 0:
		return "broken for " + and(brokenKeys(r)) + ", of " + Count(len(r.ByKey), "key")
	case !r.InOrder && slices.IsSorted(r.Order):
		return "broken, as later messages passed one that is set aside"
	case !r.InOrder:
		return "broken: " + Ranges(r.Order)
	case interleaved(r):
		return "kept, for each reader and key"
	}
	return "kept: " + Ranges(r.Order)
}

// interleaved is true where the order was kept, but several readers or keys make it look as if it was not.
func interleaved(r runs.Result) bool {
	return r.InOrder && (r.Readers > 1 || !slices.IsSorted(r.Order))
}

// Ranges writes messages with consecutive ones joined: 1 2 4-10 3.
func Ranges(messages []int) string {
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

// Policy gives a policy's name and terms.
func Policy(p runs.Policy) string {
	if p.Name == "" {
		return "none applies"
	}
	return p.Name + ": " + strings.Join(mapped(slices.Sorted(maps.Keys(p.Definition)), func(name string) string { return name + "=" + p.Definition[name] }), " ")
}

// reservations say why expectations that hold may prove less than they seem to.
func reservations(run runs.Run) (text string) {
	if len(run.Unmet()) > 0 {
		return ""
	}
	failing := run.Result.Failing
	switch {
	case failing != nil && failing.Attempts == 0:
		text = fmt.Sprintf(", but #%d was never delivered, so nothing failed", failing.Message)
	case run.Ended != runs.Settled && run.Result.Fates[runs.Pending] > 0:
		text = `, but the run was cut short with fates still pending; expect ended = "settled" to rule that out`
	}
	if run.Broker.Source == runs.StandIn {
		text += "; a stand-in is no evidence about a broker"
	}
	return text
}
