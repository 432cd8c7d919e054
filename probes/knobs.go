package probes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// The names of the knobs that other packages act on.
const (
	KnobMessages = "messages"
	KnobWork     = "work"
	KnobBudget   = "budget"
	KnobFailOn   = "fail-on"
	KnobOnFail   = "on-fail"
)

const (
	maxInFlight = 65535 // the widest prefetch that AMQP can carry
	maxCount    = 1_000_000_000
	maxDuration = 24 * time.Hour
)

// settings are a run's knobs, parsed.
type settings struct {
	brokers.Settings
	messages, firstMessage, consumers int
	work, budget                      time.Duration
	failOn                            runs.OptInt
	failTimes                         runs.OptInt // unset for always
	onFail                            string
}

// definition is one knob.
type definition struct {
	name, meaning string
	// fallback is the default of a knob that every setup has. A setup declares its others itself.
	fallback runs.KnobValue
	// stops are the values that the picker steps through.
	stops string
	// parse stores a value and returns its usual spelling. Its error says what would be valid.
	parse func(s *settings, text string) (string, error)
}

// definitions are in the order in which knobs are shown: those that most change an outcome come first.
var definitions = []definition{
	{name: KnobOnFail, meaning: "the consumer's answer to a failure"},
	{
		name: "limit", meaning: "how often the broker delivers a message", stops: "default none 2 3 5 10",
		parse: func(s *settings, text string) (string, error) {
			s.Limit.None = text == "none"
			return numberOrWord(&s.Limit.Count, text, -1, maxCount, "default", "none")
		},
	},
	{
		name: "dead-letter", meaning: "whether there is a dead-letter queue", stops: "false true",
		parse: func(s *settings, text string) (string, error) { return either(&s.DeadLetter, text, "false", "true") },
	},
	{
		name: "in-flight", meaning: "how many messages a consumer asks for at once", stops: "1 2 5 10 50 100 500",
		parse: func(s *settings, text string) (string, error) { return number(&s.InFlight, text, 1, maxInFlight) },
	},
	{
		name: "max-ack-pending", meaning: "how many messages may await an ack", stops: "1 2 5 10 100 1000",
		parse: func(s *settings, text string) (string, error) { return number(&s.MaxAckPending, text, 1, maxCount) },
	},
	{
		name: "producer-batch", meaning: "one batch per partition, or per message", stops: "whole single",
		parse: func(s *settings, text string) (string, error) {
			return either(&s.SingleBatches, text, "whole", "single")
		},
	},
	{
		name: "partitions", meaning: "partitions, with one key in each", stops: "1 2 3 6 12",
		parse: func(s *settings, text string) (string, error) {
			return number(&s.Partitions, text, 1, runs.MaxPartitions)
		},
	},
	{
		name: "consumers", meaning: "how many consumers there are", fallback: "1", stops: "1 2 3 4 6 9 12",
		parse: func(s *settings, text string) (string, error) {
			return number(&s.consumers, text, 1, runs.MaxConsumers)
		},
	},
	{
		name: KnobMessages, meaning: "how many messages are published", fallback: "10", stops: "10 20 50 100 120 500 1000 10000",
		parse: func(s *settings, text string) (string, error) { return number(&s.messages, text, 1, runs.MaxMessages) },
	},
	{
		name: KnobWork, meaning: "the time to handle one message", fallback: "0s", stops: "0s 1ms 5ms 10ms 50ms 100ms 250ms 500ms 1s",
		parse: func(s *settings, text string) (string, error) { return duration(&s.work, text, 0) },
	},
	{
		name: KnobFailOn, meaning: "the number of the message that fails", fallback: "none", stops: "none 1 2 3 5 10 50",
		parse: func(s *settings, text string) (string, error) {
			return numberOrWord(&s.failOn, text, 0, maxCount, "none")
		},
	},
	{
		name: "fail-times", meaning: "how often it fails", fallback: "always", stops: "1 2 3 5 10 25 always",
		parse: func(s *settings, text string) (string, error) {
			return numberOrWord(&s.failTimes, text, 0, maxCount, "always")
		},
	},
	{
		name: KnobBudget, meaning: "the time after which the run is ended", fallback: "45s", stops: "3s 10s 45s 2m 10m",
		parse: func(s *settings, text string) (string, error) { return duration(&s.budget, text, time.Millisecond) },
	},
	{
		name: "first-message", meaning: "the number of the first message", fallback: "0", stops: "0 1",
		parse: func(s *settings, text string) (string, error) {
			return number(&s.firstMessage, text, 0, runs.MaxMessages)
		},
	},
}

func knobNames(knobs []definition) []string {
	names := make([]string, len(knobs))
	for i, knob := range knobs {
		names[i] = knob.name
	}
	return names
}

// setupKnob is a knob as one setup has it.
type setupKnob struct {
	definition
	native string
}

// knobsOf lists the knobs that a setup has, with its own defaults and verbs.
func knobsOf(setup brokers.Setup) []setupKnob {
	var knobs []setupKnob
	for _, d := range definitions {
		declared := slices.IndexFunc(setup.Knobs, func(k brokers.Knob) bool { return k.Name == d.name })
		switch {
		case d.name == KnobOnFail:
			knobs = append(knobs, setupKnob{definition: withVerbs(d, setup)})
		case declared >= 0:
			d.fallback = setup.Knobs[declared].Default
			knobs = append(knobs, setupKnob{d, setup.Knobs[declared].Native})
		case d.fallback != "":
			knobs = append(knobs, setupKnob{definition: d})
		}
	}
	return knobs
}

func withVerbs(d definition, setup brokers.Setup) definition {
	var verbs []string
	for _, verb := range setup.Verbs {
		verbs = append(verbs, verb.Name)
	}
	d.fallback, d.stops = runs.KnobValue(verbs[0]), strings.Join(verbs, " ")
	d.parse = func(s *settings, text string) (string, error) {
		if !slices.Contains(verbs, text) {
			return "", fmt.Errorf("one of the verbs of %s: %s%s", setup.Name, strings.Join(verbs, ", "), suggestion(text, verbs))
		}
		s.onFail = text
		return text, nil
	}
	return d
}

func number(into *int, text string, least, most int) (string, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return "", fmt.Errorf("a whole number from %d to %d", least, most)
	}
	*into = n
	return strconv.Itoa(n), nil
}

// numberOrWord leaves into unset for a word.
func numberOrWord(into *runs.OptInt, text string, least, most int, words ...string) (string, error) {
	if slices.Contains(words, text) {
		return text, nil
	}
	spelling, err := number(&into.N, text, least, most)
	if err != nil {
		return "", fmt.Errorf("%s or %w", strings.Join(words, ", "), err)
	}
	into.Set = true
	return spelling, nil
}

func either(into *bool, text, no, yes string) (string, error) {
	if text != no && text != yes {
		return "", fmt.Errorf("%s or %s", no, yes)
	}
	*into = text == yes
	return text, nil
}

func duration(into *time.Duration, text string, least time.Duration) (string, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < least || d > maxDuration {
		return "", fmt.Errorf("a time with its unit, such as 50ms or 3s, from %s to %s", least, spell(maxDuration))
	}
	*into = d
	return spell(d), nil
}

// spell writes a duration without its empty units: 2m, not 2m0s.
func spell(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
