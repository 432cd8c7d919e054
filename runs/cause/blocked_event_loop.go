package cause

import (
	"fmt"

	"ackscope/runs"
)

// blockedEventLoop is a BullMQ handler whose synchronous work keeps its worker from renewing the lock.
var blockedEventLoop = rule{
	name:     "blocked-event-loop",
	symptoms: []symptom{loop, deadLetter, duplicate, order},
	fits: func(s subject) bool {
		return s.blockedPastItsLock() && (s.symptom != deadLetter || s.hasStalledOut())
	},
	explain: func(g group) explanation {
		first := g[0]
		why := fmt.Sprintf("A worker renews its locks on a timer, which cannot fire while a handler blocks the event loop. "+
			"The lock of %s lapsed, so BullMQ took the job for stalled and refused its result, and %s.",
			lapse(first.ackTimeout()), g.harm())
		if first.lastFailure() == runs.VerbHang {
			return explanation{why: why + " Only a handler that returns lets it succeed."}
		}
		return explanation{
			why:    why,
			try:    runs.Knobs{"handler": "async"},
			remedy: "work that yields, or a sandboxed processor",
			price:  "A handler that hangs then keeps its job for as long as its worker lives.",
		}
	},
}

func (s subject) blockedPastItsLock() bool {
	hasOutlasted := s.longestAttempt() >= s.ackTimeout()*9/10 || s.failuresWith(runs.VerbHang) > 0
	return s.knobs["handler"] == "blocking" && hasOutlasted
}
