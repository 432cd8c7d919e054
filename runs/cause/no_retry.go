package cause

import (
	"fmt"

	"ackscope/runs"
)

// noRetry is a BullMQ job that fails with only the one attempt that it has by default.
var noRetry = rule{
	name:     "no-retry",
	symptoms: []symptom{deadLetter},
	fits:     subject.hadNoRetry,
	explain: func(g group) explanation {
		const usualAttempts = 3
		said := explanation{
			why: fmt.Sprintf("BullMQ retries a job only if its producer has set attempts above 1, which is the default. "+
				"So one error sent %s to the failed set, and nothing looks there.", g.names()),
			remedy: "more attempts, set where the job is added",
			price:  "The handler must then be safe to run twice, and a retry joins the back of the queue.",
		}
		// No number of attempts helps a job that always fails.
		if failures := g[0].number("fail-times"); failures > 0 {
			said.try = runs.Knobs{"limit": whole(max(usualAttempts, failures+1))}
		}
		return said
	},
}

func (s subject) hadNoRetry() bool {
	return s.isBullMQ() && s.rules.Limit.Is(1) && s.lastFailure() == verbThrow && !s.hasStalledOut()
}
