package tui

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// mostNumbered is the longest lane in which each message gets its number.
const mostNumbered = 30

// numberedLanes gives each message its number, and each reader its table. It is nil if they do not fit.
func numberedLanes(tally *runs.Tally, lanes []lane, labelWidth, width int) draw.Block {
	if slices.ContainsFunc(lanes, func(l lane) bool { return len(l.states) > mostNumbered }) {
		return nil
	}
	if tally.Plan.Tables {
		labelWidth = max(labelWidth, len("log "))
	}
	for _, gap := range []int{2, 1} {
		var block draw.Block
		if tally.Plan.Tables && tally.Plan.Partitions == 1 {
			block = append(block, draw.Join(draw.Dim.Text("log").Fit(labelWidth), logCells(tally, lanes[0], gap)))
		}
		for _, l := range lanes {
			block = append(block, draw.Join(draw.Dim.Text(l.label).Fit(labelWidth), l.numbered(tally, gap)))
		}
		if !slices.ContainsFunc(block, func(line draw.Line) bool { return line.Width() > width }) {
			return withTables(block, tally, lanes, labelWidth, width)
		}
	}
	return nil
}

// cellWidth leaves room for a message's key where the log's own row shows that.
func cellWidth(tally *runs.Tally, message int) int {
	width := 1 + len(strconv.Itoa(message))
	if tally.Plan.Tables {
		width = max(width, len(logCell(tally.Placement(message))))
	}
	return width
}

func logCell(stored runs.Placement) string {
	if stored.Tombstone {
		return "-" + stored.Key
	}
	return stored.Key
}

// numbered puts the cursor into the gap, so that the lanes stay in step.
func (l lane) numbered(tally *runs.Tally, gap int) (line draw.Line) {
	before := func(i int) draw.Line {
		if l.cursor.Is(i) {
			return draw.Join(draw.Space(min(i, 1)*(gap-1)), cursor)
		}
		return draw.Space(max(min(i, 1)*gap, 1))
	}
	for i, message := range l.messages {
		line = draw.Join(line, before(i), draw.Join(marks[l.states[i]].cell(), draw.Dim.Textf("%d", message)).Fit(cellWidth(tally, message)))
	}
	return draw.Join(line, before(len(l.messages)))
}

// logCells shows the key of each message that is still stored, and a delete as -KEY.
func logCells(tally *runs.Tally, l lane, gap int) (line draw.Line) {
	for i, message := range l.messages {
		cell := draw.Dim.Text("·")
		if stored := tally.Placement(message); stored.Removed == "" {
			cell = draw.Accent.Bold(logCell(stored))
		}
		line = draw.Join(line, draw.Space(max(min(i, 1)*gap, 1)), cell.Fit(cellWidth(tally, message)))
	}
	return line
}

// withTables sets each reader's table beside its lane or, if there is no room, below the lanes.
func withTables(block draw.Block, tally *runs.Tally, lanes []lane, labelWidth, width int) draw.Block {
	if !tally.Plan.Tables || len(block) == len(lanes) {
		return draw.Stack(block, tables(tally, labelWidth, width))
	}
	column := block[1].Width() + 1
	beside := draw.Block{draw.Join(block[0].Fit(column), draw.Dim.Text("table"))}
	for i, l := range lanes {
		beside = append(beside, draw.Join(block[i+1].Fit(column), draw.Separate(draw.Space(1), tableRows(tally, l.reader)...)))
	}
	if slices.ContainsFunc(beside, func(line draw.Line) bool { return line.Width() > width }) {
		return draw.Stack(block, tables(tally, labelWidth, width))
	}
	return beside
}

func tables(tally *runs.Tally, labelWidth, width int) (block draw.Block) {
	for _, reader := range tally.Pass().Readers {
		if reader.Table != nil {
			label := draw.Dim.Text(reader.Name + " has ")
			label = label.Fit(max(label.Width(), labelWidth+len("has ")))
			block = append(block, draw.Flow(width-label.Width(), 1, tableRows(tally, reader)...).Labelled(label)...)
		}
	}
	return block
}

// tableRows gives each key with the message that set it. A row that is left stale ends in "!".
func tableRows(tally *runs.Tally, reader *runs.Reader) (rows []draw.Line) {
	for _, key := range slices.Sorted(maps.Keys(reader.Table)) {
		row := draw.Plain.Textf("%s=%d", key, reader.Table[key])
		if isLeftStale(tally, reader, key) {
			row = draw.Bad.Inverse(fmt.Sprintf("%s=%d!", key, reader.Table[key]))
		}
		rows = append(rows, row)
	}
	return rows
}

// isLeftStale is true of a row that is out of date although its reader has nothing more to read.
func isLeftStale(tally *runs.Tally, reader *runs.Reader, key string) bool {
	return tally.Stale(reader, key) && (reader.Resolved() == tally.Published || tally.Ended != "")
}
