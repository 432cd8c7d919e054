//go:build lab

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"ackscope/runs"
)

// This file draws the scenarios of BullMQ and SQS.
//
// Those of SQS stay clear of the points where ElasticMQ departs from what AWS documents, or where AWS leaves the
// outcome open. docs/stand-ins.md lists those, and TestLabElasticMQDepartsWhereTheDocsSay shows them.

func bullMQKinds() kinds {
	return kinds{
		bullMQKind("throw"), bullMQKind("unrecoverable"), bullMQKind("crash"), bullMQKind("hang"),
		withBackoff(bullMQKind("throw")), sideBySideOn(bullMQKind("throw")), inTwoRounds(bullMQKind("throw")),
		rewound(bullMQKind("throw")), blockedWorker, crashesAmongOthers, sideBySideOn(bullMQKind("unrecoverable")),
	}
}

func sqsKinds() kinds {
	return kinds{
		standardKind("release"), fifoKind("release"), fifoKind("release-batch"), standardKind("hang"), fifoKind("hang"),
		standardKind("crash"), fifoKind("crash"), inGroups(fifoKind("release")), inTwoRounds(fifoKind("release-batch")),
		withDelay(standardKind("release")), withDelay(fifoKind("release-batch")), slowDelete,
	}
}

// drawFailures draws a workload in which up to three messages fail.
func drawFailures(r *rand.Rand, verb runs.KnobValue) runs.Knobs {
	messages := 1 + r.IntN(24)
	return runs.Knobs{
		"messages":   between(r, messages, messages),
		"fail-on":    runs.KnobValue(fmt.Sprintf("%d,%d,%d", r.IntN(messages), r.IntN(messages), r.IntN(messages))),
		"fail-times": between(r, 1, 8),
		"on-fail":    verb,
	}
}

// bullMQKind has one worker end a failure with that verb.
func bullMQKind(verb runs.KnobValue) kind {
	return func(r *rand.Rand) drawn {
		d := drawn{setup: bullMQ, knobs: drawFailures(r, verb)}
		d.knobs["limit"] = oneOf(r, "default", "none", between(r, 1, 8), between(r, 1, 8))
		switch verb {
		case "crash":
			d.knobs["fail-on"] = "0"
			d.knobs["fail-times"] = between(r, 1, 3)
			d.knobs["max-stalled"] = between(r, 0, 2)
			d.knobs["ack-timeout"] = "1s"
			d.knobs["stalled-interval"] = "250ms"
			d.unordered = true
		case "hang":
			d.knobs["in-flight"] = "1"
			d.knobs["budget"] = "2s"
		}
		return d
	}
}

func withBackoff(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		d.knobs["retry-delay"] = oneOf(r, "10ms", "100ms")
		d.unordered = true
		return d
	}
}

// sideBySideOn has several workers, or several handlers in each.
func sideBySideOn(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		d.knobs["consumers"] = between(r, 1, 3)
		d.knobs["in-flight"] = oneOf(r, "1", "2", "5", "100")
		d.knobs["work"] = oneOf(r, "0s", "5ms")
		d.unordered = true
		return d
	}
}

// inTwoRounds publishes the rest of the messages while the consumer is away.
func inTwoRounds(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		if d.knobs["messages"] != "1" {
			d.steps = stepsOf("start", publishStep(1), "settle", "stop", "publish", "start", "settle")
		}
		return d
	}
}

// rewound runs the finished jobs again. Those that finished within one millisecond come back in the order of their ids.
func rewound(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		d.steps = stepsOf("start", "publish", "settle", "rewind")
		d.unordered = true
		return d
	}
}

// blockedWorker has a handler whose work outlasts the lock, and that either blocks the event loop or does not.
func blockedWorker(r *rand.Rand) drawn {
	return drawn{setup: bullMQ, knobs: runs.Knobs{
		"messages": "1", "work": "2s", "ack-timeout": "1s", "stalled-interval": "250ms",
		"handler":     oneOf(r, "blocking", "blocking", "async"),
		"slow-times":  oneOf(r, "1", "2", "always"),
		"max-stalled": between(r, 0, 2),
		"limit":       oneOf(r, "default", "5"),
	}}
}

// crashesAmongOthers has a job kill its worker while every other job is at its first, long run.
func crashesAmongOthers(r *rand.Rand) drawn {
	return drawn{setup: bullMQ, unordered: true, knobs: runs.Knobs{
		"messages": between(r, 2, 5), "in-flight": "5", "work": "1m", "slow-times": "1",
		"fail-on": "0", "fail-times": "1", "fail-after": "500ms", "on-fail": "crash",
		"ack-timeout": "1s", "stalled-interval": "250ms", "max-stalled": between(r, 0, 1),
	}}
}

func sqsKind(r *rand.Rand, setup string, verb runs.KnobValue) drawn {
	d := drawn{setup: setup, knobs: drawFailures(r, verb)}
	d.knobs["limit"] = oneOf(r, "default", between(r, 1, 6), between(r, 1, 6))
	d.knobs["in-flight"] = oneOf(r, "1", "2", "3", "5", "10")
	if verb == "hang" || verb == "crash" {
		d.knobs["ack-timeout"] = "2s"
		d.knobs["fail-times"] = between(r, 1, 2)
		d.knobs["fail-on"] = between(r, 0, min(2, must(strconv.Atoi(string(d.knobs["messages"])))-1))
	}
	return d
}

// standardKind compares no order. What a crash takes with it depends on the order, so there a batch has one message.
func standardKind(verb runs.KnobValue) kind {
	return func(r *rand.Rand) drawn {
		d := sqsKind(r, sqsStandard, verb)
		d.unordered = true
		d.knobs["consumers"] = between(r, 1, 3)
		if verb == "crash" {
			d.knobs["in-flight"] = "1"
			d.knobs["consumers"] = "1"
		}
		return d
	}
}

// fifoKind has one consumer and one group, so the order of all deliveries is compared.
func fifoKind(verb runs.KnobValue) kind {
	return func(r *rand.Rand) drawn { return sqsKind(r, sqsFIFO, verb) }
}

// inGroups has several groups and consumers. AWS leaves open which group comes first.
func inGroups(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		d.knobs["keys"] = between(r, 2, 5)
		d.knobs["consumers"] = between(r, 1, 3)
		d.unordered = true
		return d
	}
}

func withDelay(of kind) kind {
	return func(r *rand.Rand) drawn {
		d := of(r)
		d.knobs["retry-delay"] = "1s"
		d.knobs["fail-times"] = between(r, 1, 2)
		return d
	}
}

// slowDelete has a handler outlast the visibility timeout, with or without asking for more time.
func slowDelete(r *rand.Rand) drawn {
	setups := []string{sqsStandard, sqsFIFO}
	return drawn{setup: setups[r.IntN(len(setups))], knobs: runs.Knobs{
		"messages": "1", "consumers": "2", "work": "3s", "slow-times": "1", "ack-timeout": "2s",
		"in-progress": oneOf(r, "none", "none", "300ms"),
		"limit":       oneOf(r, "default", "2", "5"),
	}}
}
