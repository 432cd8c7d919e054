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

// This file draws the campaign's scenarios. The order of the calls to the random source
// decides what a seed draws, so changing it makes a reported seed draw something else.

// scenario is one that the campaign runs. Its outcome may depend on timing, since it is held only to invariants.
type scenario struct {
	setup string
	knobs runs.Knobs
	steps []string // in the form that stepsOf takes
}

// text returns the scenario's file. It expects nothing to be dropped, and any rewind to be finished.
func (s scenario) text() string {
	lines := []string{fmt.Sprintf("setup = %q", s.setup), stepsOf(s.steps...), "[knobs]"}
	for _, name := range slices.Sorted(maps.Keys(s.knobs)) {
		lines = append(lines, fmt.Sprintf("%s = %q", name, s.knobs[name]))
	}
	lines = append(lines, "[expect]", "fates.dropped = 0")
	if slices.Contains(s.steps, "rewind") {
		lines = append(lines, `replayed = ">= 0"`)
	}
	return strings.Join(lines, "\n")
}

// smaller lists the scenarios that lack one step, or one knob other than the budget. Some are not valid.
func (s scenario) smaller() (all []scenario) {
	for i := range s.steps {
		steps := slices.Delete(slices.Clone(s.steps), i, i+1)
		all = append(all, scenario{s.setup, s.knobs, steps})
	}
	for _, name := range slices.Sorted(maps.Keys(s.knobs)) {
		if name == "budget" {
			continue
		}
		knobs := maps.Clone(s.knobs)
		delete(knobs, name)
		all = append(all, scenario{s.setup, knobs, s.steps})
	}
	return all
}

// chance returns true in that many cases out of a hundred.
func chance(r *rand.Rand, percent int) bool { return r.IntN(100) < percent }

// drawScenario draws a scenario for a setup. It may not be valid.
// rabbitDelaysRetries says whether RabbitMQ's quorum queues have delayed retry, as they do from 4.3.
func drawScenario(r *rand.Rand, setup brokers.Setup, rabbitDelaysRetries bool) scenario {
	knobs := runs.Knobs{
		"budget":    oneOf(r, "150ms", "500ms", "2s", "3s", "4s"),
		"consumers": oneOf(r, "1", "1", "2", "3", "6"),
		"work":      oneOf(r, "0s", "0s", "5ms", "40ms", "150ms"),
		"keys":      between(r, 1, 4),
	}
	if setup.Keyless && chance(r, 20) {
		knobs["keys"] = "none"
	}
	for _, knob := range setup.Knobs {
		values := brokerValues(setup, knob.Name)
		if len(values) == 0 || !chance(r, 55) {
			continue
		}
		if setup.Name == "rabbitmq-quorum" && knob.Name == "retry-delay" && !rabbitDelaysRetries {
			continue
		}
		if knob.Name == "ack-timeout" && isOfClassicQueues(setup) && rabbitDelaysRetries {
			continue // the release that brought delayed retry took that away
		}
		knobs[knob.Name] = oneOf(r, values...)
	}

	steps, published := drawSteps(r, setup, knobs["retention"] == "compact")

	if chance(r, 80) {
		knobs["fail-on"] = drawFailing(r, published)
		knobs["fail-after"] = oneOf(r, "0s", "0s", "0s", "30ms", "200ms")
		knobs["fail-times"] = oneOf(r, "always", "always", "1", "2", "7")
		verb := setup.Verbs[r.IntN(len(setup.Verbs))]
		knobs["on-fail"] = runs.KnobValue(verb.Name)
	}
	crashes := knobs["on-fail"] == "crash" || slices.Contains(steps, crashStep)
	if crashes && setup.HasKnob("session-timeout") {
		knobs["session-timeout"] = "2s"
	}
	// Only a handler that is busy for three intervals is sure to miss its heartbeats.
	if knobs["heartbeat"] == "1s" && chance(r, 50) {
		knobs["work"] = oneOf(r, "900ms", "2500ms", "3200ms")
		knobs["budget"] = oneOf(r, "3s", "4s", "7s")
	}
	if chance(r, 10) {
		knobs["max-attempts"] = oneOf(r, "2", "30")
	}
	return scenario{setup: setup.Name, knobs: knobs, steps: steps}
}

// drawFailing draws the value of fail-on: mostly one of the published messages, and otherwise a list of up to four.
func drawFailing(r *rand.Rand, published int) runs.KnobValue {
	failing := between(r, 0, published-1)
	if chance(r, 30) {
		for range 1 + r.IntN(3) {
			failing += "," + between(r, 0, published-1)
		}
	}
	return failing
}

// crashStep is valid only while the main reader has a consumer.
const crashStep = `crash, reader = "main"`

// campaignValues are the values that the campaign draws for each knob. One that is listed twice comes twice as often.
var campaignValues = map[string][]runs.KnobValue{
	"limit":           {"0", "1", "2", "3", "none"},
	"dead-letter":     {"true", "false"},
	"in-flight":       {"1", "2", "5", "50"},
	"ack-timeout":     {"20ms", "100ms", "1s"},
	"retry-delay":     {"20ms", "300ms"},
	"max-ack-pending": {"1", "3", "1000"},
	"partitions":      {"1", "2", "3"},
	"producer-batch":  {"whole", "single"},
	"acquire-mode":    {"batch_optimized", "record_limit"},
	"offset-reset":    {"earliest", "latest"},
	"fetch-bytes":     {"1"},
	"retention":       {"keep", "keep", "300ms", "1s"},
	"ack":             {"after", "before", "auto"},
	"in-progress":     {"10ms", "50ms", "300ms"},
	"durable":         {"true", "false", "false"},
	"heartbeat":       {"default", "1s"},
	"ttl":             {"none", "none", "30ms", "300ms"},
	"max-length":      {"none", "1", "3", "8"},
	"overflow":        {"drop-head", "reject-publish", "reject-publish", "reject-publish-dlx"},
	"retry-queue":     {"1ms", "50ms", "400ms"},
	"segment-bytes":   {"200", "200", "500", "2000"},
	"pending-limit":   {"1", "3", "100"},

	"commit":           {"each", "2", "5", "20ms", "300ms"},
	"commit-on-revoke": {"false", "true"},
	"poll-interval":    {"none", "200ms", "1s"},

	"stalled-interval": {"100ms", "500ms"},
	"max-stalled":      {"0", "1", "3"},
	"handler":          {"async", "async", "blocking"},
}

// sqsValues replace campaignValues where SQS counts whole seconds, or ElasticMQ ignores the knob.
var sqsValues = map[string][]runs.KnobValue{
	"in-flight":   {"1", "2", "5", "10"},
	"ack-timeout": {"1s"},
	"retry-delay": {"1s"},
	"ttl":         nil,
}

// shareGroupValues replace campaignValues where Kafka's share groups take fewer.
var shareGroupValues = map[string][]runs.KnobValue{
	"limit":       {"2", "3", "5"},
	"ack-timeout": {"1s"},
	"dead-letter": nil,
}

// brokerValues returns values of a knob that the lab's brokers take. With none, the knob is not drawn.
func brokerValues(setup brokers.Setup, knob string) []runs.KnobValue {
	if values, differ := shareGroupValues[knob]; differ && setup.Name == "kafka-share" {
		return values
	}
	if values, differ := sqsValues[knob]; differ && setup.Product == "SQS" {
		return values
	}
	if knob == "retention" && setup.Compacts {
		return []runs.KnobValue{"keep", "keep", "300ms", "1s", "compact"}
	}
	if knob == "in-flight" && setup.HasKnob("heartbeat") {
		return append(slices.Clone(campaignValues[knob]), "unlimited")
	}
	if knob == "retention" && setup.ExpiresBySegment {
		return []runs.KnobValue{"keep", "1s", "1s", "1s"}
	}
	return campaignValues[knob]
}

func isOfClassicQueues(setup brokers.Setup) bool {
	return setup.Name == "rabbitmq-classic" || setup.Name == "rabbitmq-fanout"
}

// drawSteps draws a start and a publish in either order, up to six more steps, and sometimes a rewind.
// It also returns how many messages they publish.
func drawSteps(r *rand.Rand, setup brokers.Setup, compacts bool) (steps []string, published int) {
	publish := func() string {
		count := 1 + r.IntN(12)
		published += count
		return publishStep(count)
	}
	steps = []string{"start", publish()}
	if chance(r, 25) {
		slices.Reverse(steps)
	}

	choices := []string{
		"start", "stop", "stop", "publish", "publish", "settle", "wait", "wait", "fix", "resume", "other reader",
		crashStep, crashStep,
	}
	switch {
	case compacts:
		choices = append(choices, "compact")
	case setup.ExpiresBySegment:
		choices = append(choices, "expire", "expire")
	case setup.HasKnob("retention"):
		choices = append(choices, "trim")
	}
	for range r.IntN(7) {
		switch step := choices[r.IntN(len(choices))]; step {
		case "publish":
			steps = append(steps, publish())
		case "wait":
			steps = append(steps, fmt.Sprintf("wait, for = %q", oneOf(r, "10ms", "100ms", "400ms")))
		case "other reader":
			steps = append(steps, `start, reader = "other", consumers = 1`)
		case "expire": // only a publish makes the broker look at the age
			steps = append(steps, `wait, for = "1100ms"`, publish())
		case "trim":
			steps = append(steps, trimStep(r.IntN(published)))
		default:
			steps = append(steps, step)
		}
	}

	if chance(r, 15) {
		steps = append(steps, "rewind")
	}
	return steps, published
}
