package tui

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"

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

func (p *picker) typing() bool { return p.editing || p.address != nil }

func (p *picker) keys() []keyHint {
	if p.typing() {
		return []keyHint{{key: "enter", brief: "keep"}, {key: "esc", brief: "cancel"}}
	}
	sideways := keyHint{"←→", "", "switch lists; on a knob, step through its values (also h, l)"}
	edit := keyHint{"e", "", "type a knob's value (or just type a number); backspace resets it"}
	if p.focus == knobZone {
		sideways.brief, edit.brief = "change", "type"
	}
	run, pin := keyHint{"enter", "run", "run the experiment on the setup"}, keyHint{"v", "compare", "keep this pick as A, to run it beside another"}
	if p.pinned != nil {
		run.brief, pin.brief = "run both", "let A go"
	}
	return slices.Concat([]keyHint{
		run,
		{"↑↓", "", "move in a list (also k, j)"},
		{"tab", "next list", "go from experiments to setups to knobs"},
		sideways, edit,
		{"b", "broker", "change the setup's broker: the lab's, a stand-in, or your own"},
		{"a", "address", "enter the address of your own broker"},
		{"L", "", "start the setup's real broker in the lab; it stays up afterwards"},
		pin,
	}, tabKeys[1:], everywhere, columnNotes)
}

func (p *picker) press(key string) tea.Msg {
	if p.refusal = nil; p.address != nil {
		return p.typeAddress(key)
	}
	if p.editing {
		p.edit(key)
		return nil
	}
	switch key {
	case "enter":
		return runPicked{}
	case "esc":
		p.pinned = nil
	case "v":
		p.togglePin()
	case "b":
		return p.nextBroker()
	case "a":
		p.address = new(prompt)
	case "L":
		if p.location(p.chosen[setupZone]).LabIsDown && p.labProduct == "" {
			return startLab{}
		}
	case "tab":
		p.focus = (p.focus + 1) % zoneCount
	case "shift+tab":
		p.focus = (p.focus + zoneCount - 1) % zoneCount
	case "left", "h":
		p.moveSideways(-1)
	case "right", "l":
		p.moveSideways(+1)
	default:
		p.move(rowsMoved(key))
		if p.focus == knobZone {
			p.pressOnKnob(key)
		}
		return tabFor(key)
	}
	return nil
}

func (p *picker) nextBroker() tea.Msg {
	here := p.location(p.chosen[setupZone])
	if len(here.Options) == 0 || len(here.Options) == 1 && here.Err == nil {
		p.refusal = fmt.Errorf("there is no other %s to choose; press a to name your own", p.setup().Product)
		if here.LabIsDown {
			p.refusal = fmt.Errorf("%w, or L to start one", p.refusal)
		}
		return nil
	}
	return useBroker{here.Options[(slices.Index(here.Options, here.Broker)+1)%len(here.Options)]}
}

func (p *picker) move(rows int) {
	lengths := [zoneCount]int{len(p.experiments), len(p.setups), len(p.knobs())}
	before := p.chosen[experimentZone]
	p.chosen[p.focus] = within(p.chosen[p.focus]+rows, lengths[p.focus])
	if own := p.setupNamed(p.experiment().Setup); own >= 0 && p.chosen[experimentZone] != before {
		p.chosen[setupZone] = own
	}
	p.chosen[knobZone] = within(p.chosen[knobZone], len(p.knobs()))
}

func (p *picker) knob() probes.Knob { return p.knobs()[p.chosen[knobZone]] }

func (p *picker) moveSideways(direction int) {
	if p.focus != knobZone {
		p.focus = zone(within(int(p.focus)+direction, int(knobZone)))
		return
	}
	knob := p.knob()
	p.change(knob.Name, knob.Step(direction))
}

func (p *picker) pressOnKnob(key string) {
	switch {
	case key == "e":
		p.editing, p.draft = true, ""
	case len(key) == 1 && unicode.IsDigit(rune(key[0])):
		p.editing, p.draft = true, key
	case key == "backspace" || key == "delete":
		delete(p.changes[p.pair()], p.knob().Name)
	}
}

func (p *picker) edit(key string) {
	switch {
	case key == "esc":
		p.editing = false
	case key == "enter" || key == "tab" || key == "up" || key == "down":
		if p.draft != "" {
			p.change(p.knob().Name, runs.KnobValue(p.draft))
		}
		p.editing = false
		p.move(rowsMoved(key))
	default:
		p.draft = typed(p.draft, key, longestDraft)
	}
}
