//go:build lab

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/runs"
)

// scenario is one of the campaign's. Its outcome may depend on timing, since only invariants are asked of it.
type scenario struct {
	setup string
	knobs runs.Knobs
	steps []string // each its action, with any keys after a comma
}

// text is the scenario as a gate that expects nothing to be dropped, and any rewind to be finished.
func (s scenario) text() string {
	lines := []string{fmt.Sprintf("setup = %q", s.setup), stepsOf(slices.Clone(s.steps)...), "[knobs]"}
	for _, name := range slices.Sorted(maps.Keys(s.knobs)) {
		lines = append(lines, fmt.Sprintf("%s = %q", name, s.knobs[name]))
	}
	lines = append(lines, "[expect]", "fates.dropped = 0")
	if slices.Contains(s.steps, "rewind") {
		lines = append(lines, `replayed = ">= 0"`)
	}
	return strings.Join(lines, "\n")
}

// smaller lists the scenarios that lack one step or one knob. Some are not valid.
func (s scenario) smaller() (all []scenario) {
	for i := range s.steps {
		all = append(all, scenario{s.setup, s.knobs, slices.Delete(slices.Clone(s.steps), i, i+1)})
	}
	for _, name := range slices.Sorted(maps.Keys(s.knobs)) {
		if name != "budget" {
			knobs := maps.Clone(s.knobs)
			delete(knobs, name)
			all = append(all, scenario{s.setup, knobs, s.steps})
		}
	}
	return all
}

func chance(r *rand.Rand, percent int) bool { return r.IntN(100) < percent }

// drawScenario may give one that is not valid. delays is false of a RabbitMQ that has no delayed retry.
func drawScenario(r *rand.Rand, setup brokers.Setup, delays bool) scenario {
	s := scenario{setup: setup.Name, knobs: runs.Knobs{
		"budget": oneOf(r, "150ms", "500ms", "2s", "3s", "4s"), "consumers": oneOf(r, "1", "1", "2", "3", "6"),
		"work": oneOf(r, "0s", "0s", "5ms", "40ms", "150ms"), "keys": between(r, 1, 4),
	}}
	for _, knob := range setup.Knobs {
		values := brokerValues(setup, knob.Name)
		if len(values) > 0 && chance(r, 55) && (delays || knob.Name != "retry-delay" || !setup.BlindAcks) {
			s.knobs[knob.Name] = oneOf(r, values...)
		}
	}
	published := 0
	s.steps, published = drawSteps(r, setup, s.knobs["retention"] == "compact")
	if chance(r, 80) {
		s.knobs["fail-on"], s.knobs["fail-times"] = between(r, 0, published-1), oneOf(r, "always", "always", "1", "2", "7")
		s.knobs["on-fail"] = runs.KnobValue(setup.Verbs[r.IntN(len(setup.Verbs))].Name)
	}
	if s.knobs["on-fail"] == "crash" && setup.HasKnob("session-timeout") {
		s.knobs["session-timeout"] = "2s"
	}
	if chance(r, 10) {
		s.knobs["max-attempts"] = oneOf(r, "2", "30")
	}
	return s
}

// brokerValues are those that the lab's brokers take.
func brokerValues(setup brokers.Setup, knob string) []runs.KnobValue {
	if setup.Name == "kafka-share" {
		if values, differ := map[string][]runs.KnobValue{"limit": {"2", "3", "5"}, "ack-timeout": {"1s"}, "dead-letter": nil}[knob]; differ {
			return values
		}
	}
	if knob == "retention" && setup.Compacts {
		return []runs.KnobValue{"keep", "keep", "300ms", "1s", "compact"}
	}
	return map[string][]runs.KnobValue{
		"limit": {"0", "1", "2", "3", "none"}, "dead-letter": {"true", "false"}, "in-flight": {"1", "2", "5", "50"},
		"ack-timeout": {"20ms", "100ms", "1s"}, "retry-delay": {"20ms", "300ms"}, "max-ack-pending": {"1", "3", "1000"},
		"partitions": {"1", "2", "3"}, "producer-batch": {"whole", "single"}, "acquire-mode": {"batch_optimized", "record_limit"},
		"offset-reset": {"earliest", "latest"}, "fetch-bytes": {"1"}, "retention": {"keep", "keep", "300ms", "1s"},
	}[knob]
}

func drawSteps(r *rand.Rand, setup brokers.Setup, compacts bool) (steps []string, published int) {
	publish := func() string {
		count := 1 + r.IntN(12)
		published += count
		return fmt.Sprint("publish, count = ", count)
	}
	steps = []string{"start", publish()}
	if chance(r, 25) {
		slices.Reverse(steps)
	}
	for range r.IntN(7) {
		choices := []string{"start", "stop", "stop", "publish", "publish", "settle", "wait", "wait", "fix", "resume", "other reader"}
		if compacts {
			choices = append(choices, "compact")
		} else if setup.HasKnob("retention") {
			choices = append(choices, "trim")
		}
		switch step := choices[r.IntN(len(choices))]; step {
		case "publish":
			steps = append(steps, publish())
		case "wait":
			steps = append(steps, fmt.Sprintf("wait, for = %q", oneOf(r, "10ms", "100ms", "400ms")))
		case "other reader":
			steps = append(steps, `start, reader = "other", consumers = 1`)
		case "trim":
			steps = append(steps, fmt.Sprint("trim, through = ", r.IntN(published)))
		default:
			steps = append(steps, step)
		}
	}
	if chance(r, 15) {
		steps = append(steps, "rewind")
	}
	return steps, published
}
