package cause

import (
	"fmt"

	"ackscope/runs"
	"ackscope/runs/report"
)

// stalledTooOften is a BullMQ job whose workers have died or left with it, more often than is allowed.
var stalledTooOften = rule{
	name:     "stalled-too-often",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		return s.hasStalledOut() && !s.blockedPastItsLock() && !s.tally.Plan.Open
	},
	explain: func(g group) explanation {
		first := g[0]
		why := fmt.Sprintf("A job whose worker dies counts as stalled, and uses up no attempt. With a maxStalledCount of "+
			"%d it gets %s, whatever attempts says. Then the next worker fails it without calling the handler, as it did %s.",
			first.rules.Stalls, report.Count(first.rules.Stalls+1, "run"), g.names())
		hasBystander := g.has(func(s subject) bool { return s.failuresWith(verbCrash) == 0 })
		switch {
		case !hasBystander:
			return explanation{why: why + " Only a handler that survives the job lets it succeed."}
		case first.knobs["on-fail"] == verbCrash && first.takesSeveralAtOnce() && len(first.state.Troubled) > 0:
			return explanation{
				why:    why + " Each job that the worker was running stalls, and not only the one that killed it.",
				try:    first.oneAtATime(),
				remedy: "a concurrency of 1, so that a crash counts only against one job",
				price:  "It then takes more workers to do as much.",
			}
		}
		return explanation{
			why:    why,
			try:    runs.Knobs{"max-stalled": whole(first.rules.Stalls + len(first.departures))},
			remedy: "a maxStalledCount with room for restarts",
			price:  "A job that does kill its worker then kills that many more.",
		}
	},
}

// hasStalledOut goes by BullMQ's own reason.
func (s subject) hasStalledOut() bool { return s.evidenceSays("job stalled more than allowable limit") }
