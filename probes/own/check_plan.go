package own

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// checkDefaults are those of the knobs that a setup has. An ack timeout is set only where a crash has to wait for one.
func checkDefaults(setup brokers.Setup) runs.Knobs {
	knobs := runs.Knobs{"limit": "5", probes.KnobBudget: "1m"}
	if setup.BlindAcks {
		knobs["dead-letter"] = "true"
	} else {
		knobs["ack-timeout"] = "5s"
	}
	return knobs
}

// PlanCheck takes the knobs that shape the queue. Those of a handler are the user's program's business.
func PlanCheck(setupName string, setups []brokers.Setup, overrides runs.Knobs, withGood bool) (probes.Plan, error) {
	setup, err := probes.FindSetup(setupName, setups)
	if err != nil || !setup.Hosts {
		var hosts []string
		for _, s := range setups {
			if s.Hosts {
				hosts = append(hosts, s.Name)
			}
		}
		return probes.Plan{}, brokers.Invalid("check does not run on %s; it runs on %s", setupName, strings.Join(hosts, ", "))
	}
	for name := range overrides {
		if !slices.Contains(CheckKnobs(setup), name) {
			return probes.Plan{}, brokers.Invalid("check on %s has no knob %q; it has %s", setup.Name, name, strings.Join(CheckKnobs(setup), ", "))
		}
	}
	knobs := checkDefaults(setup)
	maps.Copy(knobs, overrides)
	knobs[probes.KnobMessages], knobs[probes.KnobFailOn] = "1", "0"
	if withGood {
		knobs[probes.KnobMessages], knobs[probes.KnobFailOn] = runs.KnobValue(strconv.Itoa(goodCopies+1)), runs.KnobValue(strconv.Itoa(goodCopies/2))
	}
	return probes.Blank(runs.Check).Plan(setup, knobs)
}

// CheckKnobs names those that a check on the setup has.
func CheckKnobs(setup brokers.Setup) []string {
	names := slices.DeleteFunc([]string{"limit", "dead-letter", "ack-timeout", "backoff", "max-ack-pending", "replicas"}, func(name string) bool { return !setup.HasKnob(name) })
	return append(names, probes.KnobBudget)
}

// Knobs leaves out those of a plan that mean nothing to a check.
func (c Check) Knobs() runs.Knobs {
	knobs := c.Plan.Knobs()
	maps.DeleteFunc(knobs, func(name string, _ runs.KnobValue) bool {
		return !slices.Contains(CheckKnobs(c.Plan.Setup()), name) && name != probes.KnobMessages
	})
	return knobs
}
