package report

import (
	"cmp"
	"fmt"
	"slices"

	"ackscope/runs"
)

// NackVersusReject sets the two verbs side by side for each broker version, from
// the runs in which a message always failed. It reports false if there are none.
func NackVersusReject(all []runs.Run) (Table, bool) {
	verbs := []runs.KnobValue{"nack", "reject"}
	// Other setups have a reject too, with another meaning.
	hasNack := map[string]bool{}
	for _, run := range all {
		hasNack[run.Setup] = hasNack[run.Setup] || run.Knobs["on-fail"] == verbs[0]
	}
	all = slices.DeleteFunc(slices.Clone(all), func(run runs.Run) bool {
		return !hasNack[run.Setup] || !alwaysFails(run) || !slices.Contains(verbs, run.Knobs["on-fail"]) ||
			run.Result.Failing.Fate == runs.Pending || run.Result.Failing.Fate == runs.Unknown
	})
	key := func(run runs.Run) string {
		return fmt.Sprint(run.Broker.Version, run.Broker.Source, run.Knobs["limit"], " ", run.Knobs["dead-letter"])
	}
	slices.SortStableFunc(all, func(a, b runs.Run) int { return cmp.Compare(key(a), key(b)) })

	columns := slices.Concat(whereColumns[1:], []column{knobColumn("limit"), knobColumn("dead-letter")})
	for _, verb := range verbs {
		columns = append(columns, column{string(verb), func(g group) string {
			g = slices.DeleteFunc(slices.Clone(g), func(run runs.Run) bool { return run.Knobs["on-fail"] != verb })
			if len(g) == 0 {
				return "not run"
			}
			return g.variants(failingOutcome)
		}})
	}
	return tabulate("nack-versus-reject", "Which of the two counts toward the delivery limit?", columns, split(all, key)), len(all) > 0
}

func failingOutcome(run runs.Run) string {
	f := run.Result.Failing
	if f.Fate == runs.Looping || f.Fate == runs.Blocking {
		return string(f.Fate)
	}
	return fmt.Sprintf("%s after %d", f.Fate, f.Attempts)
}

// Brief gives the outcome of one row's runs in a word or three, and says whether it is one to beware of.
func Brief(row []runs.Run) (text string, beware bool) {
	g, r := group(row), row[0].Result
	if i := slices.IndexFunc(g, func(run runs.Run) bool { return cutShort(run) != "" }); i >= 0 {
		return cutShort(g[i]), true
	}
	switch kept, decided := g.countInOrder(); {
	case r.Replayed.Set:
		return Number(r.Replayed.N) + " again", r.Replayed.N < r.Handled
	case r.Failing != nil && decided == 0:
		return g.fate(), slices.Contains([]runs.Fate{runs.Looping, runs.Blocking, runs.Dropped}, r.Failing.Fate)
	case decided > 1:
		return fmt.Sprintf("%d/%d in order", kept, decided), kept < decided
	case decided == 1 && kept == 1:
		return "in order", false
	case decided == 1:
		return "out of order", true
	case slices.Contains(r.PerConsumer, 0):
		return fmt.Sprintf("%d of %d idle", countIdle(r), len(r.PerConsumer)), true
	}
	return span(r.PerConsumer, Number) + " each", false
}
