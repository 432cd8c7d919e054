package probes

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
)

// Contrast is a run worth setting beside another.
type Contrast struct {
	// Change says what it does differently.
	Change string
	Plan   Plan
}

// contraster gathers the contrasts of one run.
type contraster struct {
	scenario Scenario
	setup    brokers.Setup
	run      runs.Run
	found    []Contrast
}

// Contrasts lists what to set beside a run of the scenario, the most obvious first. Options are the brokers that its setup could meet.
func (s Scenario) Contrasts(run runs.Run, setups []brokers.Setup, options []runs.Broker) []Contrast {
	setup, err := FindSetup(run.Setup, setups)
	if err != nil {
		return nil
	}
	// The default of a run elsewhere must not lift the limit on the user's own broker.
	if run.Knobs = maps.Clone(run.Knobs); run.Knobs[KnobMaxAttempts] == "none" {
		delete(run.Knobs, KnobMaxAttempts)
	}
	c := &contraster{scenario: s, setup: setup, run: run}
	failing := run.Result.Failing
	poisoned := failing != nil && failing.Fate != runs.Handled
	if poisoned {
		c.addReleases(options, +1)
	}
	// The core experiments have presets for a whole table. The others have them for their point.
	if s.Group != Core {
		c.addPresets()
	}
	if verb, _ := setup.Verb(string(run.Knobs[KnobOnFail])); poisoned && verb.Opposite != "" {
		c.addKnobs(runs.Knobs{KnobOnFail: runs.KnobValue(verb.Opposite)})
	}
	if poisoned {
		c.addReleases(options, -1)
	}
	if failing != nil && !setup.Offsets {
		c.addInFlight()
	}
	c.addPresets()
	if failing != nil {
		c.addReleases(options, +1)
		c.addReleases(options, -1)
	}
	c.addSetups(setups)
	return c.found
}

func (c *contraster) add(change string, setup brokers.Setup, knobs runs.Knobs, broker *runs.Broker) {
	plan, err := c.scenario.Plan(setup, knobs)
	if broker != nil {
		plan = plan.On(*broker)
	}
	if err == nil && !slices.ContainsFunc(c.found, func(other Contrast) bool { return other.Change == change }) {
		c.found = append(c.found, Contrast{change, plan})
	}
}

func (c *contraster) addKnobs(changes runs.Knobs) {
	knobs := runs.Knobs{}
	maps.Copy(knobs, c.run.Knobs)
	maps.DeleteFunc(changes, func(name string, value runs.KnobValue) bool { return knobs[name] == value })
	if maps.Copy(knobs, changes); len(changes) > 0 {
		c.add(report.Knobs(changes), c.setup, knobs, &c.run.Broker)
	}
}

func (c *contraster) addInFlight() {
	if c.run.Knobs["in-flight"] == "1" {
		c.addKnobs(runs.Knobs{"in-flight": "10"})
	} else {
		c.addKnobs(runs.Knobs{"in-flight": "1"})
	}
}

// addPresets goes by the knobs in which the setup's presets differ from each other.
func (c *contraster) addPresets() {
	presets := slices.DeleteFunc(slices.Clone(c.scenario.presets), func(p preset) bool { return p.setup != c.setup.Name })
	for _, p := range presets {
		plan, err := c.scenario.plan(c.setup, p.knobs)
		if err != nil {
			continue
		}
		changes := runs.Knobs{}
		for _, other := range presets {
			for name := range other.knobs {
				changes[name] = plan.values[name]
			}
		}
		delete(changes, KnobBudget)
		c.addKnobs(changes)
	}
}

// addReleases takes the brokers of a later release for a direction of 1, and of an earlier one for -1.
func (c *contraster) addReleases(options []runs.Broker, direction int) {
	release := func(b runs.Broker) string { return semver.MajorMinor("v" + b.Version) }
	for _, option := range options {
		if release(option) != "" && release(c.run.Broker) != "" && semver.Compare(release(option), release(c.run.Broker)) == direction {
			c.add(option.Product+" "+strings.TrimPrefix(release(option), "v"), c.setup, c.run.Knobs, &option)
		}
	}
}

// addSetups keeps the workload, and starts with the setups that are least like this one.
func (c *contraster) addSetups(setups []brokers.Setup) {
	workload := runs.Knobs{}
	for name, value := range c.run.Knobs {
		if !c.setup.HasKnob(name) && name != KnobOnFail && name != KnobKeys {
			workload[name] = value
		}
	}
	likeness := func(s brokers.Setup) (n int) {
		for _, same := range []bool{s.Keeps == c.setup.Keeps, s.Offsets == c.setup.Offsets, s.Transient == c.setup.Transient} {
			if same {
				n++
			}
		}
		return n
	}
	for _, other := range slices.SortedStableFunc(slices.Values(setups), func(a, b brokers.Setup) int { return likeness(a) - likeness(b) }) {
		hasPreset := slices.ContainsFunc(c.scenario.presets, func(p preset) bool { return p.setup == other.Name })
		if other.Name != c.setup.Name && !other.RealOnly && (hasPreset || len(c.scenario.presets) == 0) {
			c.add(other.Name, other, workload, nil)
		}
	}
}
