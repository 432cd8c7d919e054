package decoder

import (
	"fmt"

	"ackscope/runs"
)

// roundsOfACycle is how often a message must have been dead-lettered back to its queue, for a warning.
const roundsOfACycle = 3

// warnOfDiscard is called when a consumer refuses a message without requeue.
func (ch *channel) warnOfDiscard(refused unacked) {
	name := refused.to.Queue
	queue, declared := ch.options.Topology.Queue(name)
	if _, hasExchange := queue.Arguments["x-dead-letter-exchange"]; hasExchange || refused.rounds > 0 {
		return
	}
	text := "A consumer of %s refused a message without requeue. Unless that queue has a dead-letter exchange, " +
		"the message is lost; it was not declared through the tap, which so cannot tell."
	if declared {
		text = "A consumer of %s refused a message without requeue, and that queue was declared with no " +
			"dead-letter exchange. Unless a policy gives it one, the message is lost."
	}
	ch.options.Observer.Risk(runs.WarningDiscard, fmt.Sprintf(text, name))
}

// warnOfRetryCycle is called for each delivery. The broker's own count in x-death shows a cycle at first sight.
func (ch *channel) warnOfRetryCycle(m *incoming) {
	if m.rounds < roundsOfACycle {
		return
	}
	const text = "The message with %s is in a retry cycle: it has been dead-lettered from %s and routed back " +
		"at least %d times. No delivery limit counts those rounds, so it ends only if the consumer counts them."
	ch.options.Observer.Risk(runs.WarningRetryCycle, fmt.Sprintf(text, m.Arrival, m.to.Queue, m.rounds))
}

// noteEndOfRetryCycle is called when a consumer acknowledges a message.
func (ch *channel) noteEndOfRetryCycle(done unacked) {
	if done.rounds >= roundsOfACycle {
		ch.options.Observer.Risk(runs.WarningRetryCycle, "")
	}
}
