package cause

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ackscope/runs"
)

// slowerThanTimeout is a handler that is still at work when the broker stops waiting for it.
var slowerThanTimeout = rule{
	name:     "slower-than-timeout",
	symptoms: []symptom{loop, loss, deadLetter, duplicate, order},
	fits: func(s subject) bool {
		return s.cameAgainUnasked() && s.outlastedTimeout()
	},
	explain: func(g group) explanation {
		slowest := slices.MaxFunc(g, func(a, b subject) int { return cmp.Compare(a.longestAttempt(), b.longestAttempt()) })
		timeout := slowest.ackTimeout()
		said := explanation{
			why: fmt.Sprintf("The handler took %s over %s, and the %s is %s. The broker cannot tell slow from dead, "+
				"so it took the message back while the work went on, and %s.",
				lapse(slowest.longestAttempt()), slowest.name(), slowest.terms().timeout, lapse(timeout), g.harm()),
			try:    slowest.enoughTime(),
			remedy: "a longer " + slowest.terms().timeout,
			price:  "A message that is really stuck then waits that long too.",
		}
		// A signal covers only the message in the handler, and needs some time to arrive.
		if slowest.has("in-progress") && !slowest.takesSeveralAtOnce() && timeout >= time.Second {
			said.try = runs.Knobs{"in-progress": spelt(timeout / 4)}
			said.remedy = "a busy handler that asks for more time"
			said.price = "A handler that hangs, and goes on asking, keeps its message for ever."
		}
		return said
	},
}

// outlastedTimeout reports whether an attempt took about as long as the broker waits, with no timely request for more.
func (s subject) outlastedTimeout() bool {
	timeout := s.ackTimeout()
	signals := s.duration("in-progress")
	isRenewed := (signals > 0 && signals < timeout) || s.isBullMQ() // whose lapsed locks have a rule of their own
	isAckedFirst := s.isSet("ack", "after")
	return timeout > 0 && !isRenewed && !isAckedFirst && s.longestAttempt() >= timeout*9/10
}

// enoughTime is a timeout in which a consumer can get through all that it holds, with time to spare.
func (r *reader) enoughTime() runs.Knobs {
	held := r.tally.Published
	if inFlight := r.number("in-flight"); inFlight > 0 && r.knobs["acquire-mode"] != "batch_optimized" {
		held = min(held, inFlight)
	}
	try := runs.Knobs{"ack-timeout": roundedUp(2 * r.longestWork * time.Duration(max(held, 1)))}
	if r.has("backoff") {
		try["backoff"] = "none" // it would take the place of the ack wait
	}
	return try
}
