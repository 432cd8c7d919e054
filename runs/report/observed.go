package report

import (
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
)

// Acknowledged is a tap's word for the fate handled. The wire shows an ack, and not what the handler did.
const Acknowledged = "acknowledged"

// asSeenBy gives a text about fates a tap's word for a success, if the run is one.
func asSeenBy(run runs.Run, text string) string {
	if run.Kind != runs.Tap {
		return text
	}
	return strings.ReplaceAll(text, string(runs.Handled), Acknowledged)
}

// riskWords complete "it warns of", the worst first.
var riskWords = []struct{ warning, words string }{
	{runs.WarningCrashLoop, "a crash loop"},
	{runs.WarningRetryCycle, "a retry cycle"},
	{runs.WarningRetriedSeek, "a record that blocks its partition"},
	{runs.WarningCommitPast, "a commit that may have lost a record"},
	{runs.WarningDiscard, "a discard that may have lost a message"},
	{runs.WarningAutoAck, "a consumer that would lose any message on which it fails"},
	{runs.WarningBypass, "a client that has got past it"},
}

// risksOf lists those that a tap still warned of at its end.
func risksOf(result runs.Result) (risks []string) {
	for _, risk := range riskWords {
		if slices.ContainsFunc(runs.InForce(result.Warnings), func(w runs.Warning) bool { return w.Name == risk.warning }) {
			risks = append(risks, risk.words)
		}
	}
	return risks
}

// observedSentence is Sentence for a tap, a watch or a check, whose consumers are the user's own.
func observedSentence(run runs.Run) string {
	check := run.Result.Check
	failing := run.Result.Failing
	switch {
	case check != nil:
		return strings.ToUpper(check.Verdict) + ": " + check.Reason
	case run.Kind == runs.Check:
		return "The check did not get to its end, so it proves nothing."
	case failing != nil && failing.Fate == runs.Looping:
		attempts := Count(failing.Attempts, "attempt")
		return fmt.Sprintf("The message with %s was looping, after %s.", failing.ID, attempts)
	case run.Kind == runs.Watch:
		return watchSentence(run)
	}
	return tapSentence(run)
}

// watchSentence gives an all-clear only if the watch could see all the time, and says what it looked at.
func watchSentence(run runs.Run) string {
	result := run.Result
	// That the broker could not be read is a gap in the watch, and no suspicion about the consumers.
	suspicions := slices.DeleteFunc(slices.Clone(result.Warnings), func(w runs.Warning) bool {
		return w.Name == runs.WarningUnread
	})
	inForce := runs.InForce(suspicions)
	switch {
	case len(inForce) > 0:
		return inForce[0].Text
	case run.Ended == runs.Errored:
		return "The watch broke off, so this is only what was seen until then."
	case len(suspicions) > 0:
		return "Something looked wrong for a while, and no longer did at the end."
	case result.Failing != nil:
		return failuresSentence(result)
	case result.Sight == nil:
		return "The watch raised no suspicion. Its file does not say what it could see."
	case result.Sight.Blind != "":
		return "The watch cannot tell whether all is well: " + result.Sight.Blind + "."
	case len(result.Sight.Gaps) > 0:
		gaps := result.Sight.Gaps
		return fmt.Sprintf("No suspicion arose in %s, but the watch had %s and missed %s.",
			result.Sight.LookedAt, Count(len(gaps), "gap"), Lapse(totalMillis(gaps)))
	}
	return "Nothing looked wrong in " + result.Sight.LookedAt + "."
}

func totalMillis(gaps []runs.Gap) int64 {
	var total int64
	for _, gap := range gaps {
		total += gap.ToMillis - gap.FromMillis
	}
	return total
}

// failuresSentence is for a watch that saw messages fail, and none loop.
func failuresSentence(result runs.Result) string {
	text := "Messages failed (" + describeAnswers(result.Answers) + ")"
	if givenUp := result.Fates[runs.Exhausted] + result.Fates[runs.Terminated]; givenUp > 0 {
		text += ", and " + Count(givenUp, "message") + " will not be delivered again"
	}
	return text + ". None was seen to loop."
}

// tapSentence is for a tap in which no message was looping at the end.
func tapSentence(run runs.Run) string {
	result := run.Result
	everWarned := func(name string) bool {
		return slices.ContainsFunc(result.Warnings, func(w runs.Warning) bool { return w.Name == name })
	}
	messages := Count(result.Gauges[runs.GaugeMessages], "message")
	saw := fmt.Sprintf("The tap saw %s, with %s", messages, describeAnswers(result.Answers))
	switch {
	case run.Ended == runs.Errored:
		return "The tap broke off, so this is only what was seen until then."
	case len(result.Answers) == 0 && len(risksOf(result)) > 0:
		return "The tap saw no answer, and warns of " + joinWithAnd(risksOf(result)) + "."
	case len(risksOf(result)) > 0:
		return saw + ", and warns of " + joinWithAnd(risksOf(result)) + "."
	case len(result.Answers) == 0 && everWarned(runs.WarningUndecoded):
		return "The tap could not decode a connection, and saw no answer on any other."
	case len(result.Answers) == 0 && result.Gauges[runs.GaugePrivate] > 0:
		return "The tap saw only messages on private queues with no acks, which it does not count as work."
	case len(result.Answers) == 0:
		return "No consumer answered a message through the tap."
	case everWarned(runs.WarningLoop):
		return saw + "; one looped for a while, and was not seen at the end."
	case everWarned(runs.WarningUndecoded):
		return saw + ", but could not decode every connection, so it may have missed a loop."
	}
	return saw + "; none of these was looping at the end."
}

// describeAnswers writes the count of each verb. What follows a comma within a verb goes in parentheses,
// so that the list stays readable: "5 ack, 2 nack (no requeue)".
func describeAnswers(counts runs.Counters) string {
	var texts []string
	for _, verb := range sortedKeys(counts) {
		count := Number(counts[verb])
		if name, qualifier, found := strings.Cut(verb, ", "); found {
			texts = append(texts, fmt.Sprintf("%s %s (%s)", count, name, qualifier))
		} else {
			texts = append(texts, count+" "+verb)
		}
	}
	return strings.Join(texts, ", ")
}

// addObserved adds any run's warnings, and the figures that only a tap, a watch or a check has.
func (f *figureList) addObserved(result runs.Result) {
	for _, warning := range result.Warnings {
		if warning.Name == runs.WarningUnread && result.Sight != nil {
			continue // the gaps say it, with their times
		}
		label := "warning"
		if warning.Withdrawn {
			label = "for a while"
		}
		*f = append(*f, Figure{Label: label, Value: warning.Text})
	}
	if result.Sight != nil {
		f.addSight(*result.Sight)
	}
	f.add("answers", describeAnswers(result.Answers))
	if len(result.ByQueue) > 1 {
		for _, queue := range result.ByQueue {
			f.add("", queue.Queue+": "+describeAnswers(queue.Answers))
		}
	}
	f.add("terms", result.Terms)
}

// addSight adds a watch's first few gaps, what it cannot tell, and what it looked at.
func (f *figureList) addSight(sight runs.Sight) {
	const maxGaps = 5
	for _, gap := range sight.Gaps[:min(len(sight.Gaps), maxGaps)] {
		f.add("gap", fmt.Sprintf("from %s to %s: %s", Lapse(gap.FromMillis), Lapse(gap.ToMillis), gap.Reason))
	}
	if more := len(sight.Gaps) - maxGaps; more > 0 {
		f.add("gap", fmt.Sprintf("and %d more", more))
	}
	f.add("cannot tell", sight.Blind)
	f.add("looked at", sight.LookedAt)
}
