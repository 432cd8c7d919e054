package tui

import (
	"fmt"
	"strings"

	"ackscope/probes/advice"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

var claimTones = map[advice.Kind]draw.Tone{advice.Fits: draw.Good, advice.Price: draw.Warn, advice.Bites: draw.Bad}

func (c *chooser) view(size draw.Size) draw.Block {
	const setupsWidth = 26
	needs := c.needRows(size.Inner().Width)
	top := draw.Stack(
		draw.Block{tabs(chooseTab, size.Width)},
		draw.Box{Title: "what you need", Focused: c.focus == needsList, Body: needs}.Draw(draw.Size{Width: size.Width, Height: len(needs) + draw.BoxRows}),
		prose(draw.Plain.WrapBold, c.needs.Rule(), size.Width),
	)
	if c.err != nil {
		top = draw.Stack(top, problem(c.err.Error(), size.Width))
	}
	left := draw.Size{Width: min(setupsWidth, size.Width/3), Height: size.Height - len(top)}
	right := draw.Size{Width: size.Width - left.Width, Height: left.Height}
	return draw.Stack(top, draw.Beside(c.setupBox(left.Inner()).Draw(left), c.claimBox(right.Inner()).Draw(right)))
}

// needRows show every option where all fit, and otherwise the chosen ones.
func (c *chooser) needRows(width int) (rows draw.Block) {
	const questionWidth = 31
	for i, q := range advice.Questions() {
		label := pointed(q.Text, i == c.chosen[needsList] && c.focus == needsList, true).Fit(questionWidth)
		var options []draw.Line
		for j, option := range q.Options {
			if j == c.needs[i] {
				options = append(options, draw.Join(draw.Accent.Text("["), draw.Accent.Bold(option.Text), draw.Accent.Text("]")))
			} else {
				options = append(options, draw.Dim.Text(" "+option.Text+" "))
			}
		}
		rows = append(rows, draw.FirstThatFits(width, draw.Join(label, draw.Join(options...)), draw.Join(label, options[c.needs[i]])))
	}
	return rows
}

func (c *chooser) setupBox(room draw.Size) draw.Box {
	var rows draw.Block
	chosen, focused := c.chosen[setupsList], c.focus == setupsList
	for i, fit := range c.fits {
		rows = append(rows, pointed(fit.Setup.Name, i == chosen, focused))
	}
	rows = append(rows, draw.Dim.Text("these do not"))
	for i, misfit := range c.misfits {
		row := draw.Dim.Text("  " + misfit.Setup)
		if len(c.fits)+i == chosen {
			row = pointed(misfit.Setup, true, focused)
		}
		rows = append(rows, row)
	}
	if chosen >= len(c.fits) {
		chosen++
	}
	return draw.Box{Title: "these fit", Focused: focused, Body: rows.Around(chosen, room.Height)}
}

func (c *chooser) claimBox(room draw.Size) draw.Box {
	box := draw.Box{Focused: c.focus == claimsList}
	if chosen := c.chosen[setupsList]; chosen >= len(c.fits) {
		misfit := c.misfits[chosen-len(c.fits)]
		box.Title, box.Body = misfit.Setup, draw.Plain.Wrap("It does not fit: "+misfit.Why+".", room.Width)
		return box
	}
	fit := c.fits[c.chosen[setupsList]]
	var rows draw.Block
	if label := draw.Dim.Text("  set     "); len(fit.Settings) > 0 {
		var settings []draw.Line
		for setting := range strings.FieldsSeq(report.Knobs(fit.Settings)) {
			settings = append(settings, draw.Accent.Text(setting))
		}
		rows = draw.Flow(room.Width-label.Width(), 1, settings...).Labelled(label)
	}
	chosenEnd, backed, broker := 0, 0, ""
	for i, claim := range fit.Claims {
		chosen := i == c.chosen[claimsList] && box.Focused
		if rows = append(rows, c.claimRows(claim, chosen, room.Width)...); chosen {
			chosenEnd = len(rows)
		}
		if row := c.tried[keyOf(claim)]; advice.StandingOf(row) == advice.Backed {
			backed++
		}
		for _, run := range c.tried[keyOf(claim)].Runs() {
			if broker == "" || run.Broker.Source == runs.StandIn {
				broker = run.Broker.String()
			}
		}
	}
	box.Title, box.Body = fit.Setup.Name, rows.From(chosenEnd-room.Height, room.Height)
	if box.Note = draw.Dim.Text("not tried yet"); broker != "" {
		box.Note = draw.Plain.Text(fmt.Sprintf("%d of %d backed", backed, len(fit.Claims)))
		box.Footer = draw.Dim.Text("on " + broker)
	}
	if len(box.Body) < len(rows) {
		box.Footer = draw.Join(box.Footer, draw.Space(min(box.Footer.Width(), 2)), draw.Dim.Text("↑↓ for more"))
	}
	return box
}

func (c *chooser) claimRows(claim advice.Claim, chosen bool, width int) draw.Block {
	row, wrap := c.tried[keyOf(claim)], draw.Plain.Wrap
	if chosen {
		wrap = draw.Accent.WrapBold
	}
	mark, why := draw.Dim.Text("·"), ""
	switch standing := advice.StandingOf(row); {
	case row.Running > 0:
		mark = draw.Accent.Bold("●")
	case standing == advice.Backed:
		mark = draw.Good.Bold("✓")
	case standing == advice.Refuted:
		mark, why = draw.Bad.Inverse("✗"), "Not so here: "+report.Unmet(row.Runs()[0].Unmet()[0])
	case row.Err() != nil:
		mark, why = draw.Warn.Bold("?"), row.Err().Error()
	}
	label := draw.Join(pointed("", chosen, true), claimTones[claim.Kind].Text(string(claim.Kind)).Fit(6), mark, draw.Space(1))
	text := wrap(claim.Text, width-label.Width())
	if why != "" {
		text = draw.Stack(text, draw.Warn.Wrap(why, width-label.Width()))
	}
	return text.Labelled(label)
}
