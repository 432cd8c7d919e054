// Package suite runs the presets of several experiments, side by side where they do not disturb each other.
package suite

import (
	"ackscope/brokers"
	"ackscope/probes/internal/lifecycle"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// Row is a line of the suite: a preset, and how its runs have gone so far.
type Row struct {
	Experiment, Setup string
	// Changes are the knobs that the preset sets.
	Changes runs.Knobs
	Repeat  int
	Extra   bool
	Plan    scenario.Plan

	Running  int
	Outcomes []lifecycle.Outcome
}

// Extras says whether a suite has the presets that are marked as extra.
type Extras bool

// The values of Extras.
const (
	WithoutExtras Extras = false
	WithExtras    Extras = true
)

// Rows lists the presets of the experiments. One that has none gets a row
// for its own setup or, failing that, for each setup that it supports.
func Rows(experiments []scenario.Scenario, setups []brokers.Setup, extras Extras) (rows []Row, _ error) {
	for _, experiment := range experiments {
		for _, preset := range presetsOf(experiment, setups) {
			if preset.Extra && extras == WithoutExtras {
				continue
			}
			setup, err := scenario.FindSetup(preset.Setup, setups)
			if err != nil {
				return nil, err
			}
			plan, err := experiment.Plan(setup, preset.Knobs)
			if err != nil {
				return nil, err
			}
			rows = append(rows, Row{
				Experiment: experiment.Name,
				Setup:      setup.Name,
				Changes:    preset.Knobs.Values(),
				Repeat:     preset.Repeat,
				Extra:      preset.Extra,
				Plan:       plan,
			})
		}
	}
	return rows, nil
}

func presetsOf(experiment scenario.Scenario, setups []brokers.Setup) (presets []scenario.Preset) {
	if len(experiment.Presets) > 0 {
		return experiment.Presets
	}
	for _, setup := range setups {
		isLeftOut := setup.RealOnly || (setup.OnlyIfNamed && !experiment.HasTableFor(setup.Name))
		runsAnywhere := experiment.Setup == "" && experiment.Unsupported(setup) == "" && !isLeftOut
		if setup.Name == experiment.Setup || runsAnywhere {
			presets = append(presets, scenario.Preset{Setup: setup.Name, Repeat: 1})
		}
	}
	return presets
}
