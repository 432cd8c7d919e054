package tui

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// zone is one of the picker's three lists.
type zone int

const (
	experimentZone zone = iota
	setupZone
	knobZone
	zoneCount
)

const longestDraft = 16

// columnNotes explain the table of setups, on the help page.
var columnNotes = []keyHint{
	{"keeps", "", "whether storage keeps a handled message, so that it can be read again"},
	{"tracks", "", "whether a consumer answers for each message, or keeps one offset"},
}

// pair is an experiment and a setup, by their places in the lists.
type pair struct{ experiment, setup int }

type picker struct {
	experiments []probes.Listed // the built-in ones, then the user's own
	setups      []brokers.Setup
	locations   []brokers.Location

	focus   zone
	chosen  [zoneCount]int
	changes map[pair]runs.Knobs

	pinned *pin // nil unless two are to be compared

	address *prompt // while one is typed
	editing bool
	draft   string

	connecting bool
	refusal    error // why the last run, or the lab, did not start

	labProduct, labStage string // while the lab is starting
}

func newPicker(setups []brokers.Setup) *picker {
	p := &picker{setups: setups, changes: map[pair]runs.Knobs{}}
	for _, scenario := range probes.Catalog() {
		p.experiments = append(p.experiments, probes.Listed{Scenario: scenario})
	}
	return p
}

// add lists the user's files. One that is listed already keeps its place, with what it says now.
func (p *picker) add(files ...probes.Listed) {
	for _, file := range files {
		if i := slices.IndexFunc(p.experiments, func(l probes.Listed) bool { return l.Path != "" && filepath.Clean(l.Path) == filepath.Clean(file.Path) }); i >= 0 {
			p.experiments[i] = file
		} else {
			p.experiments = append(p.experiments, file)
		}
	}
	p.chosen[knobZone] = within(p.chosen[knobZone], len(p.knobs()))
}

func (p *picker) pair() pair { return pair{p.chosen[experimentZone], p.chosen[setupZone]} }
func (p *picker) experiment() probes.Scenario {
	return p.experiments[p.chosen[experimentZone]].Scenario
}
func (p *picker) setup() brokers.Setup { return p.setups[p.chosen[setupZone]] }
func (p *picker) knobs() []probes.Knob { return p.experiment().Knobs(p.setup(), p.overrides()) }

func (p *picker) plan() (probes.Plan, error) {
	if err := p.experiments[p.chosen[experimentZone]].Err; err != nil {
		return probes.Plan{}, err
	}
	return p.experiment().Plan(p.setup(), p.overrides())
}

// overrides are the user's changes, and a pace slow enough to watch unless they set their own.
func (p *picker) overrides() runs.Knobs {
	changes := p.changes[p.pair()]
	plan, err := p.experiment().Plan(p.setup(), changes)
	if err != nil || p.experiments[p.chosen[experimentZone]].Err != nil {
		return changes
	}
	overrides := runs.Knobs{probes.KnobWork: plan.WatchableWork()}
	// The run would get this limit anyway, and so the list shows it.
	if source := p.location(p.chosen[setupZone]).Broker.Source; source == runs.Remote {
		overrides[probes.KnobMaxAttempts] = plan.For(source).Knobs()[probes.KnobMaxAttempts]
	}
	maps.Copy(overrides, changes)
	return overrides
}

// location is where a setup's broker is, or nothing while that is being found out.
func (p *picker) location(setup int) brokers.Location {
	if setup < 0 || setup >= len(p.locations) {
		return brokers.Location{}
	}
	return p.locations[setup]
}

func (p *picker) experimentOf(header runs.Header) int {
	return slices.IndexFunc(p.experiments, func(l probes.Listed) bool { return l.Name == header.Experiment && l.File() == header.File })
}

func (p *picker) setupNamed(name string) int {
	return slices.IndexFunc(p.setups, func(s brokers.Setup) bool { return s.Name == name })
}

// load picks what a run picked, and reports whether this release has it.
func (p *picker) load(header runs.Header) bool {
	experiment, setup := p.experimentOf(header), p.setupNamed(header.Setup)
	if experiment < 0 && header.File != "" {
		p.refusal = fmt.Errorf("that run came from the file %q; put it in ./%s to run it again", header.File, probes.ScenarioFolder)
		return false
	}
	if experiment < 0 || setup < 0 {
		p.refusal = fmt.Errorf("this ackscope has no experiment %q on a setup %q; pick another", header.Experiment, header.Setup)
		return false
	}
	if (pair{experiment, setup}) != p.pair() {
		p.chosen = [zoneCount]int{experiment, setup, 0}
	}
	p.focus, p.refusal = knobZone, nil
	for i := range p.knobs() {
		knob := p.knobs()[i]
		if value, set := header.Knobs[knob.Name]; set && value != knob.Value {
			p.change(knob.Name, value)
		}
	}
	return true
}

func (p *picker) change(name string, value runs.KnobValue) {
	if p.changes[p.pair()] == nil {
		p.changes[p.pair()] = runs.Knobs{}
	}
	p.changes[p.pair()][name] = value
}
