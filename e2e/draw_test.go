//go:build lab

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

// drawn is a scenario in which what happens to each message does not depend on timing.
type drawn struct {
	setup string
	knobs runs.Knobs
	steps string // TOML, or empty for the default steps
	// unordered is set if the order among messages does, as it does with several consumers or a delayed retry.
	unordered bool
}

func (d drawn) String() string { return d.setup + " " + report.Knobs(d.knobs) + " " + d.steps }

func oneOf(r *rand.Rand, values ...runs.KnobValue) runs.KnobValue { return values[r.IntN(len(values))] }

func between(r *rand.Rand, least, most int) runs.KnobValue {
	return runs.KnobValue(fmt.Sprint(least + r.IntN(most-least+1)))
}

// drawWorkload stays under 32 messages. With that many answers pending, a real
// RabbitMQ channel regroups them, and the order then depends on timing.
func drawWorkload(r *rand.Rand) runs.Knobs {
	messages := 1 + r.IntN(24)
	return runs.Knobs{
		"messages": between(r, messages, messages), "fail-on": between(r, 0, messages-1), "fail-times": between(r, 1, 12),
		"in-flight": oneOf(r, "1", "2", "3", "5", "10", "100"), "keys": between(r, 1, 3), "replicas": oneOf(r, "default", "1"),
	}
}

// kinds are drawn in turn, so that even a few scenarios cover every verb.
type kinds []kind

type kind func(*rand.Rand) drawn

func (k kinds) draw(r *rand.Rand, n int) drawn { return k[n%len(k)](r) }

func kafkaKinds() kinds {
	return slices.Concat(
		kinds{share("release"), share("crash"), share("release"), share("hang"), share("reject"), share("crash"), share("release"), trimmed, compacted},
		offsetKinds("kafka-group", "retry", "stop", "skip", "set-aside", "pause", "crash", "hang"),
		kinds{shared(share("release")), shared(share("reject")), oneEach(share("hang")), oneEach(share("crash")), inRounds(share("release")), trimmedInRounds},
		each(offsetKinds("kafka-group", "retry", "set-aside"), shared, inRounds))
}

// rabbitKinds draws delayed retry only for a broker that has it.
func rabbitKinds(delaysRetries bool) kinds {
	all := slices.Concat(
		kinds{quorum("nack"), quorum("reject"), quorum("crash"), quorum("hang"), quorum("discard"), quorum("nack"), quorum("reject"), quorum("crash")},
		offsetKinds("rabbitmq-stream", "retry", "stop", "skip", "set-aside", "crash", "hang"),
		each(kinds{quorum("nack"), quorum("reject"), quorum("discard")}, shared, inRounds),
		kinds{oneEach(quorum("hang")), oneEach(quorum("crash")), overdueTogether},
		each(offsetKinds("rabbitmq-stream", "retry", "skip"), inRounds))
	if delaysRetries {
		all = append(all, delayed(quorum("reject")), delayed(oneEach(quorum("crash"))), delayed(shared(quorum("reject"))))
	}
	return all
}

func share(verb runs.KnobValue) kind {
	return func(r *rand.Rand) drawn {
		knobs := drawWorkload(r)
		knobs["on-fail"], knobs["producer-batch"] = verb, oneOf(r, "whole", "single")
		knobs["acquire-mode"] = oneOf(r, "batch_optimized", "batch_optimized", "record_limit")
		knobs["limit"], knobs["fail-times"] = oneOf(r, "default", between(r, 2, 10), between(r, 2, 10)), oneOf(r, knobs["fail-times"], "always")
		if verb == "hang" {
			knobs["ack-timeout"], knobs["limit"] = "2s", between(r, 2, 3)
		}
		return drawn{setup: "kafka-share", knobs: knobs}
	}
}

func quorum(verb runs.KnobValue) kind {
	return func(r *rand.Rand) drawn {
		knobs := drawWorkload(r)
		knobs["on-fail"], knobs["dead-letter"] = verb, oneOf(r, "true", "false")
		knobs["limit"] = oneOf(r, "default", "none", between(r, 0, 6), between(r, 0, 6))
		knobs["fail-times"] = oneOf(r, knobs["fail-times"], knobs["fail-times"], "25")
		if verb == "hang" {
			knobs["ack-timeout"], knobs["fail-times"] = "2s", between(r, 1, 2)
		}
		return drawn{setup: "rabbitmq-quorum", knobs: knobs}
	}
}

func offsetKinds(setup string, verbs ...runs.KnobValue) (all kinds) {
	for _, verb := range verbs {
		all = append(all, func(r *rand.Rand) drawn {
			d := drawn{setup: setup, knobs: drawWorkload(r)}
			d.knobs["on-fail"], d.knobs["retry-delay"] = verb, oneOf(r, "none", "10ms")
			if setup == "kafka-group" {
				d.knobs["producer-batch"], d.knobs["fetch-bytes"] = oneOf(r, "whole", "single"), oneOf(r, "default", "1")
			}
			switch {
			case verb == "hang":
				d.knobs["budget"] = "3s"
			case verb == "crash" && setup == "kafka-group":
				d.knobs["session-timeout"], d.knobs["fail-times"] = "2s", between(r, 1, 2)
			case verb == "pause" || verb == "stop":
				d.steps = stepsOf("start", "publish", "settle", "fix", "resume")
			}
			return d
		})
	}
	return all
}

// stepsOf takes each step as its action, with any keys after a comma.
func stepsOf(steps ...string) string {
	for i, step := range steps {
		action, keys, found := strings.Cut(step, ",")
		if steps[i] = fmt.Sprintf("{do = %q}", action); found {
			steps[i] = fmt.Sprintf("{do = %q,%s}", action, keys)
		}
	}
	return "step = [" + strings.Join(steps, ", ") + "]"
}

// trimmed has a reader come back to a log that was cut while it was away.
func trimmed(r *rand.Rand) drawn {
	read, unread := 1+r.IntN(5), 1+r.IntN(10)
	d := drawn{setup: "kafka-share", knobs: runs.Knobs{"producer-batch": oneOf(r, "whole", "single")}, steps: stepsOf(
		"start", fmt.Sprint("publish, count = ", read), "settle", "stop", fmt.Sprint("publish, count = ", unread),
		fmt.Sprint("trim, through = ", r.IntN(read+unread)), "start", "settle", "publish, count = 1")}
	if r.IntN(3) > 0 {
		d.setup, d.knobs["offset-reset"] = "kafka-group", oneOf(r, "earliest", "latest")
	}
	return d
}

// compacted has one reader come back to a compacted log, and another start on it.
func compacted(r *rand.Rand) drawn {
	updates := func() (steps []string) {
		for range 1 + r.IntN(5) {
			steps = append(steps, fmt.Sprintf("publish, count = %s, key = %q, tombstone = %v", between(r, 1, 2), oneOf(r, "a", "b", "c"), r.IntN(4) == 0))
		}
		return steps
	}
	return drawn{setup: "kafka-group", knobs: runs.Knobs{"retention": "compact"}, steps: stepsOf(slices.Concat(
		[]string{"start"}, updates(), []string{"settle", "stop"}, updates(),
		[]string{fmt.Sprint("compact, keep-tombstones = ", r.IntN(3) == 0), "start", "settle", `start, reader = "new"`})...)}
}
