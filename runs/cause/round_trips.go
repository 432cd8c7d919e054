package cause

import "fmt"

// roundTrips is consumers that each ask for one message at a time, and are idle while they wait for it.
var roundTrips = rule{
	name:     "round-trips",
	symptoms: []symptom{idle},
	isUsual:  true,
	fits: func(s subject) bool {
		asksForEach := s.isBullMQ() || s.isSQS()
		hadNoTrouble := len(s.state.Troubled) == 0 && !s.someoneHasGone()
		return asksForEach && s.consumer == nil && !s.takesSeveralAtOnce() && hadNoTrouble && !s.isShortOfGroups()
	},
	explain: func(g group) explanation {
		return explanation{why: fmt.Sprintf("After each message a consumer waits for the broker to take its answer and "+
			"to send the next, so %s. A %s above 1 saves some of those waits.", g.harm(), g[0].terms().prefetch)}
	},
}
