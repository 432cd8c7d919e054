package runview

import (
	"ackscope/internal/picture"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/storageview"
)

// MessageMap is the picture of all of a run's messages, with a glyph for the state of each. A queue has
// one lane of messages. A log has a lane for each reader and partition, with a cursor at the offset.
// A small run is drawn as its storage instead, wherever there is room for that.
type MessageMap struct {
	tally   *runs.Tally
	lanes   []lane
	storage *picture.Picture // nil unless the run can be drawn as its storage
	// setsAside is true if the consumers copy a failed message elsewhere themselves. Its fate is dead-lettered.
	setsAside bool
}

// NewMessageMap computes the state of every message. The map can then be drawn at any size, for as long
// as the tally does not change.
func NewMessageMap(run Snapshot) MessageMap {
	m := MessageMap{tally: run.Tally, lanes: lanesOf(run.Tally)}
	m.setsAside = run.Header.Knobs["on-fail"] == runs.VerbSetAside
	if storage, drawn := run.picture(); drawn {
		m.storage = &storage
		for _, lane := range m.lanes {
			lane.markPrefetched(run.Tally, storage)
		}
	}
	return m
}

// IsOfStorage reports whether the map is a picture of storage, given enough room.
func (m MessageMap) IsOfStorage() bool { return m.storage != nil }

// storageBox reports false if the picture does not fit. A sandbox's is drawn even then, as it was when it ran.
func (m MessageMap) storageBox(room draw.Size) (_ draw.Box, fits bool) {
	if m.storage == nil {
		return draw.Box{}, false
	}
	plan := m.tally.Plan
	view := storageview.View{Picture: *m.storage, MayOmitConsumers: true}
	if !plan.Stepped && !plan.Open {
		view.Cells = divideRoundingUp(plan.Messages, max(plan.Partitions, 1))
	}
	box := draw.Box{Title: string(plan.Storage), Note: draw.Accent.Text(m.tally.Pass().Title)}
	if plan.Open {
		box.Note = draw.Dim.Text("the latest that are kept in detail")
	}
	if legend := view.Legend(room.Width - 2); len(legend) > 0 {
		box.Footer = legend[0]
	}
	if m.storage.Countdown != nil {
		box.Footer = draw.Warn.Text("◔ " + m.storage.Countdown.String())
	}
	box.Body, fits = view.Draw(room)
	return box, fits || plan.Stepped
}

// Available reports whether there is a map to draw. There is none for a user's own queue until a message
// has been seen, and a watch may never see one.
func (m MessageMap) Available() bool { return !m.tally.Plan.Open || m.tally.Published > 0 }

// Box draws the map and its legend for a box whose body has the given size. A small run shows each
// message with its number. A larger one has one cell for each message, or for several if room is short.
func (m MessageMap) Box(room draw.Size) draw.Box {
	if box, fits := m.storageBox(room); fits {
		return box
	}
	pass := m.tally.Pass()
	box := draw.Box{Title: "messages", Note: draw.Accent.Text(pass.Title)}
	if len(m.lanes) == 0 {
		box.Body = draw.Block{draw.Dim.Text("none published yet"), nil}
		return box
	}
	if m.tally.Plan.Open {
		box.Title = "messages kept in detail"
	}

	legend := m.legend(room.Width)
	if numbered, fits := m.numberedLanes(room.Width); fits {
		box.Body = draw.Stack(numbered, legend)
		return box
	}

	room.Height -= len(legend)
	lanes, perCell := m.compactLanes(room)
	if perCell > 1 {
		if box.Note.Width() > 0 {
			box.Note = draw.Join(box.Note, draw.Space(2))
		}
		box.Note = draw.Join(box.Note, draw.Dim.Textf("%s to a cell", report.Number(perCell)))
	}
	box.Body = draw.Stack(lanes, m.tables(m.labelWidth(), room.Width), legend)
	return box
}

// compactLanes draws the lanes as glyphs without numbers. It also returns how many messages share a cell.
func (m MessageMap) compactLanes(room draw.Size) (block draw.Block, perCell int) {
	const cursorWidth = 1
	labelWidth := m.labelWidth()
	longest := m.longestLane()

	columns := max(room.Width-labelWidth-cursorWidth, 1)
	if columns > 10 && longest > columns {
		columns -= columns % 10 // with rows of whole tens, a message's number is easy to count out
	}
	rowsPerLane := max(room.Height/len(m.lanes), 1)
	perCell = max(divideRoundingUp(longest, rowsPerLane*columns), 1)

	for _, lane := range m.lanes {
		label := draw.Dim.Text(lane.label).Fit(labelWidth)
		block = append(block, lane.compact(columns, perCell).Labelled(label)...)
	}
	return block, perCell
}

// legend counts the messages in each state that occurs. A message counts once, however many readers have it so.
func (m MessageMap) legend(width int) draw.Block {
	var counts [stateCount]int
	counted := make([]uint32, m.tally.Plan.Messages) // a bit for each state
	for _, lane := range m.lanes {
		for i, state := range lane.states {
			bits := &counted[lane.messages[i]-m.tally.Plan.FirstMessage]
			if *bits&(1<<state) == 0 {
				*bits |= 1 << state
				counts[state]++
			}
		}
	}
	var items []draw.Line
	for state, count := range counts {
		if count == 0 {
			continue
		}
		look := symbols[state]
		if look.fate == runs.DeadLettered && m.setsAside {
			look.name = "set aside"
		}
		if look.fate == runs.Handled && m.tally.Plan.Open {
			look.name = report.Acknowledged
		}
		text := draw.Plain.Textf(" %s %s", report.Number(count), look.name)
		items = append(items, draw.Join(look.tone.Bold(look.glyph), text))
	}
	if m.lanes[0].cursor.Set {
		items = append(items, draw.Join(offsetCursor, draw.Dim.Text(" offset")))
	}
	return draw.Flow(width, 2, items...)
}

// labelWidth returns the width of the longest lane label.
func (m MessageMap) labelWidth() int {
	width := 0
	for _, lane := range m.lanes {
		width = max(width, len(lane.label))
	}
	return width
}

// longestLane returns the number of messages in the longest lane.
func (m MessageMap) longestLane() int {
	longest := 0
	for _, lane := range m.lanes {
		longest = max(longest, len(lane.messages))
	}
	return longest
}

func divideRoundingUp(dividend, divisor int) int { return (dividend + divisor - 1) / divisor }
