package cause

import (
	"fmt"

	"ackscope/runs"
)

// retryOvertaken is a failed message that others pass on its way back.
var retryOvertaken = rule{
	name:     "retry-overtaken",
	symptoms: []symptom{order},
	fits: func(s subject) bool {
		hasOwnRule := s.wentToTheBack() || s.wasThrownBack() || s.blockedPastItsLock() || s.isStandardQueue()
		return s.wasReturned() && !s.crossesPartitions() && !hasOwnRule
	},
	explain: func(g group) explanation {
		first := g[0]
		if first.isFIFOQueue() && first.knobs["on-fail"] != verbReleaseBatch {
			return first.keepingOrder(fmt.Sprintf("A FIFO queue keeps the order only up to the receive. The consumer "+
				"went on with its batch after %s had gone back, so %s was handled first.", first.name(), first.overtaker().name()))
		}
		return first.keepingOrder(fmt.Sprintf("The broker does not keep the order for a message that goes back to it. "+
			"%s had to come again, and %s was handled first, since more than one message was under way.",
			first.name(), first.overtaker().name()))
	},
}

// wasReturned reports whether the message went back to the broker for a failure, a crash or a stop.
func (s subject) wasReturned() bool {
	if s.lastFailure() == runs.VerbSetAside {
		return false
	}
	hasTimedOut := s.outlastedTimeout() || s.mayHaveTimedOutWaiting() || s.missedHeartbeats() || s.missedPoll()
	if s.cameAgainUnasked() && hasTimedOut {
		return false
	}
	_, isRedelivery := s.counter(countedFailures)
	wasHeld := s.heldInCrashes[s.message.N] > 0 || (s.departed(runs.LeftAway) > 0 && !s.wasRaced())
	return s.progress().Attempts > 1 || isRedelivery || wasHeld
}
