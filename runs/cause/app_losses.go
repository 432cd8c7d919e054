package cause

import (
	"fmt"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

// appLosses are the causes of the finding lost.
func appLosses() []appRule {
	isLost := func(c appCase) bool { return c.found(runs.FindingLost) }
	return []appRule{{
		name: "acked-on-failure", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && strings.Contains(c.evidence, "by the app's consumer of") },
		explain: func(appCase) explanation {
			return explanation{
				why: "The app set the message aside, took it from there itself, and acknowledged it. " +
					"The wire does not show what it did with it then.",
				remedy: "have the last step leave the message in a dead-letter queue, or store it and give --accept lost",
			}
		},
	}, {
		name: "auto-ack", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.answered(verbAutoAcked) },
		explain: func(c appCase) explanation {
			return explanation{
				why: c.on(
					"The app consumes with no-ack, so the broker deletes each message as it sends it.",
					"The consumer has no group, so nothing records which of the records that it fetched were handled.",
					"A core subscription, or a consumer with the ack policy none, gets each message once, whatever the handler does.",
				),
				remedy: c.on("turn on manual acks", "give it a group.id", "use a JetStream consumer with explicit acks") +
					"; " + c.keepFailures(),
				price: priceOfLateAck,
			}
		},
	}, {
		name: "auto-commit", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.wasKilled && c.verb == verbCommit },
		explain: func(appCase) explanation {
			return explanation{
				why:    "If the handler was still at work, the client commits too early, as a timer does with enable.auto.commit.",
				remedy: "turn enable.auto.commit off, and commit after the handler",
				price:  priceOfLateAck,
			}
		},
	}, {
		name: "early-ack", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.wasKilled && c.wasAcked() },
		explain: func(appCase) explanation {
			return explanation{
				why:    "If the handler was still at work, the app acks too early, so the broker has nothing to send again.",
				remedy: "acknowledge after the handler, as Celery does with task_acks_late",
				price:  priceOfLateAck,
			}
		},
	}, {
		name: "committed-past", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.verb == verbCommit },
		explain: func(c appCase) explanation {
			how := "on a timer, as it closes, or with a later record"
			if c.attempts > 1 {
				how = "once its retries are used up"
			}
			return explanation{
				why: fmt.Sprintf("A commit covers every record before it, whatever the handler did. The client makes one %s, "+
					"and the group never reads the failed record again.", how),
				remedy: c.keepFailures(),
			}
		},
	}, {
		name: "acked-on-failure", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.wasAcked() },
		explain: func(c appCase) explanation {
			return explanation{
				why: "The app acknowledges a message whose handler fails: before the handler, after it has caught the error, " +
					"or with an ack that covers several.",
				remedy: "acknowledge only a success; " + c.keepFailures(),
			}
		},
	}, {
		name: "discarded", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.hasDeadLetterExchange && !c.wasKilled },
		explain: func(appCase) explanation {
			return explanation{
				why: "The queue has a dead-letter exchange, but the way from there ends in no queue that keeps the message. " +
					"The broker deletes a dead letter that it cannot route, and says nothing.",
				remedy: "check that each routing key on that way leads to a queue, which is not exclusive and has no short TTL",
			}
		},
	}, {
		name: "discarded", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.answered(verbNoRequeue) },
		explain: func(appCase) explanation {
			return explanation{
				why: "The broker deletes a message that is refused without requeue, unless the queue has a dead-letter " +
					"exchange that routes it to a queue.",
				remedy: "declare a dead-letter queue, and give the work queue x-dead-letter-exchange and " +
					"x-dead-letter-routing-key that lead there",
				price: priceOfDeadLetters,
			}
		},
	}, {
		name: "reset-to-latest", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.answered(verbPassedOver) },
		explain: func(appCase) explanation {
			return explanation{
				why:    "The group had no commit to go on from, and with auto.offset.reset=latest it began at the end.",
				remedy: "set auto.offset.reset to earliest",
			}
		},
	}, {
		name: "dropped-at-limit", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && strings.Contains(c.evidence, "at the delivery limit") },
		explain: func(c appCase) explanation {
			return explanation{
				why: fmt.Sprintf("A quorum queue gives a message up after %s, and deletes it unless a dead-letter exchange "+
					"routes it to a queue.", report.Count(c.rules.Deliveries, "attempt")),
				remedy: "declare a dead-letter queue, and give the work queue x-dead-letter-exchange; and send reject, " +
					"since from RabbitMQ 4.3 a nack does not count toward the limit",
				price: priceOfDeadLetters,
			}
		},
	}, {
		name: "not-durable", symptom: loss,
		fits: isLost,
		explain: func(c appCase) explanation {
			return explanation{
				why: "What kept the message for the app ended with the app's connection.",
				remedy: c.on("declare the queue without exclusive and auto-delete", "keep one group.id from start to start",
					"give the consumer a durable name"),
			}
		},
	}}
}
