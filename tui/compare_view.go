package tui

import (
	"cmp"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

const gutterWidth = 3

// columns lay out two sides, with a gutter that marks where they differ.
type columns struct{ width int }

func (cs columns) pair(a, b draw.Block, differ bool) draw.Block {
	size := draw.Size{Width: cs.width, Height: max(len(a), len(b))}
	var gutter draw.Block
	if differ {
		gutter = draw.Block{draw.Warn.Bold(" ≠")}
	}
	return draw.Beside(a.Fit(size), gutter.Fit(draw.Size{Width: gutterWidth, Height: size.Height}), b.Fit(size))
}

// differences sets out what differs, as many to a row as fit.
func (cs columns) differences(all []report.Difference) (block draw.Block) {
	var a, b draw.Line
	flush := func() {
		if a != nil {
			block, a, b = append(block, cs.pair(draw.Block{a}, draw.Block{b}, true)...), nil, nil
		}
	}
	for _, d := range all {
		name := draw.Dim.Text(" " + d.Name + " ")
		left, right := draw.Join(name, draw.Warn.Bold(cmp.Or(d.A, "none")+" ")), draw.Join(name, draw.Warn.Bold(cmp.Or(d.B, "none")+" "))
		width := max(left.Width(), right.Width())
		if a.Width()+width > cs.width {
			flush()
		}
		a, b = draw.Join(a, left.Fit(width)), draw.Join(b, right.Fit(width))
	}
	flush()
	return block
}

func (c *comparison) view(size draw.Size) draw.Block {
	title := draw.Accent.Bold(" side by side")
	switch {
	case c.deck == nil && c.err != nil:
		return draw.Stack(draw.Block{title, nil}, problem(c.err.Error(), size.Width))
	case c.deck == nil:
		return draw.Block{title, nil, draw.Accent.Text(" Connecting…")}
	}
	cs, a, b := columns{max(size.Width-gutterWidth, 0) / 2}, &c.sides[0].panes, &c.sides[1].panes
	top := draw.Stack(draw.Block{draw.Spread(draw.Join(title, dot, draw.Plain.Bold(c.experiments())), draw.Join(c.status(), draw.Space(1)), size.Width)}, c.given(cs))
	bottom := draw.Stack(c.news(cs), draw.Block{c.timeline(size.Width), c.lastRow()})
	if c.err != nil {
		bottom = draw.Stack(problem(c.err.Error(), size.Width), bottom)
	}

	room := draw.Size{Width: cs.width, Height: size.Height - len(top) - len(bottom)}
	const toARow = 4 // of a roster that is short of room
	smallestPane := draw.BoxRows + min((max(len(a.tally.Consumers), len(b.tally.Consumers), 1)+toARow-1)/toARow, 3)
	tallest := draw.Size{Width: cs.width, Height: max(room.Height-smallestPane, 0)}
	lanes := [2][]lane{lanesOf(a.tally), lanesOf(b.tally)}
	maps := [2]draw.Box{messageMap(a.tally, lanes[0], tallest.Inner()), messageMap(b.tally, lanes[1], tallest.Inner())}
	mapSize := draw.Size{Width: cs.width, Height: min(max(len(maps[0].Body), len(maps[1].Body))+draw.BoxRows, tallest.Height)}
	maps[c.chosen].Focused = true
	room.Height -= mapSize.Height
	return draw.Stack(top,
		cs.pair(maps[0].Draw(mapSize), maps[1].Draw(mapSize), false),
		cs.pair(a.roster(room).Draw(room), b.roster(room).Draw(room), false),
		bottom)
}

func (c *comparison) experiments() string {
	return strings.Join(slices.Compact([]string{c.sides[0].panes.header.Experiment, c.sides[1].panes.header.Experiment}), " and ")
}

// given shows each side's setup and broker, and the knobs that differ.
func (c *comparison) given(cs columns) draw.Block {
	const mostKnobRows = 2
	a, b := c.sides[0].panes.header, c.sides[1].panes.header
	row := func(labels []string, left, right string) draw.Block {
		text := draw.Plain.Text
		if left != right {
			text = draw.Warn.Bold
		}
		return cs.pair(draw.Block{draw.Join(draw.Accent.Bold(" "+labels[0]+"  "), text(left))}, draw.Block{draw.Join(draw.Accent.Bold(" "+labels[1]+"  "), text(right))}, left != right)
	}
	knobs := cs.differences(slices.DeleteFunc(report.DiffGiven(a, b), func(d report.Difference) bool {
		_, isKnob := a.Knobs[d.Name]
		return !isKnob
	}))
	return draw.Stack(row(sideNames, a.Setup, b.Setup), row([]string{" ", " "}, a.Broker.String(), b.Broker.String()), knobs[:min(len(knobs), mostKnobRows)])
}

// news is each side's headline and, at the end, what came of it.
func (c *comparison) news(cs columns) draw.Block {
	const headlineRows, mostSentenceRows = 2, 4
	var sides [2]draw.Block
	if c.over() {
		for i, s := range c.sides {
			sides[i] = draw.Plain.WrapBold(report.Sentence(s.outcome.Run), cs.width-1).Indent(1).Cut(draw.Size{Width: cs.width, Height: mostSentenceRows})
		}
		return draw.Stack(cs.pair(sides[0], sides[1], false), cs.differences(c.outcomeDifferences()))
	}
	var words [2]string
	for i, s := range c.sides {
		h := headlineOf(s.panes.tally, s.panes.now)
		badge := draw.Join(draw.Space(1), h.tone.Badge(strings.ToUpper(h.word)), draw.Space(1))
		words[i], sides[i] = h.word, h.tone.WrapBold(h.what, cs.width-badge.Width()).Labelled(badge).Fit(draw.Size{Width: cs.width, Height: headlineRows})
	}
	return cs.pair(sides[0], sides[1], words[0] != words[1])
}

// outcomeDifferences has short names, since a column is narrow.
func (c *comparison) outcomeDifferences() []report.Difference {
	all := report.Diff(c.sides[0].outcome.Run, c.sides[1].outcome.Run).Outcome
	for i, d := range all {
		all[i].Name = strings.ReplaceAll(d.Name[strings.Index(d.Name, ".")+1:], "_", " ")
	}
	return all
}

func (c *comparison) lastRow() draw.Line {
	if !c.over() || c.remark != "" {
		return c.caption(sideNames)
	}
	verdict := draw.Good.Bold(" The messages met the same fates.")
	if len(c.outcomeDifferences()) > 0 {
		verdict = draw.Warn.Bold(" The outcomes differ.")
	}
	if len(c.others) == 0 {
		return verdict
	}
	return draw.Join(verdict, draw.Accent.Bold("  v"), draw.Dim.Text(" sets A beside "+c.others[0].Change+"."))
}

// roster is the pane of a lone consumer, or else a row for each.
func (p *panes) roster(size draw.Size) draw.Box {
	consumers, room := p.tally.Consumers, size.Inner()
	if len(consumers) == 1 {
		return consumerPane(p.tally, consumers[0], consumers[0].Lines, p.now, room, 0)
	}
	items := make([]draw.Line, len(consumers))
	for i, c := range consumers {
		items[i] = rosterEntry(p, c, len(consumers) <= room.Height)
	}
	box := draw.Box{Title: "consumers", Body: items}
	if len(items) > room.Height {
		box.Body = draw.Flow(room.Width, 2, items...)
	}
	if len(box.Body) > room.Height {
		box.Footer = draw.Dim.Textf("%d in all", len(items))
	}
	return box
}

func rosterEntry(p *panes, c *runs.Consumer, hasOwnRow bool) draw.Line {
	name := draw.Plain.Bold(strings.TrimSpace(c.Name+" "+c.Team) + " ")
	switch {
	case c.Deliveries == 0 && p.tally.Begun:
		return draw.Join(name, draw.Warn.Text("idle"))
	case !hasOwnRow:
		return draw.Join(name, draw.Good.Text(report.Number(c.Deliveries)))
	}
	return draw.Join(name, consumerNote(c), draw.Space(2), consumerState(p.tally, c, p.now))
}
