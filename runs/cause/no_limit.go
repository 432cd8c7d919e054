package cause

import (
	"fmt"

	"ackscope/runs"
)

// noLimit is a loop on a broker that could end it, and has not been told to.
var noLimit = rule{
	name:     "no-limit",
	symptoms: []symptom{loop},
	fits: func(s subject) bool {
		isOwnFailure := !s.cameAgainUnasked() && !s.goesRoundRetryQueue() && !s.restartsItsCount()
		isTapOfNacks := s.has("listen") && s.countsOnlyFailures() && s.lastFailure() != verbReject
		isOwnFailure = isOwnFailure && !s.blockedPastItsLock()
		return isOwnFailure && !s.rules.Limit.Set && !s.isClassicQueue() && !isTapOfNacks
	},
	explain: func(g group) explanation {
		const usualLimit, leastLimit = 5, 2
		worst := g.mostTried()
		// A slow loop must be able to reach the limit within a run as long as this one.
		limit := min(usualLimit, max(worst.progress().Attempts/2, leastLimit))
		said := explanation{
			why:    fmt.Sprintf("No delivery limit is set, so the broker never gives up: %s.", g.deliveries()),
			try:    runs.Knobs{"limit": whole(limit)},
			remedy: "a delivery limit, " + worst.terms().limit,
			price:  "A message that reaches it is given up, even if its failure would have passed.",
		}
		if worst.has("listen") {
			said.why = fmt.Sprintf("The queue has no delivery limit, or a very high one: %s.", g.deliveries())
		}
		if worst.isBullMQ() && worst.tally.Plan.Open {
			said.why = fmt.Sprintf("The job has very many attempts, or its handler sends it back with moveToWait or "+
				"moveToDelayed, which uses up none: %s.", g.deliveries())
		}
		if worst.countsOnlyFailures() && worst.failuresWith(verbReject, verbCrash) == 0 {
			said.try["on-fail"] = verbReject
			said.remedy += ", and basic.reject, since 4.3 counts no nack and no timeout"
		}
		if worst.isBullMQ() && worst.lastFailure() == verbCrash {
			said.why = fmt.Sprintf("A crash uses up no attempt, and maxStalledCount is high: %s.", g.deliveries())
			said.try = runs.Knobs{"max-stalled": "1"}
			said.remedy = "the default of maxStalledCount"
		}
		if worst.startsAfreshEachTime() && worst.lastFailure() == verbCrash {
			said.try["durable"] = "true"
			said.remedy += ", and a durable name, so that the count outlasts a crash"
		}
		return said
	},
}
