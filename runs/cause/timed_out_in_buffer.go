package cause

import (
	"fmt"

	"ackscope/runs"
)

// timedOutInBuffer is a message whose time runs out while it waits behind others in its consumer.
var timedOutInBuffer = rule{
	name:     "timed-out-in-buffer",
	symptoms: []symptom{loop, loss, deadLetter, duplicate, order},
	fits: func(s subject) bool {
		return s.cameAgainUnasked() && s.mayHaveTimedOutWaiting()
	},
	explain: func(g group) explanation {
		first := g[0]
		said := explanation{
			why: fmt.Sprintf("The %s of %s runs from when the broker sends a message, and not from when the handler starts. "+
				"A consumer takes several at once, so the time ran out while they waited their turn, and %s.",
				first.terms().timeout, lapse(first.ackTimeout()), g.harm()),
			try:    first.enoughTime(),
			remedy: "time enough for all that a consumer holds",
			price:  "A message that is really stuck then waits that long too. Taking fewer at once also helps.",
		}
		// A client may fetch one message ahead, so two must fit into the time.
		isQuickEnough := 2*first.longestWork < first.ackTimeout() && first.knobs["on-fail"] != runs.VerbHang
		if isQuickEnough && first.takesSeveralAtOnce() {
			said.try = first.oneAtATime()
			said.remedy = "one message at a time"
			said.price = priceOfOneAtATime
		}
		return said
	},
}

// mayHaveTimedOutWaiting reports whether a consumer had enough other work, or a hung
// handler, to use up the time of a message that was itself quick enough.
func (s subject) mayHaveTimedOutWaiting() bool {
	timeout := s.ackTimeout()
	if timeout == 0 || s.outlastedTimeout() || s.missedHeartbeats() || s.isBullMQ() {
		return false
	}
	wasEvicted := s.departed(runs.LeftEvicted) > 0
	return wasEvicted || (s.takesSeveralAtOnce() && s.busyTime >= timeout/2)
}
