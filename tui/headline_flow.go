package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// messagesWith lists those that a reader will never handle, for one reason.
func messagesWith(tally *runs.Tally, reader *runs.Reader, fate runs.Fate) (messages []int) {
	if reader.Lost() == 0 {
		return nil
	}
	for i := range tally.Plan.Messages {
		if message := tally.Plan.FirstMessage + i; reader.Progress(message).Resolved() && tally.Fate(reader, message) == fate {
			messages = append(messages, message)
		}
	}
	return messages
}

// staleHeadline is about a row that no message left in the log will put right.
func staleHeadline(tally *runs.Tally, _ time.Duration) headline {
	for _, reader := range tally.Pass().Readers {
		for _, key := range slices.Sorted(maps.Keys(reader.Table)) {
			if isLeftStale(tally, reader, key) {
				return headline{tone: draw.Bad, word: "stale", what: fmt.Sprintf("%s still has the row %s", reader.Name, key),
					why: "The delete left the log before this reader saw it, so it never will."}
			}
		}
	}
	return headline{}
}

// lossHeadline is about messages that a reader never got.
func lossHeadline(tally *runs.Tally, _ time.Duration) headline {
	for _, loss := range []struct {
		fate runs.Fate
		why  string
	}{
		{runs.Skipped, "Its position was gone, and it started again at the end of the log."},
		{runs.Expired, "A log does not wait for its readers, and it gave this one no error."},
		{runs.Missed, "Nothing is stored, so a message reaches only those who are listening."},
		{runs.Compacted, "Only the latest message of each key is kept."},
	} {
		for _, reader := range tally.Pass().Readers {
			if lost := messagesWith(tally, reader, loss.fate); len(lost) > 0 {
				who := "the reader"
				if len(tally.Pass().Readers) > 1 {
					who = reader.Name
				}
				return headline{tone: draw.Warn, word: string(loss.fate), what: fmt.Sprintf("%s has not had #%s", who, report.Ranges(lost)), why: loss.why}
			}
		}
	}
	return headline{}
}

func refusalHeadline(tally *runs.Tally, _ time.Duration) headline {
	if len(tally.Refused) == 0 {
		return headline{}
	}
	last := tally.Refused[len(tally.Refused)-1]
	return headline{tone: draw.Warn, word: "refused", what: "the broker will not have " + last.Reader + " as another reader", why: last.Reason}
}

func awayHeadline(tally *runs.Tally, _ time.Duration) headline {
	for _, c := range tally.Consumers {
		if reader := tally.Pass().Reader(c.Reader); c.Left == runs.LeftAway && reader != nil {
			return headline{tone: draw.Accent, word: "away", what: cmp.Or(c.Team, c.Name) + " is not connected",
				why: fmt.Sprintf("%s since then.", report.Count(tally.Waiting(reader), "unread message"))}
		}
	}
	return headline{}
}

// idleHeadline is about consumers that had work, and now wait beside a backlog.
func idleHeadline(tally *runs.Tally, now time.Duration) headline {
	idle := slices.DeleteFunc(slices.Clone(tally.Consumers), func(c *runs.Consumer) bool { return c.Deliveries == 0 || !isStarved(tally, c, now) })
	if len(idle) == 0 {
		return headline{}
	}
	return headline{tone: draw.Warn, word: "idle",
		what: fmt.Sprintf("%d of %d consumers have nothing to do, with %s waiting", len(idle), len(tally.Consumers), report.Number(tally.Waiting(tally.Pass().Reader(idle[0].Reader)))),
		why:  "What waits is dealt to a busy consumer, and no other may take it."}
}

func calmHeadline(tally *runs.Tally) headline {
	resolved, idle := 0, 0
	for _, reader := range tally.Pass().Readers {
		resolved += reader.Resolved()
	}
	for _, consumer := range tally.Consumers {
		if consumer.Deliveries == 0 {
			idle++
		}
	}
	verb := "done"
	if tally.Pass().Name != "" {
		verb = "came again"
	}
	done := fmt.Sprintf("%s of %s %s", report.Number(resolved), report.Number(tally.Plan.Messages*len(tally.Pass().Readers)), verb)
	switch {
	case idle > 0 && idle < len(tally.Consumers):
		return headline{tone: draw.Warn, word: "idle", what: fmt.Sprintf("%d of %d consumers have had no message", idle, len(tally.Consumers)), why: done + "."}
	case tally.Ended != "":
		return headline{tone: endingTone(tally.Ended), word: report.EndingOf(tally), what: done}
	case resolved > 0:
		return headline{tone: draw.Accent, word: tally.Step, what: done}
	}
	return headline{tone: draw.Accent, word: cmp.Or(tally.Step, "starting")}
}
