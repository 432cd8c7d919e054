package runview

import (
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// observedHeadline returns the headline of a tap, a watch or a check. There the consumers are the user's
// own, and less is known about them than in an experiment, so the words claim less.
func observedHeadline(run Snapshot) Headline {
	tally := run.Tally
	if tally.Judgement != nil {
		return checkVerdictHeadline(tally)
	}
	worst, found := worstFailure(tally)
	if found && tally.Plan.FailOn.Is(worst.message) && isAck(usualAnswer(tally, worst.message)) {
		return acknowledgedPoisonHeadline(tally, worst.message)
	}
	headline := failingMessageHeadline(run)
	if !found || headline.Word == "" {
		return noFailureHeadline(tally)
	}

	progress := worst.reader.Progress(worst.message)
	messageID := tally.Placement(worst.message).ID
	switch {
	case progress.Resolved() && tally.Fate(worst.reader, worst.message) == runs.Unknown:
		attempts := report.Count(progress.Attempts, "attempt")
		headline.Word = "gone"
		headline.What = fmt.Sprintf("#%d has not come back, after %s", worst.message, attempts)
		headline.why = report.Capitalize(tally.Evidence(worst.reader, worst.message)) + "."
	case headline.Word == loopWord && progress.Failures == 0 && progress.Handles > 0:
		headline.why = "The consumer acknowledges it and publishes a copy, which no limit counts."
	case messageID != "" && (headline.Word == loopWord || headline.Word == retryWord):
		// The id lets the user find the message. Their queue may have a limit that the run cannot see.
		headline.What = strings.TrimSuffix(headline.What, noLimitSuffix)
		headline.why = fmt.Sprintf("It has %s, and the answer is %s.", messageID, usualAnswer(tally, worst.message))
	}
	return headline
}

func isAck(verb string) bool {
	return slices.Contains([]string{"ack", "commit", "accept", "auto-ack", "complete"}, verb)
}

// acknowledgedPoisonHeadline is for a check whose app answers the poison as it does a good message.
func acknowledgedPoisonHeadline(tally *runs.Tally, poison int) Headline {
	attempts := report.Count(tally.Pass().Readers[0].Progress(poison).Attempts, "attempt")
	what := fmt.Sprintf("the poison, #%d, got %s, after %s", poison, usualAnswer(tally, poison), attempts)
	return Headline{Tone: draw.Warn, Word: "acked", What: what, why: "It is lost, unless the app has published a copy."}
}

// checkVerdictHeadline reports whether the user's consumer passed a check.
func checkVerdictHeadline(tally *runs.Tally) Headline {
	judgement := tally.Judgement
	headline := Headline{Word: judgement.Verdict, why: report.Capitalize(judgement.Reason)}
	danger := "this poison"
	if !tally.Plan.FailOn.Set {
		danger = "a kill"
	}
	switch judgement.Verdict {
	case runs.Passed:
		headline.Tone = draw.Good
		headline.What = "the consumer is safe from " + danger
		if judgement.Finding == runs.FindingLost {
			headline.What = "the message is lost, which you have accepted"
		}
	case runs.Failed:
		headline.Tone = draw.Bad
		headline.What = "the consumer is not safe from " + danger
	default:
		headline.Tone = draw.Warn
		headline.What = "the check could not tell"
	}
	return headline
}

// noFailureHeadline is the headline of an observed run in which no failing message has been seen.
// It says that all looks well only if there is no warning and the broker could be read throughout.
func noFailureHeadline(tally *runs.Tally) Headline {
	answers := 0
	for _, consumer := range tally.Consumers {
		for _, answer := range consumer.Answers {
			answers += answer.Count
		}
	}
	warnings := len(runs.InForce(tally.Warnings))

	headline := Headline{Tone: draw.Accent, Word: "watching", why: tally.Step}
	switch {
	case warnings > 0:
		headline.Tone = draw.Warn
		headline.Word = "look"
		headline.What = report.Count(warnings, "warning")
	case tally.Sight.Blind != "":
		headline.What = "no all-clear"
		headline.why = report.Capitalize(tally.Sight.Blind) + "."
	case len(tally.Sight.Gaps) > 0:
		headline.What = "no suspicion so far, after " + report.Count(len(tally.Sight.Gaps), "gap")
	case len(tally.Consumers) == 0:
		headline.Word = "waiting"
		headline.What = "no consumer yet"
	case !tally.Plan.Open:
		headline.Word = "checking"
		headline.What = report.Count(answers, "answer") + ", and no verdict yet"
	case answers > 0:
		headline.What = report.Count(answers, "answer") + ", and no loop"
	default:
		headline.What = "nothing looks wrong so far"
	}
	return headline
}
