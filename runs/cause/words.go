package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/internal/parse"
	"ackscope/runs"
	"ackscope/runs/report"
)

// group is the subjects of one symptom that one rule fits. It is never empty.
type group []subject

// numbers lists the group's messages, each once and in order. It never returns nil.
func (g group) numbers() []int {
	numbers := []int{}
	for _, s := range g {
		if s.message.Set {
			numbers = append(numbers, s.message.N)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// names writes "#3", "#3 and #5", "#3-10" or, if that would be long, "12 messages".
func (g group) names() string {
	const mostNamed = 3
	numbers := g.numbers()
	switch {
	case len(numbers) == 0:
		return "messages"
	case g[0].tally.Plan.Open && len(numbers) == 1:
		return "the message with " + g[0].placement().ID
	case g[0].tally.Plan.Open:
		return report.Count(len(numbers), "message")
	case len(numbers) > mostNamed && numbers[len(numbers)-1]-numbers[0] == len(numbers)-1:
		return "#" + report.Ranges(numbers)
	case len(numbers) > mostNamed:
		return report.Count(len(numbers), "message")
	}
	var names []string
	for _, number := range numbers {
		names = append(names, fmt.Sprint("#", number))
	}
	return joinWithAnd(names)
}

// were writes the names with the verb that agrees: "#3 was" or "#3-10 were".
func (g group) were() string { return g.names() + g.pick(" was", " were") }

// them is "it" or "them".
func (g group) them() string { return g.pick("it", "them") }

// pick chooses the words for one message, or for several.
func (g group) pick(one, several string) string {
	if len(g.numbers()) == 1 {
		return one
	}
	return several
}

// name is names for one subject.
func (s subject) name() string { return group{s}.names() }

// has reports whether any of the subjects is such a one.
func (g group) has(isSuch func(subject) bool) bool { return slices.ContainsFunc(g, isSuch) }

// mostTried returns the subject with the most attempts.
func (g group) mostTried() subject {
	return slices.MaxFunc(g, func(a, b subject) int { return cmp.Compare(a.progress().Attempts, b.progress().Attempts) })
}

// largest returns the subject with the greatest size.
func (g group) largest() subject {
	return slices.MaxFunc(g, func(a, b subject) int { return cmp.Compare(a.size, b.size) })
}

// deliveries gives the figures of a loop: "#10 was delivered 22,614 times", or what a watch has counted.
func (g group) deliveries() string {
	worst := g.mostTried()
	if !worst.message.Set {
		_, figures, _ := strings.Cut(worst.warning.Text, ": ")
		figures, _, _ = strings.Cut(figures, ". ")
		return `the watch reports "` + strings.TrimSuffix(figures, ".") + `"`
	}
	return fmt.Sprintf("%s was delivered %s", worst.name(), report.Times(worst.progress().Attempts))
}

// consumerNames writes "c2" or "c4, c5 and c6".
func (g group) consumerNames() string {
	const mostNamed = 4
	var names []string
	for _, s := range g {
		if s.consumer != nil {
			names = append(names, s.consumer.name)
		}
	}
	if len(names) > mostNamed {
		return report.Count(len(names), "consumer")
	}
	return joinWithAnd(names)
}

// describeSymptom says what happened to the group, as the start of a sentence. A consumer's name keeps its case.
func (g group) describeSymptom() string {
	harm := g.harm()
	if consumer := g[0].consumer; consumer != nil && strings.HasPrefix(harm, consumer.name) {
		return harm
	}
	return report.Capitalize(harm)
}

// harm says what happened to the group, as a clause.
func (g group) harm() string {
	first := g[0]
	switch first.symptom {
	case loop:
		return g.deliveries()
	case block:
		return g.were() + " held up"
	case loss, deadLetter:
		return g.were() + " " + fateInWords(first.fate())
	case duplicate, replay:
		return g.were() + " handled more than once"
	case copies:
		return g.were() + " handled by several consumers"
	case order:
		return g.were() + " handled after a later message"
	case wait:
		longest := g.largest()
		waited := report.Lapse(int64(longest.size))
		if longest.isStillWaiting() {
			return fmt.Sprintf("%s still waiting after %s, beside a free handler", g.were(), waited)
		}
		return fmt.Sprintf("%s waited %s%s beside a free handler", g.names(), g.pick("", "up to "), waited)
	case idle:
		if first.consumer != nil {
			return g.consumerNames() + " got no work"
		}
		return "free consumers spent " + report.Lapse(int64(first.size)) + " in all beside waiting messages"
	case turns:
		return "no two consumers ever worked at once"
	}
	return "a reader got nothing"
}

// fateInWords completes "it was".
func fateInWords(fate runs.Fate) string {
	switch fate {
	case runs.Exhausted, runs.Archived, runs.Terminated:
		return "given up"
	case runs.Expired, runs.Compacted:
		return "removed unread"
	case runs.Dropped, "":
		return "lost"
	}
	return string(fate)
}

func joinWithAnd(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// lapse writes a measured time.
func lapse(length time.Duration) string { return report.Lapse(length.Milliseconds()) }

func whole(n int) runs.KnobValue { return runs.KnobValue(strconv.Itoa(n)) }

// roundedUp writes a time that a person would choose for a setting, and that is at least so long.
func roundedUp(length time.Duration) runs.KnobValue {
	for _, seconds := range []time.Duration{1, 2, 3, 5, 10, 15, 20, 30, 45} {
		if seconds*time.Second >= length {
			return spelt(seconds * time.Second)
		}
	}
	return spelt((length + time.Minute - 1).Truncate(time.Minute))
}

// spelt writes a time as a run's header would have it.
func spelt(length time.Duration) runs.KnobValue { return runs.KnobValue(parse.Spell(length)) }
