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
func PlanCheck(setup brokers.Setup, setups []brokers.Setup, overrides runs.Knobs, withGood bool) (probes.Plan, error) {
	if !setup.Hosts {
		var hosts []string
		for _, s := range setups {
			if s.Hosts {
				hosts = append(hosts, s.Name)
			}
		}
		return probes.Plan{}, brokers.Invalid("check does not run on %s; it runs on %s", setup.Name, strings.Join(hosts, ", "))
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
