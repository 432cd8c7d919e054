package cause

import (
	"time"

	"ackscope/runs"
)

// longWaitAfterKill is the time after a kill from which a message's wait is worth explaining.
const longWaitAfterKill = 5 * time.Second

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
