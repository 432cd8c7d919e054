package cause

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
)

// The verbs of a proxy's journal that tell one cause from another. A verb may have more words before these.
const (
	verbAutoAcked  = "auto-ack"
	verbAcked      = "ack"
	verbCommit     = "commit"
	verbNoRequeue  = "no requeue"
	verbSeekBack   = "seek"
	verbPassedOver = "passed over"
	verbNoAnswer   = "no answer"
)

// longWaitAfterKill is the time after a kill from which a message's wait is worth explaining.
const longWaitAfterKill = 5 * time.Second

// appRules lists the causes in an app. The first that fits is the cause.
func appRules() []appRule { return slices.Concat(appLoops(), appLosses(), appEndings()) }

func (c appCase) isStuck() bool { return c.found(runs.FindingLoops, runs.FindingBlocks) }

// wasAcked compares the whole verb, since a nack ends in "ack" too.
func (c appCase) wasAcked() bool {
	return c.verb == verbAcked || c.verb == verbCommit || c.verb == "accept"
}

// appLoops are the causes of a message that keeps coming back, or holds others up.
func appLoops() []appRule {
	return []appRule{{
		name: "crash-loop", symptom: loop,
		fits: func(c appCase) bool { return c.found(runs.FindingCrashLoop) },
		explain: func(c appCase) explanation {
			return explanation{
				why: "The consumer ends before it has answered, so " + c.on(
					"the broker puts the message back at the head of the queue, where the next start meets it.",
					"the group's offset stays before the record, and each start begins there.",
					"the server sends the message again after each ack wait.",
				),
				remedy: c.keepFailures(),
			}
		},
	}, {
		name: "retry-cycle", symptom: loop,
		fits: func(c appCase) bool { return c.isStuck() && c.answered(verbNoRequeue) },
		explain: func(appCase) explanation {
			return explanation{
				why: "The queue's dead letters are routed back to it. They come as new messages, " +
					"so no delivery limit counts the rounds.",
				remedy: "read the count in the x-death header, and at a limit publish the message to a dead-letter queue " +
					"that does not lead back",
			}
		},
	}, {
		name: "retried-by-copy", symptom: loop,
		fits: func(c appCase) bool {
			return c.isStuck() && c.attempts > 1 && (c.wasAcked() || c.answered(verbAutoAcked, "term"))
		},
		explain: func(appCase) explanation {
			return explanation{
				why:    "The app retries by publishing a copy. To the broker each copy is a new message, so no limit counts them.",
				remedy: "count the attempts in a header of the copy, and at a limit publish it where the app does not read",
			}
		},
	}, {
		name: "retry-in-place", symptom: block,
		fits: func(c appCase) bool {
			return c.isStuck() && (c.answered(verbSeekBack) || (c.rules.Offsets && c.attempts > 1))
		},
		explain: func(c appCase) explanation {
			return explanation{
				why: "A group has one offset for each partition, and the client goes back to the failed record. " +
					"Kafka counts no attempts, so the rest of the partition waits.",
				remedy: c.keepFailures(),
				price:  "A record that is set aside is then overtaken by later ones with its key.",
			}
		},
	}, {
		name: "nack-not-counted", symptom: loop,
		fits: func(c appCase) bool {
			isPastLimit := c.isStuck() && c.rules.Limit.Set && c.attempts > c.rules.Deliveries
			return (isPastLimit || (c.failsAnyway && !c.harmsGoods)) && c.answered("nack")
		},
		explain: func(appCase) explanation {
			return explanation{
				why:    "From RabbitMQ 4.3, a quorum queue does not count a nack toward its delivery limit.",
				remedy: "send basic.reject in the place of basic.nack",
			}
		},
	}, {
		name: "never-answered", symptom: loop,
		fits: func(c appCase) bool {
			isSilent := c.verb == "" || c.answered(verbNoAnswer, verbTakenBack)
			return isSilent && (c.isStuck() || (c.failsAnyway && !c.harmsGoods))
		},
		explain: func(c appCase) explanation {
			why := "The app gives the failed message no answer, " + c.on(
				"so it keeps its place in the prefetch until the consumer timeout, and then comes again.",
				"and commits nothing: it hangs, or retries within the process, which the wire does not show.",
				"so the server sends it again after each ack wait of "+c.timeout()+".",
			)
			return explanation{why: why, remedy: "give the handler a deadline; " + c.keepFailures()}
		},
	}, {
		name: "no-limit", symptom: loop,
		fits: func(c appCase) bool { return c.isStuck() && !c.rules.Limit.Set && (c.isHeld || c.attempts > 1) },
		explain: func(c appCase) explanation {
			return explanation{
				why: "The app gives the failed message back, and " + c.on(
					"its queue has no delivery limit. A classic queue never has one.",
					"nothing counts its attempts.",
					"its consumer has no max_deliver.",
				),
				remedy: c.on(
					"send reject without requeue, on a queue with x-dead-letter-exchange; or send reject with requeue, "+
						"on a quorum queue with that and x-delivery-limit",
					c.keepFailures(),
					"set max_deliver on the consumer, or send term for a message that can never succeed",
				),
			}
		},
	}, {
		name: "consumer-halted", symptom: block,
		fits: func(c appCase) bool { return c.isStuck() },
		explain: func(c appCase) explanation {
			return explanation{
				why:    "After the failure the app finished no further message. It may have stopped, or be pausing for a retry.",
				remedy: "keep consuming after a failure: " + c.keepFailures(),
			}
		},
	}}
}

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
				why:    "The client committed the record while the handler still had it, as a timer does with enable.auto.commit.",
				remedy: "turn enable.auto.commit off, and commit after the handler",
				price:  priceOfLateAck,
			}
		},
	}, {
		name: "early-ack", symptom: loss,
		fits: func(c appCase) bool { return isLost(c) && c.wasKilled && c.wasAcked() },
		explain: func(appCase) explanation {
			return explanation{
				why:    "The app acknowledges a message before its work is done, so the broker has nothing to send again.",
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

// appEndings are the causes of a message that is accounted for, where there is something to know all the same.
func appEndings() []appRule {
	return []appRule{{
		name: "returned-with-consumer", symptom: deadLetter,
		fits: func(c appCase) bool { return c.harmsGoods },
		explain: func(appCase) explanation {
			return explanation{
				why: "The app takes several messages at once, and a failure counts against all of them: it fails the whole " +
					"batch, or its consumer goes away with them.",
				remedy: "answer each message by itself, and catch the handler's errors; or take one message at a time",
			}
		},
	}, {
		name: "limit-reached", symptom: deadLetter,
		fits: func(c appCase) bool { return c.found(runs.FindingExhausted) },
		explain: func(c appCase) explanation {
			return explanation{why: "The limit ends the attempts. " + c.whereGivenUp(), remedy: c.toKeepGivenUp()}
		},
	}, {
		name: "given-up", symptom: deadLetter,
		fits: func(c appCase) bool { return c.found(runs.FindingTerminated) },
		explain: func(c appCase) explanation {
			return explanation{why: "The app ends the attempts. " + c.whereGivenUp(), remedy: c.toKeepGivenUp()}
		},
	}, {
		name: "session-timeout", symptom: wait,
		fits: func(c appCase) bool {
			return c.waitAfterKill > longWaitAfterKill && c.rules.Offsets && c.rules.TimeoutMillis > 0
		},
		explain: func(c appCase) explanation {
			return explanation{
				why: "A killed member keeps its partitions until its session timeout of " + c.timeout() + " has run out.",
				remedy: "for a shorter wait, give each instance a group.instance.id that it keeps, " +
					"or lower session.timeout.ms",
			}
		},
	}, {
		name: "waits-for-timeout", symptom: wait,
		fits: func(c appCase) bool { return c.waitAfterKill > longWaitAfterKill && c.product == "NATS" },
		explain: func(c appCase) explanation {
			return explanation{
				why:    "The server does not act on a lost connection, and waits out the ack wait of " + c.timeout() + ".",
				remedy: "for a shorter wait, lower ack_wait, and have a slow handler send in-progress",
			}
		},
	}}
}

func (c appCase) whereGivenUp() string {
	if c.storage == runs.Queue {
		return "There is no dead-letter queue, and this stream may delete the message: only an advisory tells of it."
	}
	return "There is no dead-letter queue: the message stays in the log, among those that were handled."
}

func (c appCase) toKeepGivenUp() string {
	return c.on("", "to find it later, produce it to a dead-letter topic first",
		"to find it later, publish it to a stream of dead letters first, or keep $JS.EVENT.ADVISORY.CONSUMER.> in a stream")
}
