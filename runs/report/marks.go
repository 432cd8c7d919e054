package report

import "ackscope/runs"

// Mark is how a fate is drawn, and what it means in a few words.
type Mark struct {
	Glyph, Meaning string
}

var fateMarks = map[runs.Fate]Mark{
	runs.Handled:      {"✓", "the handler succeeded and the consumer said so"},
	runs.Compacted:    {"–", "a later message for its key has replaced it"},
	runs.Pending:      {"·", "the run ended first"},
	runs.Unknown:      {"?", "the broker could not say"},
	runs.Blocked:      {"○", "stuck behind a looping or blocking message"},
	runs.Terminated:   {"⊗", "the consumer told the broker to give up"},
	runs.Archived:     {"▼", "a share group gave up; it is still in the log"},
	runs.Exhausted:    {"⊘", "the broker gave up at its limit; it is still stored"},
	runs.DeadLettered: {"†", "it was read back from a dead-letter or retry queue"},
	runs.Missed:       {"∘", "it was published while nobody listened"},
	runs.Expired:      {"×", "it left the log before it was read"},
	runs.Skipped:      {"»", "the offset moved past it, unhandled"},
	runs.Dropped:      {"✗", "never handled, and gone"},
	runs.Blocking:     {"■", "the reader's offset cannot get past it"},
	runs.Looping:      {"↻", "it keeps coming back, past any limit"},
}

// MarkOf takes a fate from a later release for an unknown one.
func MarkOf(fate runs.Fate) Mark {
	if mark, known := fateMarks[fate]; known {
		return mark
	}
	return fateMarks[runs.Unknown]
}
