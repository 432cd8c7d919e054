package tui

import (
	"slices"

	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// mark is how a message's state looks on the map. Each has a glyph of its own or a word, as well as a colour.
type mark struct {
	word    string
	glyph   string
	tone    draw.Tone
	meaning string
}

// The states that are not fates.
const (
	waiting  = "waiting"
	notAgain = "not delivered again"
	inHand   = "in hand"
	retrying = "retrying"
	twice    = "handled twice"
	timedOut = "timed out"
)

// marks go from the least to the most telling. A cell that stands for several messages shows the last that applies.
var marks = []mark{
	{string(runs.Handled), "✓", draw.Good, "the handler succeeded and the consumer said so"},
	{notAgain, "·", draw.Dim, ""},
	{waiting, "·", draw.Dim, ""},
	{string(runs.Pending), "·", draw.Dim, ""},
	{string(runs.Compacted), "–", draw.Dim, "a later message for its key has replaced it"},
	{twice, "‼", draw.Warn, "the work was done more than once"},
	{string(runs.Blocked), "○", draw.Warn, "stuck behind a looping or blocking message"},
	{inHand, "●", draw.Accent, "a handler is working on it"},
	{string(runs.Unknown), "?", draw.Warn, ""},
	{retrying, "↺", draw.Warn, "it has failed, and may come again"},
	{timedOut, "◔", draw.Warn, "a handler still has it, but it was sent out again"},
	{string(runs.Terminated), "⊗", draw.Bad, "the consumer told the broker to give up"},
	{string(runs.Archived), "▼", draw.Bad, "a share group gave up; it is still in the log"},
	{string(runs.Exhausted), "⊘", draw.Bad, "the broker gave up at its limit; it is still stored"},
	{string(runs.DeadLettered), "†", draw.Bad, "it was read back from a dead-letter or retry queue"},
	{string(runs.Missed), "∘", draw.Bad, "it was published while nobody listened"},
	{string(runs.Expired), "×", draw.Bad, "it left the log before it was read"},
	{string(runs.Skipped), "»", draw.Bad, "the offset moved past it, unhandled"},
	{string(runs.Dropped), "✗", draw.Bad, "never handled, and gone"},
	{string(runs.Blocking), "■", draw.Bad, "the reader's offset (▸) cannot get past it"},
	{string(runs.Looping), "↻", draw.Bad, "it keeps coming back, past any limit"},
}

func (m mark) label() draw.Line { return draw.Join(m.tone.Bold(m.glyph), draw.Plain.Text(" "+m.word)) }

// markFor returns the place in marks of a state or a fate.
func markFor(word string) int {
	if i := slices.IndexFunc(marks, func(m mark) bool { return m.word == word }); i >= 0 {
		return i
	}
	return markFor(string(runs.Unknown))
}

// stateOf returns the place in marks of a message as one reader has it.
func stateOf(tally *runs.Tally, reader *runs.Reader, message int) int {
	fate, progress := tally.Fate(reader, message), reader.Progress(message)
	switch running := tally.Ended == ""; {
	case fate == runs.Unknown && tally.Ended == runs.Settled && tally.Pass().Name != "":
		return markFor(notAgain)
	case running && progress.InHand && reader.Overdue(message):
		return markFor(timedOut)
	case running && progress.InHand && fate != runs.Looping && fate != runs.Blocking:
		return markFor(inHand)
	case fate == runs.Handled && progress.Handles > 1:
		return markFor(twice)
	case fate != runs.Pending || !running:
		return markFor(string(fate))
	case progress.Failures > 0:
		return markFor(retrying)
	}
	return markFor(waiting)
}
