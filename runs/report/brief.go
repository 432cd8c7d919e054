package report

import (
	"fmt"
	"maps"
	"slices"

	"ackscope/runs"
)

// Brief gives the outcome of one row's runs in a word or three, and says whether it is one to beware of.
func Brief(row []runs.Run) (text string, beware bool) {
	g, r := group(row), row[0].Result
	if i := slices.IndexFunc(g, func(run runs.Run) bool { return cutShort(run) != "" }); i >= 0 {
		return cutShort(g[i]), true
	}
	switch kept, decided := g.countInOrder(); {
	case slices.ContainsFunc(g, func(run runs.Run) bool { return undecided(run.Expectations) != "" }):
		return "undecided", true
	case slices.ContainsFunc(g, func(run runs.Run) bool { return run.Result.Discrepancy != "" }):
		return "counts differ", true
	case slices.ContainsFunc(g, func(run runs.Run) bool { return len(run.Unmet()) > 0 }):
		return "unmet", true
	case r.Replayed.Set:
		return Number(r.Replayed.N) + " again", r.Replayed.N < r.Handled
	case r.Failing != nil && len(besidesTheFailing(r, r.Failing.Fate)) > 0:
		return Count(len(besidesTheFailing(r, r.Failing.Fate)), "innocent"), true
	case r.Failing != nil && decided == 0:
		return g.fate(), runs.CompareFates(r.Failing.Fate, runs.Missed) >= 0
	case finding(r) != "":
		return finding(r), true
	case len(r.Handovers) > 0:
		return fmt.Sprintf("%s in %s", r.Handovers[0].To, Lapse(r.Handovers[0].AfterMillis)), false
	case decided > 1:
		return fmt.Sprintf("%d/%d in order", kept, decided), kept < decided
	case decided == 1 && kept == 1:
		return "in order", false
	case decided == 1:
		return "out of order", true
	case slices.Contains(r.PerConsumer, 0):
		return fmt.Sprintf("%d of %d idle", countIdle(r), len(r.PerConsumer)), true
	case idleTime(r) >= notableIdle:
		return Seconds(idleTime(r)) + " idle", true
	case len(r.PerConsumer) == 1:
		return Number(r.Handled) + " handled", false
	}
	return span(r.PerConsumer, Number) + " each", false
}

// finding names the most striking thing that went amiss with no message failing for good, if there is any.
func finding(r runs.Result) string {
	worst := slices.MaxFunc(append(slices.Collect(maps.Keys(r.Unhandled)), runs.Compacted), runs.CompareFates)
	switch {
	case len(r.StaleKeys) > 0:
		return Count(len(r.StaleKeys), "stale key")
	case len(r.Refused) > 0:
		return Number(len(r.Refused)) + " refused"
	case worst != runs.Compacted:
		return fmt.Sprintf("%s %s", Number(len(r.Unhandled[worst])), worst)
	case r.Duplicates > 0:
		return Count(r.Duplicates, "duplicate")
	}
	return ""
}
