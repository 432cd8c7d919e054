package cause

import "fmt"

// releasedWithBatch is a message of a FIFO queue that uses up its receives by sharing a batch with a failing one.
var releasedWithBatch = rule{
	name:     "released-with-batch",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		releasesBatches := s.knobs["on-fail"] == verbReleaseBatch && len(s.state.Troubled) > 0
		return releasesBatches && s.takesSeveralAtOnce() && s.cameAgainUnasked() && !s.outlastedTimeout()
	},
	explain: func(g group) explanation {
		first := g[0]
		untried := ""
		if !g.has(func(s subject) bool { return s.progress().Attempts > 0 }) {
			untried = ", although no handler ever had " + g.them()
		}
		return explanation{
			why: fmt.Sprintf("SQS counts receives, and not failures. To keep the order, the consumer released the rest of "+
				"the batch with each failure, so all of it reached the maxReceiveCount of %d together, and %s%s.",
				first.rules.Limit.N, g.harm(), untried),
			try:    first.oneAtATime(),
			remedy: "one message a receive",
			price:  "That takes up to ten times as many receives, and AWS charges for each.",
		}
	},
}
