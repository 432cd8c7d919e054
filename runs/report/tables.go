package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/runs"
)

// Table is runs side by side.
type Table struct {
	Name, Title string
	Columns     []string
	Rows        [][]string
}

// Layout gives the order of experiments and setups, and the experiments' titles. Others follow by name.
type Layout struct {
	Experiments, Setups []string
	Titles              map[string]string
}

// Compare orders runs as the tables show them.
func (l Layout) Compare(a, b runs.Run) int {
	if order := cmp.Or(compareListed(l.Experiments, a.Experiment, b.Experiment), compareListed(l.Setups, a.Setup, b.Setup)); order != 0 {
		return order
	}
	return cmp.Compare(rowKey(a), rowKey(b))
}

// group is the runs of one row: the same setup, broker and knobs.
type group []runs.Run

type column struct {
	name string
	cell func(group) string
}

// Tables makes one table per experiment. Its columns follow from what the runs
// measured, not from the experiment's name.
func Tables(all []runs.Run, layout Layout) (tables []Table) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, layout.Compare)
	for _, experiment := range split(all, func(run runs.Run) string { return run.Experiment }) {
		name, groups := experiment[0].Experiment, split(experiment, rowKey)
		tables = append(tables, tabulate(name, layout.Titles[name], columnsFor(experiment), groups))
	}
	return tables
}

func compareListed(listed []string, a, b string) int {
	// As an unsigned number, the -1 of a name that is not listed comes last.
	return cmp.Or(cmp.Compare(uint(slices.Index(listed, a)), uint(slices.Index(listed, b))), cmp.Compare(a, b))
}

// split gathers the runs that have the same key, in order of first appearance.
func split(all []runs.Run, key func(runs.Run) string) (groups []group) {
	places := map[string]int{}
	for _, run := range all {
		k := key(run)
		if _, seen := places[k]; !seen {
			places[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], run)
	}
	return groups
}

// rowKey leaves out the budget, which changes how long a loop is watched and not what it is.
func rowKey(run runs.Run) string {
	knobs := maps.Clone(run.Knobs)
	delete(knobs, "budget")
	return fmt.Sprint(run.Setup, run.Broker, Knobs(knobs), cutShort(run))
}

// cutShort is empty unless the run ended before it could show all that it set out to.
func cutShort(run runs.Run) string {
	unfinished := run.Result.Fates[runs.Pending] > 0 || run.Result.RewindMissed || run.Result.Replayed.Set
	if run.Ended == runs.Errored || run.Ended == runs.Cancelled || run.Ended == runs.Budget && unfinished {
		return Ending(run.Ended)
	}
	return ""
}

// Knobs writes settings as they would be typed, in the order of their names.
func Knobs(knobs runs.Knobs) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(knobs)), func(name string) string { return name + "=" + string(knobs[name]) }), " ")
}

// tabulate leaves out the columns that no row has anything for.
func tabulate(name, title string, columns []column, groups []group) Table {
	table := Table{Name: name, Title: title, Rows: make([][]string, len(groups))}
	for _, c := range columns {
		cells := mapped(groups, c.cell)
		if strings.Join(cells, "") == "" {
			continue
		}
		table.Columns = append(table.Columns, c.name)
		for i, cell := range cells {
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

var whereColumns = []column{
	{"setup", func(g group) string { return g[0].Setup }},
	{"broker", func(g group) string { return strings.TrimSpace(g[0].Broker.Product + " " + g[0].Broker.Version) }},
	{"source", func(g group) string { return string(g[0].Broker.Source) }},
}

func knobColumn(name string) column {
	return column{name, func(g group) string { return string(g[0].Knobs[name]) }}
}

func columnsFor(all group) []column {
	poisoned, retried := slices.ContainsFunc(all, alwaysFails), slices.ContainsFunc(all, failsForAWhile)
	shared := slices.ContainsFunc(all, func(run runs.Run) bool { return len(run.Result.PerConsumer) > 1 })

	columns := slices.Clone(whereColumns)
	knobs := varyingKnobs(all)
	if poisoned {
		knobs = slices.Concat([]string{"on-fail", "limit"}, slices.DeleteFunc(knobs, func(name string) bool { return name == "on-fail" || name == "limit" }))
	}
	for _, name := range knobs {
		columns = append(columns, knobColumn(name))
	}
	add := func(wanted bool, name string, cell func(group) string) {
		if wanted {
			columns = append(columns, column{name, cell})
		}
	}
	add(!retried && len(split(all, rowKey)) < len(all), "runs", func(g group) string { return strconv.Itoa(len(g)) })
	add(true, "ended", func(g group) string { return cutShort(g[0]) })
	add(true, "handled", figure(func(r runs.Result) runs.OptInt { return runs.Int(r.Handled) }))
	add(true, "same reader again", figure(func(r runs.Result) runs.OptInt { return r.RereadBeforeReset }))
	add(true, "after a rewind", figure(func(r runs.Result) runs.OptInt { return r.Replayed }))
	add(poisoned, "attempts", attempts)
	add(poisoned, "fate", group.fate)
	add(shared, "per consumer", group.spread)
	add(shared, "time", group.span)
	add(retried, "in order", group.inOrder)
	add(retried, "order", group.order)
	return columns
}

func alwaysFails(run runs.Run) bool {
	return run.Result.Failing != nil && run.Knobs["fail-times"] == "always"
}

func failsForAWhile(run runs.Run) bool { return run.Result.Failing != nil && !alwaysFails(run) }

// varyingKnobs names the knobs that tell rows apart: those that differ within a
// setup, and those of the workload that differ at all.
func varyingKnobs(all group) []string {
	varying := map[string]bool{}
	differ := func(g group, name string) bool {
		return slices.ContainsFunc(g, func(run runs.Run) bool { return run.Knobs[name] != g[0].Knobs[name] })
	}
	for _, setup := range split(all, func(run runs.Run) string { return run.Setup }) {
		for name := range setup[0].Knobs {
			varying[name] = varying[name] || name != "budget" && differ(setup, name)
		}
	}
	for _, name := range []string{"messages", "consumers", "work", "fail-on", "fail-times"} {
		varying[name] = differ(all, name)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(varying)), func(name string) bool { return !varying[name] })
}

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
		return cut(mapped(slices.Sorted(slices.Values(run.Result.PerConsumer)), strconv.Itoa))
	})
}

func (g group) span() string {
	var millis []int
	for _, run := range g {
		millis = append(millis, int(run.Result.SpanMillis))
	}
	return span(millis, func(ms int) string { return Seconds(time.Duration(ms) * time.Millisecond) })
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
		return ranges(run.Result.Order)
	})
}
