package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/runs"
)

// observedSentence is about the user's own consumers.
func observedSentence(run runs.Run) string {
	r := run.Result
	switch {
	case r.Check != nil:
		return strings.ToUpper(r.Check.Verdict) + ": " + r.Check.Reason
	case run.Kind == runs.Check:
		return "The check did not get to its end, so it proves nothing."
	case r.Failing != nil && r.Failing.Fate == runs.Looping:
		return fmt.Sprintf("The message with %s was looping, after %s.", r.Failing.ID, Count(r.Failing.Attempts, "attempt"))
	case run.Kind == runs.Watch:
		return watchSentence(run)
	}
	return tapSentence(run)
}

// watchSentence gives an all-clear only where the watch could see, and says what it looked at.
func watchSentence(run runs.Run) string {
	r := run.Result
	suspicions := slices.DeleteFunc(slices.Clone(r.Warnings), func(w runs.Warning) bool { return w.Name == runs.WarningUnread })
	switch inForce := runs.InForce(suspicions); {
	case len(inForce) > 0:
		return inForce[0].Text
	case run.Ended == runs.Errored:
		return "The watch broke off, so this is only what was seen until then."
	case len(suspicions) > 0:
		return "Something looked wrong for a while, and no longer did at the end."
	case r.Failing != nil:
		return failuresSentence(r)
	case r.Sight == nil:
		return "The watch raised no suspicion. Its file does not say what it could see."
	case r.Sight.Blind != "":
		return "The watch cannot tell whether all is well: " + r.Sight.Blind + "."
	case len(r.Sight.Gaps) > 0:
		return fmt.Sprintf("No suspicion arose in %s, but the watch had %s and missed %s.",
			r.Sight.LookedAt, Count(len(r.Sight.Gaps), "gap"), Lapse(missedMillis(r.Sight.Gaps)))
	}
	return "Nothing looked wrong in " + r.Sight.LookedAt + "."
}

func missedMillis(gaps []runs.Gap) (total int64) {
	for _, gap := range gaps {
		total += gap.ToMillis - gap.FromMillis
	}
	return total
}

// failuresSentence is for a watch that saw messages fail, and none loop.
func failuresSentence(r runs.Result) string {
	text := "Messages failed (" + answers(r.Answers) + ")"
	if givenUp := r.Fates[runs.Exhausted] + r.Fates[runs.Terminated]; givenUp > 0 {
		text += ", and " + Count(givenUp, "message") + " will not be delivered again"
	}
	return text + ". None was seen to loop."
}

func tapSentence(run runs.Run) string {
	r := run.Result
	warned := func(name string) bool {
		return slices.ContainsFunc(r.Warnings, func(w runs.Warning) bool { return w.Name == name })
	}
	saw := fmt.Sprintf("The tap saw %s, with %s", Count(r.Gauges[runs.GaugeMessages], "message"), answers(r.Answers))
	switch {
	case run.Ended == runs.Errored:
		return "The tap broke off, so this is only what was seen until then."
	case len(r.Answers) == 0 && warned(runs.WarningUndecoded):
		return "The tap could not decode a connection, and saw no answer on any other."
	case len(r.Answers) == 0:
		return "No consumer answered a message through the tap."
	case warned(runs.WarningLoop):
		return saw + "; one looped for a while, and was not seen at the end."
	case warned(runs.WarningUndecoded):
		return saw + ", but could not decode every connection, so it may have missed a loop."
	}
	return saw + "; none of these was looping at the end."
}

func answers(counts runs.Counters) string {
	return strings.Join(mapped(slices.Sorted(maps.Keys(counts)), func(verb string) string {
		if name, manner, has := strings.Cut(verb, ", "); has {
			return fmt.Sprintf("%s %s (%s)", Number(counts[verb]), name, manner)
		}
		return Number(counts[verb]) + " " + verb
	}), ", ")
}

func observedFigures(r runs.Result) (figures []Figure) {
	for _, w := range r.Warnings {
		if w.Name == runs.WarningUnread && r.Sight != nil {
			continue // the gaps say it, with their times
		}
		if w.Withdrawn {
			figures = append(figures, Figure{"for a while", w.Text})
		} else {
			figures = append(figures, Figure{"warning", w.Text})
		}
	}
	if r.Sight != nil {
		figures = append(figures, sightFigures(*r.Sight)...)
	}
	if len(r.Answers) > 0 {
		figures = append(figures, Figure{"answers", answers(r.Answers)})
	}
	return figures
}

func sightFigures(sight runs.Sight) (figures []Figure) {
	const listed = 5
	for _, gap := range sight.Gaps[:min(len(sight.Gaps), listed)] {
		text := fmt.Sprintf("from %s to %s: %s", Lapse(gap.FromMillis), Lapse(gap.ToMillis), gap.Reason)
		figures = append(figures, Figure{"gap", text})
	}
	if more := len(sight.Gaps) - listed; more > 0 {
		figures = append(figures, Figure{"gap", fmt.Sprintf("and %d more", more)})
	}
	if sight.Blind != "" {
		figures = append(figures, Figure{"cannot tell", sight.Blind})
	}
	if sight.LookedAt != "" {
		figures = append(figures, Figure{"looked at", sight.LookedAt})
	}
	return figures
}
