package cause

import (
	"fmt"

	"ackscope/runs"
)

// waitsForTimeout is a broker that does not notice when a consumer goes.
var waitsForTimeout = rule{
	name:     "waits-for-timeout",
	symptoms: []symptom{wait},
	fits: func(s subject) bool {
		hasOwnRule := s.isRabbitQueue() || s.isBullMQ() || s.rules.Offsets
		return !hasOwnRule && s.someoneHasGone() && s.lastFailure() != runs.VerbHang
	},
	explain: func(g group) explanation {
		return g[0].withShorterTimeout(explanation{
			why: fmt.Sprintf("The broker does not take a message back when its consumer goes, but only when the %s runs out. "+
				"So %s.", g[0].terms().timeout, g.harm()),
		})
	},
}

// someoneHasGone reports whether any consumer has crashed, or was stopped.
func (r *reader) someoneHasGone() bool {
	return r.departed(runs.LeftCrashed) > 0 || r.departed(runs.LeftAway) > 0
}

// withShorterTimeout completes an explanation with the shortest timeout that every broker takes.
func (r *reader) withShorterTimeout(said explanation) explanation {
	said.try = runs.Knobs{"ack-timeout": "1s"}
	if r.has("backoff") {
		said.try["backoff"] = "none" // it would take the place of the ack wait
	}
	said.remedy = "a shorter " + r.terms().timeout
	said.price = "Work that takes longer than that is then done twice."
	return said
}
