package cli

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

const dryRunUsage = "print what would be created, and dial nothing"

type rehearsal struct {
	Experiment string             `json:"experiment"`
	Setup      string             `json:"setup"`
	Broker     runs.Broker        `json:"broker"`
	Address    string             `json:"address,omitempty"`
	Knobs      runs.Knobs         `json:"knobs"`
	Creates    []brokers.Resource `json:"creates"`
}

func rehearse(runner probes.Runner, plan probes.Plan) (rehearsal, error) {
	at := runner.Connector.Locate(plan.Setup())
	if at.Err != nil {
		return rehearsal{}, at.Err
	}
	creates := append([]brokers.Resource{}, runner.Footprint(plan)...)
	return rehearsal{plan.Scenario().Name, plan.Setup().Name, at.Broker, at.Address, plan.For(at.Broker.Source).Knobs(), creates}, nil
}

func printDryRun(runner probes.Runner, plans []probes.Plan, asJSON bool) error {
	var all []rehearsal
	for _, plan := range plans {
		switch r, err := rehearse(runner, plan); {
		case err == nil:
			all = append(all, r)
		case len(plans) == 1:
			return err
		default:
			printNotes([]string{err.Error()})
		}
	}
	return printRehearsals(all, asJSON)
}

func printRehearsals(all []rehearsal, asJSON bool) error {
	out := bufio.NewWriter(os.Stdout)
	for _, r := range all {
		if asJSON {
			_ = json.NewEncoder(out).Encode(r) // Flush has the error
			continue
		}
		printLine(out, "%s on %s, %s", r.Experiment, r.Setup, strings.TrimSuffix(r.Broker.String()+" at "+r.Address, " at "))
		printLine(out, "  with %s", report.Knobs(r.Knobs))
		for _, resource := range r.Creates {
			printLine(out, "  would create the %s", resource)
		}
	}
	printNotes([]string{"nothing was dialled. ID stands for a run's random id, and a run removes all that it creates"})
	return out.Flush()
}

// printTargets says once what was made of each file or context that the plans' brokers come from.
func printTargets(connector brokers.Connector, plans ...probes.Plan) {
	told := map[string]bool{}
	for _, plan := range plans {
		if product := plan.Setup().Product; !told[product] {
			told[product] = true
			printNotes(connector.Locate(plan.Setup()).Notes)
		}
	}
}
