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
	h, worst := troubleHeadline(tally, 0), worstTrouble(tally)
	if worst.reader == nil || h.word == "" {
		return calmOwnHeadline(tally)
	}
	if id := tally.Placement(worst.message).ID; id != "" && (h.word == loopWord || h.word == retryWord) {
		h.why = fmt.Sprintf("It has %s, and the answer is %s.", id, failureVerb(tally, worst.message))
		h.what = strings.TrimSuffix(h.what, withNoLimit)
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
	all := slices.DeleteFunc(runs.InForce(tally.Warnings), func(w runs.Warning) bool { return w.Name == loopWord })
	for _, w := range all[max(len(all)-shown, 0):] {
		block = append(block, draw.Warn.Wrap(w.Text, width-4).Labelled(draw.Warn.Bold(" ! "))...)
	}
	return block
}
