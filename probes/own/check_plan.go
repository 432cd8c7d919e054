package own

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/internal/knobs"
	"ackscope/runs"
)

// goodCopies is how often the good payload is published. The poison goes in the middle.
const goodCopies = 10

// PlanCheck plans a check on a setup. It takes only the knobs that CheckKnobs names.
// withGood says whether there is a good payload to publish around the poison.
func PlanCheck(setupName string, setups []brokers.Setup, overrides runs.Knobs, withGood bool) (probes.Plan, error) {
	setup, err := probes.FindSetup(setupName, setups)
	if err != nil || !setup.Hosts {
		return probes.Plan{}, brokers.Invalid(
			"check does not run on %s; it runs on %s", setupName, strings.Join(hostNames(setups), ", "))
	}
	allowed := CheckKnobs(setup)
	for name := range overrides {
		if !slices.Contains(allowed, name) {
			return probes.Plan{}, brokers.Invalid(
				"check on %s has no knob %q; it has %s", setup.Name, name, strings.Join(allowed, ", "))
		}
	}

	values := checkDefaults(setup)
	maps.Copy(values, overrides)
	goods := 0
	if withGood {
		goods = goodCopies
	}
	values[knobs.Messages] = runs.KnobValue(strconv.Itoa(goods + 1))
	values[knobs.FailOn] = runs.KnobValue(strconv.Itoa(goods / 2))
	return probes.Blank(runs.Check).Plan(setup, values)
}

// hostNames lists the setups on which a check can run.
func hostNames(setups []brokers.Setup) (names []string) {
	for _, setup := range setups {
		if setup.Hosts {
			names = append(names, setup.Name)
		}
	}
	return names
}

// checkDefaults give the scratch queue the safeguards that the setup has.
func checkDefaults(setup brokers.Setup) runs.Knobs {
	defaults := runs.Knobs{knobs.Limit: "5", knobs.DeadLetter: "true", knobs.Budget: "1m"}
	// What a crashed consumer held would otherwise wait out the broker's own, long timeout.
	if !requeuesOnDisconnect(setup) {
		defaults[knobs.AckTimeout] = "5s"
	}
	allowed := CheckKnobs(setup)
	maps.DeleteFunc(defaults, func(name string, _ runs.KnobValue) bool { return !slices.Contains(allowed, name) })
	return defaults
}

// CheckKnobs names those that a check on the setup has: the ones that shape the queue, and the budget.
// The knobs of a handler are the business of the user's program.
func CheckKnobs(setup brokers.Setup) []string {
	var names []string
	for _, knob := range knobs.Of(setup) {
		if knob.ShapesQueue {
			names = append(names, knob.Name)
		}
	}
	return append(names, knobs.Budget)
}

// Knobs gives the values that the check runs with. It leaves out those of its plan that mean nothing to a check.
func (c Check) Knobs() runs.Knobs {
	shown := append(CheckKnobs(c.Plan.Setup()), knobs.Messages)
	values := c.Plan.Knobs()
	maps.DeleteFunc(values, func(name string, _ runs.KnobValue) bool { return !slices.Contains(shown, name) })
	return values
}
