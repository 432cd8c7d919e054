package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/runs"
)

var whereColumns = []column{
	{"setup", func(g group) string { return g[0].Setup }},
	{"broker", func(g group) string { return strings.TrimSpace(g[0].Broker.Product + " " + g[0].Broker.Version) }},
	{"source", func(g group) string { return string(g[0].Broker.Source) }},
}

func knobColumn(name string) column {
	return column{name, func(g group) string { return string(g[0].Knobs[name]) }}
}

func columnsFor(all group) []column {
	poisoned, retried := slices.ContainsFunc(all, neverRecovers), slices.ContainsFunc(all, failsForAWhile)
	some := func(holds func(runs.Result) bool) bool {
		return slices.ContainsFunc(all, func(run runs.Run) bool { return holds(run.Result) })
	}
	someKnob := func(name string, isSet func(runs.KnobValue) bool) bool {
		return slices.ContainsFunc(all, func(run runs.Run) bool { return run.Knobs[name] != "" && isSet(run.Knobs[name]) })
	}
	shared := some(func(r runs.Result) bool { return len(r.PerConsumer) > 1 })
	keyed := some(func(r runs.Result) bool { return len(r.ByKey) > 0 })
	tabled := some(func(r runs.Result) bool { return r.StaleKeys != nil })
	handedOver := some(func(r runs.Result) bool { return len(r.Handovers) > 0 })
	paced := someKnob("backoff", func(v runs.KnobValue) bool { return v != "none" })
	worked := shared && !handedOver && someKnob("work", func(v runs.KnobValue) bool { return v != "0s" })
	apart := !worked && !handedOver && (tabled || some(func(r runs.Result) bool { return r.Readers > 1 }))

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
	add(poisoned && paced, "first to last", lapse(failingSpan))
	add(some(func(r runs.Result) bool { return r.Fates[runs.Blocked] > 0 && len(r.ByKey) > 0 }), "blocked", figure(blocked))
	add(true, "unhandled", each(otherLosses))
	add(some(func(r runs.Result) bool { return r.Duplicates > 0 }), "duplicates", figure(func(r runs.Result) runs.OptInt { return runs.Int(r.Duplicates) }))
	add(handedOver && !shared && poisoned, "counters on the last", each(lastCounters))
	add(handedOver && shared, "handed over", each(firstHandover))
	add(shared && !handedOver, "per consumer", group.spread)
	add(apart || !some(isNotExhausted), "stored", figure(stored))
	add(true, "refused", each(refused))
	add(tabled, "tables", each(readerTables))
	add(tabled, "stale keys", each(func(r runs.Result) string { return cmp.Or(cut(r.StaleKeys), "none") }))
	add(some(hasSharedKeys), "keys with one consumer", each(func(r runs.Result) string { return fmt.Sprintf("%d of %d", keysKept(r), len(r.ByKey)) }))
	add(worked, "time", lapse(func(r runs.Result) int64 { return r.SpanMillis }))
	add(worked && some(func(r runs.Result) bool { return idleTime(r) >= notableIdle }), "idle beside a backlog", lapse(func(r runs.Result) int64 { return r.IdleMillis }))
	add(some(hasSharedKeys) || poisoned && keyed && !handedOver, "keys out of order", each(keysOutOfOrder))
	add(true, "alerts", each(func(r runs.Result) string { return cut(r.Alerts) }))
	add(retried && !handedOver, "in order", group.inOrder)
	add(retried && !handedOver, "order", group.order)
	add(true, "expectations", func(g group) string { return g.variants(expectations) })
	return columns
}

func alwaysFails(run runs.Run) bool {
	return run.Result.Failing != nil && run.Knobs["fail-times"] == "always"
}

// neverRecovers is also true where the broker gave up before the failures were over.
func neverRecovers(run runs.Run) bool {
	return alwaysFails(run) || run.Result.Failing != nil && len(run.Result.Unhandled[run.Result.Failing.Fate]) > 0
}

func failsForAWhile(run runs.Run) bool { return run.Result.Failing != nil && !neverRecovers(run) }

// varyingKnobs names the knobs that tell rows apart: those that differ within a
// setup, and those of the workload that differ at all.
func varyingKnobs(all group) []string {
	varying := map[string]bool{}
	differ := func(g group, name string) bool {
		return slices.ContainsFunc(g, func(run runs.Run) bool { return run.Knobs[name] != g[0].Knobs[name] && run.Knobs[name] != "" })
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
