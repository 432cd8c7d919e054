package runview

import (
	"fmt"
	"slices"

	"ackscope/internal/picture"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/screen"
)

// offsetCursor is drawn before the next message that a reader of a log will read.
var offsetCursor = draw.Accent.Bold("▸")

// lane is one row of the message map: the messages of one partition, as one reader has them.
type lane struct {
	label    string // names the reader and the partition, where there are several
	reader   *runs.Reader
	messages []int   // the messages' numbers, in ascending order
	states   []state // the state of each of those
	// cursor is the number of messages below the reader's offset. It is unset if the reader keeps no offset.
	cursor runs.OptInt
}

// lanesOf returns a lane for each reader and partition, or none before the first message is published.
func lanesOf(tally *runs.Tally) []lane {
	if tally.Published == 0 {
		return nil
	}
	var lanes []lane
	for _, reader := range tally.Pass().Readers {
		lanes = append(lanes, readerLanes(tally, reader)...)
	}
	return lanes
}

// readerLanes returns one reader's lanes, indexed by partition.
func readerLanes(tally *runs.Tally, reader *runs.Reader) []lane {
	lanes := make([]lane, max(tally.Plan.Partitions, 1))
	for partition := range lanes {
		lane := &lanes[partition]
		lane.reader = reader
		lane.messages = make([]int, 0, tally.Published/len(lanes))
		lane.states = make([]state, 0, tally.Published/len(lanes))
		lane.cursor.Set = reader.Rules.Offsets
		if len(tally.Pass().Readers) > 1 {
			lane.label = reader.Name + " "
		}
		if len(lanes) > 1 {
			lane.label += fmt.Sprintf("p%d ", partition)
		}
	}

	for i := range tally.Plan.Messages {
		message := tally.Plan.FirstMessage + i
		placement := tally.Placement(message)
		if !placement.Stored {
			continue
		}
		// A damaged file may name a partition that the plan does not have.
		lane := &lanes[screen.Clamp(placement.Partition, len(lanes))]
		lane.messages = append(lane.messages, message)
		lane.states = append(lane.states, stateOf(tally, reader, message))
		if lane.cursor.Set && placement.Offset.N < reader.Positions[placement.Partition] {
			lane.cursor.N++
		}
	}
	return lanes
}

// markPrefetched gives that state to the messages that a consumer has fetched, even if storage has since lost them.
func (l lane) markPrefetched(tally *runs.Tally, storage picture.Picture) {
	for i, message := range l.messages {
		isAhead := l.states[i] == stateWaiting || l.states[i] == stateExpired || l.states[i] == stateCompacted
		if isAhead && tally.Ended == "" && storage.Holds(l.reader.Name, message) {
			l.states[i] = statePrefetched
		}
	}
}

// compact draws the lane in rows of the given number of cells. Each cell shows the highest state among
// perCell consecutive messages.
func (l lane) compact(columns, perCell int) draw.Block {
	cursorAtEnd := l.cursor.Is(len(l.states))
	cursorCell := -1
	if l.cursor.Set && !cursorAtEnd {
		cursorCell = l.cursor.N / perCell
	}

	var block draw.Block
	var row draw.Line
	cell := 0
	for states := range slices.Chunk(l.states, perCell) {
		if cell > 0 && cell%columns == 0 {
			block = append(block, row)
			row = nil
		}
		if cell == cursorCell {
			row = append(row, offsetCursor...)
		}
		row = append(row, slices.Max(states).cell()...)
		cell++
	}
	if cursorAtEnd {
		row = append(row, offsetCursor...)
	}
	return append(block, row)
}
