package scenario

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/probes/internal/knobs"
	"ackscope/runs"
	"ackscope/runs/report"
)

// Contrast is a run that is worth comparing with another, because it changes one thing.
type Contrast struct {
	// Change says what it does differently.
	Change string
	Plan   Plan
}

// The two directions from a broker's release, as semver.Compare gives them.
const (
	earlierRelease = -1
	laterRelease   = +1
)

// contrastFinder gathers the contrasts of one run. It keeps the first of each Change, so
// the order of its calls is the order of the list.
type contrastFinder struct {
	scenario Scenario
	setup    brokers.Setup
	run      runs.Run
	options  []runs.Broker
	found    []Contrast
}

// Contrasts lists the runs to compare with a run of the scenario, the most obvious first.
// The options are the brokers that its setup could meet.
func (s Scenario) Contrasts(run runs.Run, setups []brokers.Setup, options []runs.Broker) []Contrast {
	setup, err := FindSetup(run.Setup, setups)
	if err != nil {
		return nil
	}
	run.Knobs = asOverrides(run.Knobs)
	f := &contrastFinder{scenario: s, setup: setup, run: run, options: options}
	hasFailure := run.Result.Failing != nil
	wasNeverHandled := hasFailure && run.Result.Failing.Fate != runs.Handled

	if wasNeverHandled {
		f.addReleases(laterRelease)
	}
	// A core experiment has presets to fill a table. Another has them to make its point, so they come early.
	if s.Group != Core {
		f.addPresets()
	}
	if wasNeverHandled {
		f.addOppositeVerb()
		f.addReleases(earlierRelease)
	}
	if hasFailure && !setup.Offsets {
		f.addOtherInFlight()
	}
	f.addPresets()
	if hasFailure {
		f.addReleases(laterRelease)
		f.addReleases(earlierRelease)
	}
	f.addSetups(setups)
	return f.found
}

// Trial plans a run of the scenario again, on the same broker, with some knobs changed. It has no expectations,
// since those were written for the run as it was.
func (s Scenario) Trial(run runs.Header, changes runs.Knobs, setups []brokers.Setup) (Plan, error) {
	setup, err := FindSetup(run.Setup, setups)
	if err != nil {
		return Plan{}, err
	}
	values := asOverrides(run.Knobs)
	maps.Copy(values, changes)
	s.Expectations = nil
	plan, err := s.Plan(setup, LayerOf(values))
	plan.Broker = &run.Broker
	return plan, err
}

// asOverrides returns the knobs of a run, for making another like it.
func asOverrides(recorded runs.Knobs) runs.Knobs {
	values := runs.Knobs{}
	maps.Copy(values, recorded)
	// Passed on as an override, this default would lift the limit that the user's own broker gets.
	if values[knobs.MaxAttempts] == "none" {
		delete(values, knobs.MaxAttempts)
	}
	return values
}

// add passes over a contrast that cannot be planned. With a nil broker, it meets the one that is chosen.
func (f *contrastFinder) add(change string, setup brokers.Setup, values runs.Knobs, broker *runs.Broker) {
	if slices.ContainsFunc(f.found, func(other Contrast) bool { return other.Change == change }) {
		return
	}
	plan, err := f.scenario.Plan(setup, LayerOf(values))
	if err != nil {
		return
	}
	plan.Broker = broker
	f.found = append(f.found, Contrast{Change: change, Plan: plan})
}

// addKnobs adds the same run with some knobs changed, unless it already has those values.
func (f *contrastFinder) addKnobs(changes runs.Knobs) {
	maps.DeleteFunc(changes, func(name string, value runs.KnobValue) bool { return f.run.Knobs[name] == value })
	if len(changes) == 0 {
		return
	}
	values := runs.Knobs{}
	maps.Copy(values, f.run.Knobs)
	maps.Copy(values, changes)
	f.add(report.Knobs(changes), f.setup, values, new(f.run.Broker))
}

func (f *contrastFinder) addOppositeVerb() {
	verb, _ := f.setup.Verb(string(f.run.Knobs[knobs.OnFail]))
	if verb.Opposite != "" {
		f.addKnobs(runs.Knobs{knobs.OnFail: runs.KnobValue(verb.Opposite)})
	}
}

// addOtherInFlight compares one message at a time with several.
func (f *contrastFinder) addOtherInFlight() {
	if f.run.Knobs[knobs.InFlight] == "1" {
		f.addKnobs(runs.Knobs{knobs.InFlight: "10"})
	} else {
		f.addKnobs(runs.Knobs{knobs.InFlight: "1"})
	}
}

// addPresets adds each preset of the setup. It changes every knob that any of those presets sets,
// so that a run of one preset is compared with the whole of another.
func (f *contrastFinder) addPresets() {
	presets := f.scenario.presetsFor(f.setup.Name)
	for _, preset := range presets {
		plan, err := f.scenario.Plan(f.setup, preset.Knobs)
		if err != nil {
			continue
		}
		changes := runs.Knobs{}
		for _, other := range presets {
			for name := range other.Knobs {
				changes[name] = plan.Values[name]
			}
		}
		delete(changes, knobs.Budget)
		f.addKnobs(changes)
	}
}

func (s Scenario) presetsFor(setup string) []Preset {
	return slices.DeleteFunc(slices.Clone(s.Presets), func(preset Preset) bool { return preset.Setup != setup })
}

// addReleases adds the same run on each broker whose release lies in that direction.
func (f *contrastFinder) addReleases(direction int) {
	ranOn := semver.MajorMinor("v" + f.run.Broker.Version)
	for _, option := range f.options {
		release := semver.MajorMinor("v" + option.Version)
		if release != "" && ranOn != "" && semver.Compare(release, ranOn) == direction {
			f.add(option.Product+" "+strings.TrimPrefix(release, "v"), f.setup, f.run.Knobs, &option)
		}
	}
}

// addSetups adds the same workload on the other setups, those that are least like this one first.
func (f *contrastFinder) addSetups(setups []brokers.Setup) {
	workload := runs.Knobs{}
	for name, value := range f.run.Knobs {
		if !f.setup.HasKnob(name) && name != knobs.OnFail && name != knobs.Keys {
			workload[name] = value
		}
	}
	byLikeness := func(a, b brokers.Setup) int { return likeness(a, f.setup) - likeness(b, f.setup) }
	for _, other := range slices.SortedStableFunc(slices.Values(setups), byLikeness) {
		isInSuite := len(f.scenario.Presets) == 0 || len(f.scenario.presetsFor(other.Name)) > 0
		if other.Name != f.setup.Name && !other.RealOnly && isInSuite {
			f.add(other.Name, other, workload, nil)
		}
	}
}

// likeness counts the traits of storage that two setups have in common.
func likeness(a, b brokers.Setup) (common int) {
	for _, same := range []bool{a.IsLog() == b.IsLog(), a.Offsets == b.Offsets, a.Transient == b.Transient} {
		if same {
			common++
		}
	}
	return common
}
