package picker

import (
	"cmp"
	"fmt"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// explanation draws the rows between the lists and the knobs: the question that the selected experiment
// answers, and what would happen if it ran. The address prompt takes their place while it is open.
func (p *Picker) explanation(width int) draw.Block {
	if p.addressInput != nil {
		return p.addressPrompt(width)
	}
	return draw.Stack(p.question(width), p.readiness(width))
}

// question draws the experiment's title, and the link or the file that it comes from.
func (p *Picker) question(width int) draw.Block {
	experiment := p.experiment()
	source := cmp.Or(experiment.Link, experiment.Path)
	if p.focus == experimentList {
		return nameAndSource(experiment.Name, source, width)
	}
	block := draw.Paragraph(draw.Plain.WrapBold, cmp.Or(experiment.Title, experiment.Name), width)
	if source == "" {
		return block
	}
	withName := draw.Dim.Textf(" %s: %s", experiment.Name, source)
	return append(block, draw.FirstThatFits(width, withName, draw.Dim.Text(" "+source)).Cut(width))
}

// nameAndSource is for the list of questions, which shows neither.
func nameAndSource(name, source string, width int) draw.Block {
	block := draw.Block{draw.Join(draw.Dim.Text(" Its name is "), draw.Plain.Bold(name)).Cut(width)}
	if source == "" {
		return block
	}
	return append(block, draw.Dim.Text(" "+source).Cut(width))
}

// readiness draws the first thing that keeps the selection from running or, if nothing does, what it
// will run on.
func (p *Picker) readiness(width int) draw.Block {
	setup := p.setup()
	location := p.location()
	unsupported := p.experiment().Unsupported(setup)
	plan, planErr := p.plan()
	switch {
	case p.connecting:
		return draw.Block{draw.Accent.Textf(" Connecting to %s…", setup.Product)}
	case p.err != nil:
		return draw.Error(p.err.Error(), width)
	case unsupported != "":
		return draw.Paragraph(draw.Warn.Wrap, fmt.Sprintf("Not on %s: %s.", setup.Name, unsupported), width)
	case planErr != nil:
		return draw.Error(planErr.Error(), width)
	case location.Err != nil:
		return draw.Stack(draw.Paragraph(draw.Warn.Wrap, location.Err.Error(), width), p.brokerNote(width))
	case p.pinned != nil:
		return draw.Prose(draw.Warn.WrapBold, p.pinned.compareWith(plan, location.Broker), width)
	}

	var block draw.Block
	for _, note := range plan.LeftOut() {
		block = append(block, draw.Paragraph(draw.Warn.Wrap, note, width)...)
	}
	block = append(block, draw.Dim.Textf(" On %s.", setup.Summary).Cut(width))
	return draw.Stack(block, p.brokerNote(width))
}

// brokerNote draws the lab's progress, the address of the user's own broker, or the key that leads from a
// stand-in to a real broker.
func (p *Picker) brokerNote(width int) draw.Block {
	location := p.location()
	isStandIn := location.Broker.Source == runs.StandIn
	caveat := draw.Dim.Text(" ")
	if isStandIn {
		caveat = draw.Dim.Text(" A stand-in teaches, but is no evidence. ")
	}

	var line draw.Line
	var notes draw.Block
	switch {
	case p.lab != nil:
		line = draw.Accent.Textf(" The lab's %s: %s…", p.lab.product, p.lab.stage)
	case location.Broker.Source == runs.Remote:
		line = draw.Join(draw.Dim.Text(" It runs on your broker at "), draw.Warn.Text(location.Address))
		for _, note := range location.Notes {
			notes = append(notes, draw.Prose(draw.Dim.Wrap, report.Capitalize(note)+".", width)...)
		}
	case location.LabIsDown:
		starts := cmp.Or(location.LabImitation, "a real "+p.setup().Product)
		line = draw.Join(caveat, draw.Accent.Bold("L"), draw.Dim.Textf(" starts %s here.", starts))
	case isStandIn:
		line = draw.Join(caveat, draw.Accent.Bold("b"), draw.Dim.Text(" changes the broker."))
	default:
		return nil
	}
	return draw.Stack(draw.Block{line.Cut(width)}, notes)
}
