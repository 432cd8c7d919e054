package cause

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

// The outcomes of a Trial.
const (
	Gone      = "gone"      // the run no longer has the symptom
	Reduced   = "reduced"   // it has clearly less of it
	Remains   = "remains"   // it has as much, or nearly
	Undecided = "undecided" // the run did not get far enough to tell
)

// mostThatRemains is the percentage of a symptom up to which it counts as reduced. Chance alone can remove a little.
const mostThatRemains = 80

// Trial says what a run with a cause's Try has shown.
type Trial struct {
	// Of is the id of the run that has the cause.
	Of      string     `json:"of"`
	Cause   string     `json:"cause"`
	Symptom string     `json:"symptom"`
	Try     runs.Knobs `json:"try"`
	// Outcome is Gone, Reduced, Remains or Undecided.
	Outcome string `json:"outcome"`
	// Instead lists the symptoms that the trial has, and the first run did not.
	Instead []string `json:"instead,omitempty"`
	// Text says the outcome in a sentence.
	Text string `json:"text"`
}

// Tried returns the causes of a run whose Try is just what sets another run apart from it.
func Tried(original, other runs.Run) []runs.Cause {
	changes := runs.Knobs{}
	for _, difference := range report.DiffGiven(original.Header, other.Header) {
		changes[difference.Name] = runs.KnobValue(difference.B)
	}
	return slices.DeleteFunc(slices.Clone(original.Result.Causes), func(cause runs.Cause) bool {
		return len(cause.Try) == 0 || !maps.Equal(cause.Try, changes)
	})
}

// Judge compares a run with its trial of one cause's Try. Both runs need their events.
func Judge(cause runs.Cause, original, trial runs.Run) Trial {
	before := newHistory(original, original.EventList().Fold())
	after := newHistory(trial, trial.EventList().Fold())
	judged := Trial{Of: original.ID, Cause: cause.Name, Symptom: cause.Symptom, Try: cause.Try}
	judged.Outcome = outcomeOf(cause, before, after)

	var others []string
	for _, symptom := range mostHarmfulFirst {
		if len(after.subjectsWith(symptom)) > 0 && len(before.subjectsWith(symptom)) == 0 {
			judged.Instead = append(judged.Instead, string(symptom))
			others = append(others, symptomWords[symptom].indefinite)
		}
	}
	judged.Text = describeOutcome(judged.Outcome, symptom(cause.Symptom))
	if judged.Outcome == Undecided {
		judged.Text += " " + whyUndecided(before.subjectsWith(symptom(cause.Symptom)), after)
	}
	if judged.Outcome == Remains {
		judged.Text += nowBecauseOf(cause, trial)
	}
	if len(others) > 0 && judged.Outcome != Undecided {
		judged.Text += " New in the trial: " + strings.Join(others, "; ") + "."
	}
	return judged
}

func outcomeOf(cause runs.Cause, before, after *history) string {
	symptom := symptom(cause.Symptom)
	was, is := before.subjectsWith(symptom), after.subjectsWith(symptom)
	switch {
	case after.brokeOff():
		return Undecided
	case len(is) == 0 && after.gotFarEnough(was, before):
		return Gone
	}

	// The share of the symptom that the run's other causes explain is not for this trial to remove.
	others := slices.DeleteFunc(rulesFor(symptom), func(r rule) bool {
		return r.name == cause.Name || !slices.ContainsFunc(was, r.fits)
	})
	own := rulesFor(symptom)
	own = slices.DeleteFunc(own, func(r rule) bool { return r.name != cause.Name })
	belongsToOthers := func(s subject) bool { return namesThatFit(own, s) == nil && namesThatFit(others, s) != nil }
	ownBefore := slices.DeleteFunc(slices.Clone(was), belongsToOthers).size()
	ownAfter := slices.DeleteFunc(slices.Clone(is), belongsToOthers).size()
	isClearlyLess := is.size() < was.size() && ownAfter*100 <= ownBefore*mostThatRemains
	switch {
	case !isClearlyLess && slices.ContainsFunc(was, subject.isStillWaiting):
		return Undecided // how long the first run would have waited is not known
	case !isClearlyLess:
		return Remains
	case !after.gotFarEnough(slices.DeleteFunc(slices.Clone(was), belongsToOthers), before):
		return Undecided
	}
	return Reduced
}

func (g group) size() (total int) {
	for _, s := range g {
		total += s.size
	}
	return total
}

func (h *history) brokeOff() bool {
	return h.tally.Ended == runs.Errored || h.tally.Ended == runs.Cancelled || h.result.Discrepancy != ""
}

// gotFarEnough reports whether a trial has run to where each subject of the first run could have shown its symptom
// again. One that is cut short has no symptom either, and that must not count for the remedy.
func (h *history) gotFarEnough(subjects group, before *history) bool {
	if h.tally.Ended == runs.Settled {
		return true
	}
	if h.result.RewindMissed && !before.result.RewindMissed && subjects[0].symptom == nothing {
		return false
	}
	for _, was := range subjects {
		isTested := func(r *reader) bool { return r.about(was.message.N, was.symptom).wasPutToTheTest(was) }
		if was.message.Set && !slices.ContainsFunc(h.readers, isTested) {
			return false
		}
		if !was.message.Set && h.result.Handled < before.result.Handled {
			return false
		}
	}
	return true
}

// wasPutToTheTest reports whether a message has got far enough to show the symptom that it had in the first run,
// or to be past it.
func (s subject) wasPutToTheTest(was subject) bool {
	switch {
	case !s.placement().Stored || s.fate() == runs.Unknown:
		return false
	case s.fate() != runs.Pending:
		return true
	case s.symptom == loss || s.symptom == deadLetter:
		return s.progress().Attempts >= was.progress().Attempts
	case s.symptom == block || s.symptom == wait:
		return s.progress().Attempts > 0
	}
	return s.showsItsSymptom()
}

// symptomWords name each symptom in a sentence.
var symptomWords = map[symptom]struct{ definite, indefinite string }{
	loop:       {"the loop", "a loop"},
	block:      {"the block", "a block"},
	loss:       {"the loss", "a loss"},
	burst:      {"the burst of attempts", "a burst of attempts"},
	deadLetter: {"the giving up", "a message that is given up"},
	nothing:    {"the empty read", "a reader that gets nothing"},
	duplicate:  {"the repeated work", "repeated work"},
	replay:     {"the replay", "a replay"},
	copies:     {"the copy for each consumer", "a copy for each consumer"},
	order:      {"the broken order", "broken order"},
	wait:       {"the long wait", "a long wait"},
	idle:       {"the idleness", "an idle consumer"},
	turns:      {"the taking of turns", "consumers that take turns"},
}

// nowBecauseOf is a sentence for a symptom that has outlived its cause, and is otherwise empty.
func nowBecauseOf(cause runs.Cause, trial runs.Run) string {
	var names []string
	for _, other := range trial.Result.Causes {
		if other.Name == cause.Name {
			return ""
		}
		if other.Symptom == cause.Symptom {
			names = append(names, other.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " It now has another cause: " + joinWithAnd(names) + "."
}

func whyUndecided(was group, trial *history) string {
	switch {
	case trial.brokeOff():
		return "It broke off."
	case slices.ContainsFunc(was, subject.isStillWaiting):
		return "The first run ended during the wait, so both need a larger budget."
	}
	return fmt.Sprintf("It needs a larger %s.", cmp.Or(trial.result.EndedBy, "budget"))
}

func describeOutcome(outcome string, symptom symptom) string {
	name := symptomWords[symptom].definite
	switch outcome {
	case Gone:
		return fmt.Sprintf("Confirmed: %s is gone.", name)
	case Reduced:
		return fmt.Sprintf("Confirmed in part: there is less of %s, but it is not gone.", name)
	case Remains:
		return fmt.Sprintf("Not confirmed: %s remains.", name)
	}
	return fmt.Sprintf("Undecided: the trial cannot show whether %s is gone.", name)
}
