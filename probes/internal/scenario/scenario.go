// Package scenario reads scenario files, and turns one into the plan for a run on one setup.
//
// A Scenario is what the file says, for any setup. A Plan has every knob decided and checked for one setup,
// and every step complete. Nothing here talks to a broker.
package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ackscope/brokers"
	"ackscope/internal/spelling"
	"ackscope/probes/internal/document"
	"ackscope/probes/internal/expect"
	"ackscope/probes/internal/knobs"
)

// The groups that a scenario can come from, in the order in which they are shown.
const (
	Core      = "core"
	More      = "more"
	Incidents = "incidents"
	Yours     = "yours" // a user's file
)

// Scenario is an experiment: its knobs, the steps that the engine takes, and what it expects.
type Scenario struct {
	Name  string
	Group string
	// Title is the question that the experiment answers.
	Title string
	// Link is where the case was reported.
	Link string
	// Setup is the one to run on unless another is named. It may be empty.
	Setup string
	// Path is where a user's file was read from. It is empty for a built-in experiment.
	Path string
	// Text is the whole file.
	Text string
	// Hides is the path of a user's file that has this built-in experiment's name, if there is one.
	Hides string

	Presets      []Preset
	Expectations []expect.Expectation

	setupLine   int
	knobs       Layer
	setupTables []setupTable
	steps       []Step
}

// otherSetups is the NAME in [setups.NAME] that stands for every setup with no table of its own.
const otherSetups = "other"

// setupTable is what a scenario says about one setup, under [setups.NAME].
type setupTable struct {
	setup string
	line  int
	// unsupported says why the scenario has no meaning on the setup, or is empty.
	unsupported string
	knobs       Layer
	// steps take the place of the scenario's, unless there are none.
	steps []Step
}

// Preset is a row of the suite: a setup, and the knobs to run it with.
type Preset struct {
	Setup  string
	Repeat int
	Knobs  Layer
	// Extra is true of a row that runs only under `suite --all`.
	Extra bool

	line int
}

// File is the name of a user's file, without its folder.
func (s Scenario) File() string {
	if s.Path == "" {
		return ""
	}
	return filepath.Base(s.Path)
}

// Unsupported says why the scenario has no meaning on a setup, or is empty.
func (s Scenario) Unsupported(setup brokers.Setup) string {
	if why := s.tableFor(setup.Name).unsupported; why != "" {
		return why
	}
	steps := s.stepsFor(setup.Name)
	switch {
	case hasStep(steps, Compact) && !setup.Compacts:
		return "it has a compact step, and this setup cannot keep one message per key"
	case hasStep(steps, Trim) && !CanTrim(setup):
		return "it has a trim step, and this setup has no log that can be cut at a message"
	}
	return ""
}

// CanTrim reports whether a setup has a log that can be cut at a message.
func CanTrim(setup brokers.Setup) bool {
	return setup.HasKnob(knobs.Retention) && !setup.ExpiresBySegment
}

// stepsFor gives the steps of a setup's table, or else the scenario's.
func (s Scenario) stepsFor(setup string) []Step {
	if own := s.tableFor(setup).steps; len(own) > 0 {
		return own
	}
	return s.steps
}

// HasTableFor reports whether the file has a table with that setup's name.
func (s Scenario) HasTableFor(setup string) bool {
	return spelling.Fold(s.tableFor(setup).setup) == spelling.Fold(setup)
}

// tableFor gives a setup's own table, else the one for other setups, else an empty one.
func (s Scenario) tableFor(setup string) setupTable {
	for _, name := range []string{setup, otherSetups} {
		for _, table := range s.setupTables {
			if spelling.Fold(table.setup) == spelling.Fold(name) {
				return table
			}
		}
	}
	return setupTable{}
}

// layersFor gives the scenario's tables of knobs that apply to a setup. The later one wins.
func (s Scenario) layersFor(setup string) []Layer {
	return []Layer{s.knobs, s.tableFor(setup).knobs}
}

// sets reports whether the scenario gives a knob a value on a setup.
func (s Scenario) sets(knob, setup string) bool {
	return slices.ContainsFunc(s.layersFor(setup), func(layer Layer) bool { return layer[knob].value != "" })
}

// invalid returns an error that matches brokers.ErrInvalid. For a line of a user's file, it begins with that place.
func (s Scenario) invalid(line int, format string, args ...any) error {
	if s.Path != "" && line > 0 {
		return brokers.Invalid("%s:%d: %w", s.Path, line, fmt.Errorf(format, args...))
	}
	return brokers.Invalid(format, args...)
}

// located is invalid, for an error that may know its own line.
func (s Scenario) located(err error) error {
	if mistake, ok := errors.AsType[document.Mistake](err); ok {
		return s.invalid(mistake.Line, "%w", mistake.Err)
	}
	return err
}

// FindSetup returns the setup of that name, however it is spelt. Its error matches brokers.ErrInvalid.
func FindSetup(name string, setups []brokers.Setup) (brokers.Setup, error) {
	names := make([]string, len(setups))
	for i, setup := range setups {
		names[i] = setup.Name
	}
	usual, err := spelling.Find("setup", name, names)
	if err != nil {
		return brokers.Setup{}, brokers.Invalid("%w", err)
	}
	return setups[slices.Index(names, usual)], nil
}
