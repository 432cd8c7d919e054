//go:build lab

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"ackscope/runs"
)

// each applies every variation to every kind.
func each(base kinds, variations ...func(kind) kind) (all kinds) {
	for _, vary := range variations {
		for _, k := range base {
			all = append(all, vary(k))
		}
	}
	return all
}

// shared gives the work to several consumers. It suits verbs that return only the failing message.
func shared(base kind) kind {
	return func(r *rand.Rand) drawn {
		d := base(r)
		d.knobs["consumers"], d.unordered = between(r, 2, 4), true
		if d.setup != "rabbitmq-quorum" {
			d.knobs["partitions"] = between(r, 1, 3)
		}
		return d
	}
}

// oneEach has several consumers hold one message at a time, so that a crash or a timeout returns no neighbour.
func oneEach(base kind) kind {
	return func(r *rand.Rand) drawn {
		d := shared(base)(r)
		d.knobs["in-flight"] = "1"
		if d.setup == "kafka-share" {
			// With more partitions, the outcome depends on which of them a crashed member keeps until its session ends.
			d.knobs["acquire-mode"], d.knobs["partitions"] = "record_limit", "1"
		}
		return d
	}
}

func delayed(base kind) kind {
	return func(r *rand.Rand) drawn {
		d := base(r)
		d.knobs["retry-delay"], d.knobs["fail-times"], d.unordered = "300ms", between(r, 1, 3), true
		return d
	}
}

// inRounds starts, publishes and stops several times over.
func inRounds(base kind) kind {
	return func(r *rand.Rand) drawn {
		d := base(r)
		var steps []string
		published := 0
		for range 2 + r.IntN(3) {
			count := 1 + r.IntN(5)
			published += count
			steps = append(steps, "start", fmt.Sprint("publish, count = ", count), "settle", "stop")
		}
		delete(d.knobs, "messages")
		d.knobs["fail-on"], d.steps = between(r, 0, published-1), stepsOf(append(steps, "start")...)
		return d
	}
}

// trimmedInRounds cuts the log each time that its reader is away.
func trimmedInRounds(r *rand.Rand) drawn {
	steps, published := []string{"start", "publish, count = 1", "settle"}, 1
	for range 2 + r.IntN(2) {
		count := 1 + r.IntN(5)
		published += count
		trim := fmt.Sprint("trim, through = ", r.IntN(published))
		steps = slices.Concat(steps, []string{"stop", fmt.Sprint("publish, count = ", count), trim, "start", "settle"})
	}
	return drawn{setup: string(oneOf(r, "kafka-share", "kafka-group")), knobs: runs.Knobs{}, steps: stepsOf(steps...)}
}

// overdueTogether has every consumer pass its timeout with its first message.
func overdueTogether(r *rand.Rand) drawn {
	consumers := between(r, 2, 3)
	return drawn{setup: "rabbitmq-quorum", unordered: true, knobs: runs.Knobs{
		"consumers": consumers, "messages": consumers, "in-flight": "1", "work": "4s", "slow-times": "1", "ack-timeout": "1s",
		"limit": oneOf(r, "0", "default"), "dead-letter": "true",
	}}
}
