package tui

import (
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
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
	fateMark(runs.Handled, draw.Good),
	{notAgain, "·", draw.Dim, ""},
	{waiting, "·", draw.Dim, ""},
	fateMark(runs.Pending, draw.Dim),
	fateMark(runs.Compacted, draw.Dim),
	{twice, "‼", draw.Warn, "the work was done more than once"},
	fateMark(runs.Blocked, draw.Warn),
	{inHand, "●", draw.Accent, "a handler is working on it"},
	fateMark(runs.Unknown, draw.Warn),
	{retrying, "↺", draw.Warn, "it has failed, and may come again"},
	{timedOut, "◔", draw.Warn, "a handler still has it, but it was sent out again"},
	fateMark(runs.Terminated, draw.Bad),
	fateMark(runs.Archived, draw.Bad),
	fateMark(runs.Exhausted, draw.Bad),
	fateMark(runs.DeadLettered, draw.Bad),
	fateMark(runs.Missed, draw.Bad),
	fateMark(runs.Expired, draw.Bad),
	fateMark(runs.Skipped, draw.Bad),
	fateMark(runs.Dropped, draw.Bad),
	fateMark(runs.Blocking, draw.Bad),
	fateMark(runs.Looping, draw.Bad),
}

func fateMark(fate runs.Fate, tone draw.Tone) mark {
	return mark{string(fate), report.MarkOf(fate).Glyph, tone, report.MarkOf(fate).Meaning}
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

// worstState is the most telling state that a message has with any reader.
func worstState(tally *runs.Tally, message int) int {
	if len(tally.Pass().Readers) == 0 {
		return markFor(waiting)
	}
	worst := 0
	for _, reader := range tally.Pass().Readers {
		worst = max(worst, stateOf(tally, reader, message))
	}
	return worst
}
