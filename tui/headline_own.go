package tui

import (
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// ownHeadline is about the user's own consumers, of whom less is known than of an experiment's.
func ownHeadline(tally *runs.Tally) headline {
	if tally.Judgement != nil {
		return judgementHeadline(*tally.Judgement)
	}
	h, worst := troubleHeadline(tally, 0), worstTrouble(tally)
	if worst.reader == nil || h.word == "" {
		return calmOwnHeadline(tally)
	}
	progress := worst.reader.Progress(worst.message)
	switch id := tally.Placement(worst.message).ID; {
	case progress.Resolved() && tally.Fate(worst.reader, worst.message) == runs.Unknown:
		h.word, h.what = "gone", fmt.Sprintf("#%d has not come back, after %s", worst.message, report.Count(progress.Attempts, "attempt"))
		h.why = report.Capitalize(tally.Evidence(worst.reader, worst.message)) + "."
	case h.word == loopWord && progress.Failures == 0 && progress.Handles > 0:
		h.why = "The consumer acknowledges it and publishes a copy, which no limit counts."
	case id != "" && (h.word == loopWord || h.word == retryWord):
		h.why = fmt.Sprintf("It has %s, and the answer is %s.", id, failureVerb(tally, worst.message))
		h.what = strings.TrimSuffix(h.what, withNoLimit)
	}
	return h
}

func judgementHeadline(j runs.Judgement) headline {
	h := headline{tone: draw.Warn, word: j.Verdict, what: "the check could not tell", why: report.Capitalize(j.Reason)}
	switch j.Verdict {
	case runs.Passed:
		h.tone, h.what = draw.Good, "the consumer is safe from this poison"
	case runs.Failed:
		h.tone, h.what = draw.Bad, "the consumer is not safe from this poison"
	}
	return h
}

func calmOwnHeadline(tally *runs.Tally) headline {
	answers := 0
	for _, c := range tally.Consumers {
		for _, answer := range c.Answers {
			answers += answer.Count
		}
	}
	h := headline{tone: draw.Accent, word: "watching", what: "nothing looks wrong so far", why: tally.Step}
	switch {
	case len(runs.InForce(tally.Warnings)) > 0:
		h.tone, h.word, h.what = draw.Warn, "look", report.Count(len(runs.InForce(tally.Warnings)), "warning")
	case tally.Sight.Blind != "":
		h.what, h.why = "no all-clear", report.Capitalize(tally.Sight.Blind)+"."
	case len(tally.Sight.Gaps) > 0:
		h.what = "no suspicion so far, after " + report.Count(len(tally.Sight.Gaps), "gap")
	case len(tally.Consumers) == 0:
		h.word, h.what = "waiting", "no consumer yet"
	case answers > 0:
		h.what = report.Count(answers, "answer") + ", and no loop"
	}
	return h
}

// warnings are the latest few that are in force. The banner has told of a loop.
func warnings(tally *runs.Tally, width int) (block draw.Block) {
	const shown = 2
	all := slices.DeleteFunc(runs.InForce(tally.Warnings), func(w runs.Warning) bool { return w.Name == runs.WarningLoop })
	for _, w := range all[max(len(all)-shown, 0):] {
		block = append(block, draw.Warn.Wrap(w.Text, width-4).Labelled(draw.Warn.Text(" ! "))...)
	}
	return block
}
