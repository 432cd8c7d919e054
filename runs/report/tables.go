package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if order := cmp.Or(compareListed(l.Experiments, tableName(a), tableName(b)), compareListed(l.Setups, a.Setup, b.Setup)); order != 0 {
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
	for _, experiment := range split(all, tableName) {
		name, groups := tableName(experiment[0]), split(experiment, rowKey)
		tables = append(tables, tabulate(name, cmp.Or(experiment[0].Title, layout.Titles[name]), columnsFor(experiment), groups))
	}
	return tables
}

// tableName keeps a user's file apart from a built-in experiment of the same name.
func tableName(run runs.Run) string { return cmp.Or(run.File, run.Experiment) }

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
		return endingOf(run)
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
