// Package cause says why a run shows a symptom, and what to change.
//
//	journal + knobs ─ history ─ symptoms ─ a subject for each ─ the rules that fit it ─ runs.Cause
//
// The files named symptom*.go decide what went wrong, and to what: a message, a consumer or a reader. They know no
// cause. Each other file that rules.go lists is one cause: a test of a subject's evidence, and the words for it.
// So a run with no symptom gets no cause, whatever its knobs. Nothing here is told the experiment's name.
//
// docs/causes.md lists the causes for users.
package cause

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/runs"
)

// unexplained is the name of the entry for a symptom that no rule fits.
const unexplained = "unexplained"

// rule is one cause.
type rule struct {
	name     string
	symptoms []symptom // those that it can explain
	// isUsual marks what comes with any use of a setup. It is reported last, so as not to hide what is surprising.
	isUsual bool
	// fits reports whether the evidence about a subject with one of those symptoms points to this cause.
	fits func(subject) bool
	// explain words the cause for all the subjects that it fits. There is at least one, and all have one symptom.
	explain func(group) explanation
}

// explanation is what a rule has to say about one run.
type explanation struct {
	why    string     // whole sentences; with no try, they also say what helps
	try    runs.Knobs // may include knobs that already have those values
	remedy string     // what try means, as a noun phrase
	price  string     // a whole sentence
}

// Fill gives a run its causes, unless it has them. It needs the run's events.
func Fill(run *runs.Run) {
	if run.Result.Causes == nil {
		run.Result.Causes = Find(*run, run.EventList().Fold())
	}
}

// Find returns the causes of a run's symptoms, the most harmful first. It never returns nil.
// The tally must have seen all of the run's events.
func Find(run runs.Run, tally *runs.Tally) []runs.Cause {
	switch {
	case isAppCheck(run.Header):
		return causesOfAppCheck(run, tally)
	case run.Kind == runs.Tap:
		return withRisksOfTap(run, findBySymptom(run, tally))
	}
	return findBySymptom(run, tally)
}

func findBySymptom(run runs.Run, tally *runs.Tally) []runs.Cause {
	h := newHistory(run, tally)
	causes := []runs.Cause{}
	for _, symptom := range mostHarmfulFirst {
		for _, found := range explainAll(h.subjectsWith(symptom)) {
			isKnown := slices.ContainsFunc(causes, func(c runs.Cause) bool { return c.Name == found.Name })
			if !isKnown || found.Name == unexplained {
				causes = append(causes, found)
			}
		}
	}
	slices.SortStableFunc(causes, func(a, b runs.Cause) int { return rankOf(a) - rankOf(b) })
	return causes
}

// rankOf is 1 for a usual cause, and 0 for any other.
func rankOf(cause runs.Cause) int {
	if slices.ContainsFunc(rules(), func(r rule) bool { return r.name == cause.Name && r.isUsual }) {
		return 1
	}
	return 0
}

// Names lists every name that a cause can have.
func Names() []string {
	var names []string
	for _, rule := range rules() {
		names = append(names, rule.name)
	}
	return append(names, unexplained)
}

// explainAll gives a cause for each rule that fits some of the subjects of one symptom, and an entry for the rest.
func explainAll(subjects group) (causes []runs.Cause) {
	if len(subjects) == 0 {
		return nil
	}
	candidates := rulesFor(subjects[0].symptom)
	fitting := map[string]group{}   // by the rule's name
	rivals := map[string][]string{} // the other rules that fit its first subject
	for _, subject := range subjects {
		names := namesThatFit(candidates, subject)
		if len(names) == 0 {
			names = []string{unexplained}
		}
		for i, name := range names {
			if fitting[name] == nil {
				rivals[name] = slices.Concat(names[:i], names[i+1:])
			}
			fitting[name] = append(fitting[name], subject)
		}
	}

	for _, rule := range append(candidates, rule{name: unexplained, explain: explainNothing}) {
		if subjects := fitting[rule.name]; subjects != nil {
			causes = append(causes, newCause(rule, subjects, rivals[rule.name]))
		}
	}
	return causes
}

func rulesFor(symptom symptom) []rule {
	return slices.DeleteFunc(rules(), func(r rule) bool { return !slices.Contains(r.symptoms, symptom) })
}

func namesThatFit(candidates []rule, subject subject) (names []string) {
	for _, rule := range candidates {
		if rule.fits(subject) {
			names = append(names, rule.name)
		}
	}
	return names
}

func newCause(rule rule, subjects group, rivals []string) runs.Cause {
	said := rule.explain(subjects)
	cause := runs.Cause{
		Name:     rule.name,
		Symptom:  string(subjects[0].symptom),
		Text:     said.why,
		Messages: subjects.numbers(),
		Try:      subjects[0].changesAmong(said.try),
	}
	if len(cause.Try) > 0 {
		cause.Remedy = said.remedy
		cause.Price = said.price
	} else if said.remedy != "" {
		cause.Text = strings.TrimSpace(fmt.Sprintf("%s The remedy is %s. %s", cause.Text, said.remedy, said.price))
	}
	if len(rivals) > 0 {
		cause.Text += " The evidence also fits " + strings.Join(rivals, " and ") + "."
	}
	return cause
}

// changesAmong returns the knobs that differ from the run's. It returns none if the run lacks one of
// them, as a tap or a check does where the remedy is in the user's own code.
func (h *history) changesAmong(try runs.Knobs) runs.Knobs {
	changes := runs.Knobs{}
	for name := range try {
		if !h.has(name) {
			return changes
		}
	}
	maps.Copy(changes, try)
	maps.DeleteFunc(changes, func(name string, value runs.KnobValue) bool { return h.knobs[name] == value })
	return changes
}

func explainNothing(g group) explanation {
	why := fmt.Sprintf("%s. No cause that ackscope knows fits the evidence.", g.describeSymptom())
	return explanation{why: why}
}
