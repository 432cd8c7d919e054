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
	switch warnings := runs.InForce(r.Warnings); {
	case r.Check != nil:
		return strings.ToUpper(r.Check.Verdict) + ": " + r.Check.Reason
	case run.Kind == runs.Check:
		return "The check did not get to its end, so it proves nothing."
	case r.Failing != nil && r.Failing.Fate == runs.Looping:
		return fmt.Sprintf("The message with %s was looping, after %s.", r.Failing.ID, Count(r.Failing.Attempts, "attempt"))
	case run.Kind == runs.Watch && len(warnings) > 0:
		return warnings[0].Text
	case run.Ended == runs.Errored:
		return "The broker was lost, so this is only what was seen until then."
	case run.Kind == runs.Watch && len(r.Warnings) > 0:
		return "Something looked wrong for a while, and no longer did at the end."
	case run.Kind == runs.Watch:
		return "Nothing looked wrong."
	case len(r.Answers) == 0:
		return "No consumer answered a message through the tap."
	}
	return fmt.Sprintf("The tap saw %s, with %s; none was looping at the end.", Count(r.Gauges[runs.GaugeMessages], "message"), answers(r.Answers))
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
		if w.Withdrawn {
			figures = append(figures, Figure{"for a while", w.Text})
		} else {
			figures = append(figures, Figure{"warning", w.Text})
		}
	}
	if len(r.Answers) > 0 {
		figures = append(figures, Figure{"answers", answers(r.Answers)})
	}
	return figures
}
