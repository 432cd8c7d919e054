package tui

import (
	"fmt"
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// lane is the messages of one partition as one reader has them.
type lane struct {
	label    string
	states   []int // places in marks
	messages []int
	reader   *runs.Reader
	// cursor is the place of the reader's offset among the states, if it keeps one.
	cursor runs.OptInt
}

// hasMap is false where no message has been seen, and perhaps none can be.
func hasMap(tally *runs.Tally) bool { return !tally.Plan.Open || tally.Published > 0 }

// messageMap draws a cell per message, or per few where room is short: one lane
// for a queue, and one per reader and partition for a log.
func messageMap(tally *runs.Tally, lanes []lane, room draw.Size) draw.Box {
	box := draw.Box{Title: "messages", Note: draw.Accent.Text(tally.Pass().Title)}
	if len(lanes) == 0 {
		box.Body = draw.Block{draw.Dim.Text("none published yet"), nil}
		return box
	}
	legend := legend(lanes, room.Width)
	if readers := len(tally.Pass().Readers); readers > 1 {
		box.Footer = draw.Dim.Textf("counted over %d readers", readers)
	}
	if tally.Plan.Open {
		box.Title = "messages kept in detail"
	}
	labelWidth, longest := 0, 0
	for _, l := range lanes {
		labelWidth, longest = max(labelWidth, len(l.label)), max(longest, len(l.states))
	}
	if numbered := numberedLanes(tally, lanes, labelWidth, room.Width); numbered != nil {
		box.Body = draw.Stack(numbered, legend)
		return box
	}

	// One column is for the cursor. Rows of whole tens make a message's number easy to count out.
	columns := max(room.Width-labelWidth-1, 1)
	if columns > 10 && longest > columns {
		columns -= columns % 10
	}
	rows := max((room.Height-len(legend))/len(lanes), 1)
	perCell := max((longest+rows*columns-1)/(rows*columns), 1)
	if perCell > 1 {
		box.Note = draw.Join(box.Note, draw.Space(min(box.Note.Width(), 2)), draw.Dim.Textf("%s to a cell", report.Number(perCell)))
	}
	for _, l := range lanes {
		box.Body = append(box.Body, l.draw(columns, perCell).Labelled(draw.Dim.Text(l.label).Fit(labelWidth))...)
	}
	box.Body = draw.Stack(box.Body, tables(tally, labelWidth, room.Width), legend)
	return box
}

func lanesOf(tally *runs.Tally) (lanes []lane) {
	readers, partitions := tally.Pass().Readers, max(tally.Plan.Partitions, 1)
	if tally.Published == 0 {
		return nil
	}
	for _, reader := range readers {
		own := make([]lane, partitions)
		for partition := range own {
			if len(readers) > 1 {
				own[partition].label = reader.Name + " "
			}
			if partitions > 1 {
				own[partition].label += fmt.Sprintf("p%d ", partition)
			}
			own[partition].reader, own[partition].cursor.Set = reader, reader.Rules.Offsets
		}
		for i := range tally.Plan.Messages {
			message := tally.Plan.FirstMessage + i
			stored := tally.Placement(message)
			if !stored.Stored {
				continue
			}
			l := &own[within(stored.Partition, partitions)]
			l.states, l.messages = append(l.states, stateOf(tally, reader, message)), append(l.messages, message)
			if l.cursor.Set && stored.Offset.N < reader.Positions[stored.Partition] {
				l.cursor.N++
			}
		}
		lanes = append(lanes, own...)
	}
	return lanes
}

var cursor = draw.Accent.Bold("▸")

func (l lane) draw(columns, perCell int) draw.Block {
	block, cell := draw.Block{nil}, 0
	for states := range slices.Chunk(l.states, perCell) {
		if cell > 0 && cell%columns == 0 {
			block = append(block, nil)
		}
		row := &block[len(block)-1]
		if l.cursor.Set && l.cursor.N < len(l.states) && l.cursor.N/perCell == cell {
			*row = append(*row, cursor...)
		}
		*row = append(*row, marks[slices.Max(states)].cell()...)
		cell++
	}
	if l.cursor.Is(len(l.states)) {
		block[len(block)-1] = append(block[len(block)-1], cursor...)
	}
	return block
}

// cell makes trouble stand out among a hundred ticks.
func (m mark) cell() draw.Line {
	if m.tone == draw.Bad {
		return m.tone.Inverse(m.glyph)
	}
	return m.tone.Text(m.glyph)
}

func legend(lanes []lane, width int) draw.Block {
	counts := make([]int, len(marks))
	for _, l := range lanes {
		for _, state := range l.states {
			counts[state]++
		}
	}
	var items []draw.Line
	for i, count := range counts {
		if m := marks[i]; count > 0 {
			items = append(items, draw.Join(m.tone.Bold(m.glyph), draw.Plain.Textf(" %s %s", report.Number(count), m.word)))
		}
	}
	if lanes[0].cursor.Set {
		items = append(items, draw.Join(cursor, draw.Dim.Text(" offset")))
	}
	return draw.Flow(width, 2, items...)
}
