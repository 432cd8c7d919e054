package probes

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// watchableLength is about how long a run should take for a person to follow it.
const watchableLength = 3 * time.Second

// Plan is an experiment on a setup, with every knob decided and valid.
type Plan struct {
	scenario Scenario
	setup    brokers.Setup
	values   runs.Knobs
	settings settings
}

// Knob is a setting that an experiment has on a setup.
type Knob struct {
	Name    string
	Value   runs.KnobValue
	Meaning string
	// Native is the broker's own name for the knob or its value, where it has one.
	Native string

	stops []string
}

// Step returns the next value worth trying, upwards for a direction of 1 and downwards for -1.
func (k Knob) Step(direction int) runs.KnobValue {
	at := slices.Index(k.stops, string(k.Value))
	if at < 0 {
		// The value lies between two stops, or beyond the last.
		at = slices.IndexFunc(k.stops, func(stop string) bool { return magnitude(stop) > magnitude(string(k.Value)) })
		if at < 0 {
			at = len(k.stops)
		}
		if direction > 0 {
			at--
		}
	}
	return runs.KnobValue(k.stops[(at+direction+len(k.stops))%len(k.stops)])
}

// magnitude orders numbers and times. A word counts as 0.
func magnitude(value string) int64 {
	if d, err := time.ParseDuration(value); err == nil {
		return int64(d)
	}
	n, _ := strconv.ParseInt(value, 10, 64)
	return n
}

// Knobs lists the knobs of the experiment on a setup. Later wins: the setup's
// default, the scenario, its table for that setup, and then the overrides.
// The values are not checked.
func (s Scenario) Knobs(setup brokers.Setup, overrides runs.Knobs) []Knob {
	var knobs []Knob
	for _, k := range knobsOf(setup) {
		knob := Knob{Name: k.name, Value: k.fallback, Meaning: k.meaning, Native: k.native, stops: strings.Fields(k.stops)}
		for _, layer := range []runs.Knobs{s.knobs, s.setups[setup.Name], overrides} {
			if value, set := layer[k.name]; set {
				knob.Value = runs.KnobValue(strings.ToLower(strings.TrimSpace(string(value))))
			}
		}
		if verb, known := setup.Verb(string(knob.Value)); known && k.name == KnobOnFail {
			knob.Native = verb.Means
		}
		knobs = append(knobs, knob)
	}
	return knobs
}

// Plan checks the knobs of the experiment on a setup. Its errors match brokers.ErrInvalid.
func (s Scenario) Plan(setup brokers.Setup, overrides runs.Knobs) (Plan, error) {
	defined := knobsOf(setup)
	if err := checkNames(setup, defined, overrides); err != nil {
		return Plan{}, err
	}
	p := Plan{scenario: s, setup: setup, values: runs.Knobs{}}
	p.settings.Partitions = 1
	for i, knob := range s.Knobs(setup, overrides) {
		spelling, err := defined[i].parse(&p.settings, string(knob.Value))
		if err != nil {
			return Plan{}, brokers.Invalid("%s is %q, but must be %w", knob.Name, knob.Value, err)
		}
		p.values[knob.Name] = runs.KnobValue(spelling)
	}
	first, last := p.settings.firstMessage, p.settings.firstMessage+p.settings.messages-1
	if failOn := p.settings.failOn; failOn.Set && (failOn.N < first || failOn.N > last) {
		return Plan{}, brokers.Invalid("fail-on is %d, but the messages are numbered %d to %d; set fail-on to one of them, or to none", failOn.N, first, last)
	}
	return p, nil
}

func checkNames(setup brokers.Setup, defined []setupKnob, overrides runs.Knobs) error {
	var has []string
	for _, knob := range defined {
		has = append(has, knob.name)
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if !slices.Contains(has, name) {
			return brokers.Invalid("%s has no knob %q%s; its knobs are %s", setup.Name, name, suggestion(name, has), strings.Join(has, ", "))
		}
	}
	return nil
}

// WatchableWork is a time per message at which the run lasts a few seconds.
func (p Plan) WatchableWork() runs.KnobValue {
	sharing := p.settings.consumers
	if p.setup.Solo {
		sharing = 1
	}
	work := watchableLength * time.Duration(sharing) / time.Duration(p.settings.messages)
	return runs.KnobValue(spell(max(work.Round(time.Millisecond), p.settings.work)))
}

// message is the index-th of the run. A key lives in one partition, so each partition has its own.
func (p Plan) message(index int) brokers.Message {
	partition := index % p.settings.Partitions
	return brokers.Message{Number: p.settings.firstMessage + index, Key: "k" + strconv.Itoa(partition), Partition: partition}
}

func (p Plan) fails(message, attempt int) bool {
	return p.settings.failOn.Is(message) && (!p.settings.failTimes.Set || attempt <= p.settings.failTimes.N)
}
