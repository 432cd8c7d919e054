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

// Knob is a setting that an experiment has on a setup.
type Knob struct {
	Name    string
	Value   runs.KnobValue
	Meaning string
	// Native is the broker's own name for the knob or its value, where it has one.
	Native string
	// Rare is true for a knob that matters only where it is moved from its default.
	Rare bool

	line  int // in the scenario's file
	known setupKnob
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

// Knobs lists the knobs of the experiment on a setup, the most telling first. Later wins: the
// setup's default, the scenario, its table for that setup, and then the overrides, whose names
// must have their usual spelling. The values are not checked.
func (s Scenario) Knobs(setup brokers.Setup, overrides runs.Knobs) []Knob {
	return s.layered(setup, layerOf(overrides))
}

func layerOf(values runs.Knobs) layer {
	l := layer{}
	for name, value := range values {
		l[name] = setting{value: value}
	}
	return l
}

func (s Scenario) layered(setup brokers.Setup, overrides layer) []Knob {
	own := layer{}
	maps.Copy(own, s.knobs)
	maps.Copy(own, s.tableFor(setup.Name).knobs)

	var featured, others []Knob
	oneKeyEach := setting{value: "1"}
	for _, k := range knobsOf(setup) {
		chosen := setting{value: k.fallback}
		if k.name == KnobKeys {
			chosen = oneKeyEach
		}
		for _, l := range []layer{own, overrides} {
			if set, found := l[k.name]; found {
				chosen = set
			}
		}
		knob := Knob{Name: k.name, Value: chosen.value, Meaning: k.meaning, Native: k.native, Rare: k.rare, line: chosen.line, known: k, stops: strings.Fields(k.stops)}
		if usual, err := k.read(new(settings), knob.Value); err == nil {
			if knob.Value = usual; k.name == KnobPartitions {
				oneKeyEach.value = usual
			}
		}
		if verb, known := setup.Verb(string(knob.Value)); known && k.name == KnobOnFail {
			knob.Native = verb.Means
		}
		if _, set := own[k.name]; set && k.rare {
			featured = append(featured, knob)
		} else {
			others = append(others, knob)
		}
	}
	return append(featured, others...)
}
