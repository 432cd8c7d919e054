package cause

import "ackscope/runs"

// isStuck is true if the message itself keeps coming back, or stays with the app.
func (c appCase) isStuck() bool {
	return c.found(runs.FindingLoops, runs.FindingBlocks) && !c.isGivenUp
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
		name: "retried-by-copy", symptom: loop,
		fits: func(c appCase) bool { return c.found(runs.FindingLoops) },
		explain: func(appCase) explanation {
			return explanation{
				why:    "The limit ends the attempts, and then the message is put back as a new one, which starts the count again.",
				remedy: "have whatever puts it back count those rounds, and stop at a limit",
			}
		},
	}, {
		name: "consumer-halted", symptom: block,
		fits: func(c appCase) bool { return c.found(runs.FindingBlocks) },
		explain: func(c appCase) explanation {
			return explanation{
				why:    "After the failure the app finished no further message. It may have stopped, or be pausing for a retry.",
				remedy: "keep consuming after a failure: " + c.keepFailures(),
			}
		},
	}}
}
