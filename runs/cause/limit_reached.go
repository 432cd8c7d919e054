package cause

import (
	"fmt"

	"ackscope/runs"
	"ackscope/runs/report"
)

// limitReached is a message that failed on every delivery that it was allowed.
var limitReached = rule{
	name:     "limit-reached",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		return s.reachedLimit() && s.failedToTheEnd() && !s.hadNoRetry()
	},
	explain: func(g group) explanation {
		worst := g.mostTried()
		allowed := "no more"
		if worst.rules.Deliveries > worst.rules.Limit.N {
			allowed = "only that many repeats"
		}
		why := fmt.Sprintf("%s with no success, and a delivery limit of %d allows %s. %s ",
			report.Capitalize(g.deliveries()), worst.rules.Limit.N, allowed, worst.whereItIsKept())
		why += "Only a change to the handler or the message lets it succeed."
		if worst.isQuorumQueue() && !worst.countsOnlyFailures() && worst.failuresWith(verbNack, runs.VerbHang) > 0 {
			why += " From RabbitMQ 4.3 only a reject or a crash is counted, and this would loop."
		}
		return explanation{why: why}
	},
}

// whereItIsKept is a sentence about a message that was given up.
func (s subject) whereItIsKept() string {
	if s.isBullMQ() {
		return "BullMQ has no dead-letter queue: the job stays in the failed set until someone retries or removes it."
	}
	switch s.fate() {
	case runs.Exhausted:
		return "JetStream has no dead-letter queue: the message stays in the stream, and only an advisory tells of it."
	case runs.Terminated:
		return "JetStream has no dead-letter queue, and only an advisory tells of it."
	case runs.Archived:
		return "The group has no dead-letter topic: the record stays in the log, and nothing points to it."
	}
	return "It is in the dead-letter queue."
}
