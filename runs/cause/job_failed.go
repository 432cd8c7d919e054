package cause

import "fmt"

// jobFailed is a job that a watch has seen go to BullMQ's failed set. The events do not say how many attempts it had.
var jobFailed = rule{
	name:     "job-failed",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		return s.isBullMQ() && s.tally.Plan.Open && s.message.Set
	},
	explain: func(g group) explanation {
		first := g[0]
		return explanation{why: fmt.Sprintf("BullMQ has given up on %s. For the first, %s. A failed job stays in the "+
			"failed set, unless removeOnFail is set, and nothing runs it again. If the error was a passing one, "+
			"raise the job's attempts, which is 1 by default.", g.names(), first.tally.Evidence(first.state, first.message.N))}
	},
}
