package tui

import (
	"fmt"
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs"
)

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
	switch key {
	case "esc":
		p.editing = false
	case "enter", "tab", "up", "down":
		if p.draft != "" {
			p.change(p.knob().Name, runs.KnobValue(p.draft))
		}
		p.editing = false
		p.move(rowsMoved(key))
	default:
		p.draft = typed(p.draft, key, longestDraft)
	}
}
