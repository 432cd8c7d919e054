package tui

import (
	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

const experimentsWidth = 16

func (p *picker) view(size draw.Size) draw.Block {
	listHeight := min(max(len(p.experiments), len(p.setups)+1)+draw.BoxRows, size.Height/2)
	top := draw.Stack(
		draw.Block{tabs("experiments", size.Width)},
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
	for i, experiment := range p.experiments {
		rows = append(rows, pointed(experiment.Name, i == p.chosen[experimentZone], p.focus == experimentZone))
	}
	body := rows.Around(p.chosen[experimentZone], size.Inner().Height)
	return draw.Box{Title: "experiment", Focused: p.focus == experimentZone, Body: body}.Draw(size)
}

func (p *picker) setupBox(size draw.Size) draw.Block {
	row := func(name, keeps, tracks, broker draw.Line) draw.Line {
		return draw.Join(name.Fit(19), keeps.Fit(7), tracks.Fit(8), broker)
	}
	var rows draw.Block
	for i, setup := range p.setups {
		keeps := "no"
		if setup.Keeps {
			keeps = "yes"
		}
		var broker draw.Line
		switch at := p.location(i); {
		case at.Err != nil:
			broker = draw.Dim.Textf("no %s", setup.Product)
		case at.Broker.Source == runs.StandIn:
			broker = draw.Warn.Text(at.Broker.String())
		case at.Broker.Source != "":
			broker = draw.Good.Text(at.Broker.String())
		}
		name := pointed(setup.Name, i == p.chosen[setupZone], p.focus == setupZone)
		rows = append(rows, row(name, draw.Plain.Text(keeps), draw.Plain.Text(setup.Tracks()), broker))
	}
	heading := row(nil, draw.Dim.Text("keeps"), draw.Dim.Text("tracks"), draw.Dim.Text("broker"))
	body := draw.Stack(draw.Block{heading}, rows.Around(p.chosen[setupZone], size.Inner().Height-1))
	return draw.Box{Title: "setup", Focused: p.focus == setupZone, Body: body}.Draw(size)
}

// explanation is the experiment's question, with whatever stands between the user and its answer.
func (p *picker) explanation(width int) draw.Block {
	question := draw.Plain.WrapBold(p.experiment().Title, width-2).Indent(1)
	_, invalid := p.plan()
	here := p.location(p.chosen[setupZone])
	switch {
	case p.connecting:
		return append(question, draw.Accent.Textf(" Connecting to %s…", p.setup().Product))
	case p.refusal != nil:
		return draw.Stack(question, problem(p.refusal.Error(), width))
	case invalid != nil:
		return draw.Stack(question, problem(invalid.Error(), width))
	case here.Err != nil:
		return draw.Stack(question, draw.Warn.Wrap(here.Err.Error(), width-2).Indent(1), p.labOffer(here))
	}
	return draw.Stack(question, draw.Block{draw.Dim.Textf(" On %s.", p.setup().Summary)}, p.labOffer(here))
}

// labOffer is the way from a stand-in to the real thing.
func (p *picker) labOffer(here brokers.Location) draw.Block {
	caveat := draw.Dim.Text(" ")
	if here.Broker.Source == runs.StandIn {
		caveat = draw.Dim.Text(" A stand-in teaches, but is no evidence. ")
	}
	switch {
	case p.labProduct != "":
		return draw.Block{draw.Accent.Textf(" The lab's %s: %s…", p.labProduct, p.labStage)}
	case here.LabIsDown && here.Broker.Source != runs.Remote:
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
	row := draw.Join(pointed(knob.Name, chosen, true).Fit(18), value.Fit(longestDraft+3))
	if knob.Native == "" {
		return draw.Join(row, draw.Dim.Text(knob.Meaning))
	}
	row = draw.Join(row, draw.Accent.Text(knob.Native))
	return draw.FirstThatFits(width, draw.Join(row, dot, draw.Dim.Text(knob.Meaning)), row)
}
