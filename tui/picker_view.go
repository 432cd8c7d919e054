package tui

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

const (
	// The list of experiments takes what the table of setups can spare, within these.
	narrowestList, widestList = 22, 29
	setupsWidth               = 58
)

var groupTitles = map[probes.Group]string{
	probes.Core: "the core four", probes.More: "more", probes.Incidents: "incidents", probes.Yours: "./" + probes.ScenarioFolder,
}

func (p *picker) view(size draw.Size) draw.Block {
	experimentsWidth := min(max(size.Width-setupsWidth, narrowestList), widestList)
	listHeight := min(max(size.Height-len(p.knobs())-7, len(p.setups)+1+draw.BoxRows), size.Height*3/5)
	if p.focus == knobZone {
		listHeight = min(listHeight, max(size.Height-16, size.Height/3))
	}
	top := draw.Stack(
		draw.Block{tabs(pickerTab, size.Width)},
		draw.Beside(
			p.experimentBox(draw.Size{Width: experimentsWidth, Height: listHeight}),
			p.setupBox(draw.Size{Width: size.Width - experimentsWidth, Height: listHeight}),
		),
		p.explanation(size.Width),
	)
	return draw.Stack(top, p.knobBox(draw.Size{Width: size.Width, Height: min(size.Height-len(top), len(p.knobs())+draw.BoxRows)}))
}

func (p *picker) experimentBox(size draw.Size) draw.Block {
	var rows draw.Block
	chosen, chosenRow := p.chosen[experimentZone], 0
	for i, experiment := range p.experiments {
		if i > 0 && experiment.Group != p.experiments[i-1].Group {
			rows = append(rows, draw.Dim.Text(groupTitles[experiment.Group]))
		}
		row := pointed(experiment.Name, i == chosen, p.focus == experimentZone)
		if experiment.Err != nil {
			row = draw.Spread(row, draw.Bad.Bold("✗"), size.Inner().Width)
		}
		if rows = append(rows, row); i == chosen {
			chosenRow = len(rows) - 1
		}
	}
	box := draw.Box{Title: "experiment", Focused: p.focus == experimentZone, Body: rows.Around(chosenRow, size.Inner().Height)}
	if len(box.Body) < len(rows) {
		box.Footer = draw.Dim.Textf("%d of %d", chosen+1, len(p.experiments))
	}
	return box.Draw(size)
}

// brokerCell leaves out the product where room is short, since the setup's name has it.
func brokerCell(at brokers.Location, width int) draw.Line {
	tone, brief := draw.Good, strings.TrimSpace(fmt.Sprintf("%s (%s)", at.Broker.Version, at.Broker.Source))
	switch {
	case errors.Is(at.Err, brokers.ErrUnsupported):
		return draw.Dim.Text("needs a real one")
	case at.Err != nil:
		return draw.Dim.Text("no broker")
	case at.Broker.Source == "":
		return nil
	case at.Broker.Source == runs.StandIn:
		tone, brief = draw.Warn, "stand-in for "+at.Broker.Version
	}
	const longestLabel = len("stand-in for RabbitMQ 4.3")
	if width < longestLabel {
		return tone.Text(brief)
	}
	return tone.Text(at.Broker.String())
}

func (p *picker) setupBox(size draw.Size) draw.Block {
	row := func(name, keeps, tracks, broker draw.Line) draw.Line {
		return draw.Join(name.Fit(23), keeps.Fit(6), tracks.Fit(8), broker)
	}
	var rows draw.Block
	for i, setup := range p.setups {
		keeps := "no"
		if setup.Keeps {
			keeps = "yes"
		}
		name, broker := pointed(setup.Name, i == p.chosen[setupZone], p.focus == setupZone), brokerCell(p.location(i), size.Inner().Width-row(nil, nil, nil, nil).Width())
		if p.experiment().Unsupported(setup) != "" {
			if broker = draw.Dim.Text("does not apply"); i != p.chosen[setupZone] {
				name = draw.Dim.Text("  " + setup.Name)
			}
		}
		rows = append(rows, row(name, draw.Plain.Text(keeps), draw.Plain.Text(setup.Tracks()), broker))
	}
	heading := row(nil, draw.Dim.Text("keeps"), draw.Dim.Text("tracks"), draw.Dim.Text("broker"))
	body := draw.Stack(draw.Block{heading}, rows.Around(p.chosen[setupZone], size.Inner().Height-1))
	box := draw.Box{Title: "setup", Focused: p.focus == setupZone, Body: body}
	if len(body) <= len(rows) {
		box.Footer = draw.Dim.Textf("%d of %d", p.chosen[setupZone]+1, len(rows))
	}
	return box.Draw(size)
}

// explanation is the experiment's question, with whatever stands between the user and its answer.
func (p *picker) explanation(width int) draw.Block {
	experiment := p.experiment()
	question := draw.Plain.WrapBold(cmp.Or(experiment.Title, experiment.Name), width-2).Indent(1)
	if source := cmp.Or(experiment.Link, experiment.Path); source != "" {
		question = append(question, draw.FirstThatFits(width, draw.Dim.Textf(" %s: %s", experiment.Name, source), draw.Dim.Text(" "+source)))
	}
	plan, invalid := p.plan()
	here := p.location(p.chosen[setupZone])
	switch {
	case p.address != nil:
		return p.addressPrompt(width)
	case p.connecting:
		return append(question, draw.Accent.Textf(" Connecting to %s…", p.setup().Product))
	case p.refusal != nil:
		return draw.Stack(question, problem(p.refusal.Error(), width))
	case experiment.Unsupported(p.setup()) != "":
		return draw.Stack(question, draw.Warn.Wrap(fmt.Sprintf("Not on %s: %s.", p.setup().Name, experiment.Unsupported(p.setup())), width-2).Indent(1))
	case invalid != nil:
		return draw.Stack(question, problem(invalid.Error(), width))
	case here.Err != nil:
		return draw.Stack(question, draw.Warn.Wrap(here.Err.Error(), width-2).Indent(1), p.labOffer(here, width))
	case p.pinned != nil:
		return draw.Stack(question, p.pinNote(plan, here.Broker, width))
	}
	for _, note := range plan.LeftOut() {
		question = append(question, draw.Warn.Wrap(note, width-2).Indent(1)...)
	}
	return draw.Stack(question, draw.Block{draw.Dim.Textf(" On %s.", p.setup().Summary)}, p.labOffer(here, width))
}

// labOffer is the way from a stand-in to the real thing.
func (p *picker) labOffer(here brokers.Location, width int) draw.Block {
	caveat := draw.Dim.Text(" ")
	if here.Broker.Source == runs.StandIn {
		caveat = draw.Dim.Text(" A stand-in teaches, but is no evidence. ")
	}
	switch {
	case p.labProduct != "":
		return draw.Block{draw.Accent.Textf(" The lab's %s: %s…", p.labProduct, p.labStage)}
	case here.Broker.Source == runs.Remote:
		block := draw.Block{draw.Join(draw.Dim.Text(" It runs on your broker at "), draw.Warn.Text(here.Address))}
		for _, note := range here.Notes {
			block = draw.Stack(block, prose(draw.Dim.Wrap, report.Capitalize(note)+".", width))
		}
		return block
	case here.LabIsDown:
		return draw.Block{draw.Join(caveat, draw.Accent.Bold("L"), draw.Dim.Textf(" starts a real %s here.", p.setup().Product))}
	case here.Broker.Source == runs.StandIn:
		return draw.Block{draw.Join(caveat, draw.Accent.Bold("b"), draw.Dim.Text(" changes the broker."))}
	}
	return nil
}

func (p *picker) knobBox(size draw.Size) draw.Block {
	knobs, chosen := p.knobs(), p.chosen[knobZone]
	rows := make(draw.Block, len(knobs))
	for i, knob := range knobs {
		rows[i] = p.knobRow(knob, i == chosen && p.focus == knobZone, size.Inner().Width)
	}
	box := draw.Box{Title: "knobs", Focused: p.focus == knobZone, Body: rows.Around(chosen, size.Inner().Height)}
	if p.focus == knobZone {
		box.Footer = draw.Dim.Textf("%d of %d: %s", chosen+1, len(knobs), knobs[chosen].Meaning)
	} else if hidden := len(rows) - len(box.Body); hidden > 0 {
		box.Footer = draw.Dim.Textf("%d more", hidden)
	}
	return box.Draw(size)
}

func (p *picker) knobRow(knob probes.Knob, chosen bool, width int) draw.Line {
	tone := draw.Plain
	if _, changed := p.changes[p.pair()][knob.Name]; changed {
		tone = draw.Warn
	}
	value := draw.Join(draw.Space(2), tone.Text(string(knob.Value)))
	switch {
	case chosen && p.editing:
		value = draw.Join(draw.Space(2), draw.Accent.Bold(p.draft+"▏"))
	case chosen:
		value = draw.Join(draw.Accent.Text("‹ "), tone.Bold(string(knob.Value)), draw.Accent.Text(" ›"))
	}
	row := draw.Join(pointed(knob.Name, chosen, true).Fit(18), value.Fit(longestDraft+4))
	if knob.Native == "" {
		return draw.Join(row, draw.Dim.Text(knob.Meaning))
	}
	row = draw.Join(row, draw.Accent.Text(knob.Native))
	return draw.FirstThatFits(width, draw.Join(row, dot, draw.Dim.Text(knob.Meaning)), row)
}
