package picture

import (
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/cause"
	"ackscope/runs/report"
)

// Story is what has just happened in a stepped run.
type Story struct {
	// What is a plain sentence or two.
	What string
	// Why is a sentence from the cause of any symptom in that. It may be empty.
	Why   string
	Level Level
}

// Tell says what came of the latest step.
func Tell(run Run) Story {
	t := teller{view: newView(run), step: -1}
	for i, e := range slices.Backward(run.Events) {
		if e.Kind == runs.KindCommand || e.Kind == runs.KindDeclined {
			t.step = i
			break
		}
	}
	if t.step < 0 {
		return Story{What: "Preparing the broker…", Level: Quiet}
	}
	if story := t.ofATimeout(); story.What != "" {
		return story
	}
	if story := t.ofTheBroker(); story.What != "" {
		return story
	}
	return t.ofTheStep()
}

type teller struct {
	view
	step int // the index of the latest step's event
}

// since lists the events of some kinds that have followed the latest step.
func (t teller) since(kinds ...runs.Kind) (found []runs.Event) {
	for _, e := range t.Events[t.step+1:] {
		if slices.Contains(kinds, e.Kind) {
			found = append(found, e)
		}
	}
	return found
}

func (t teller) ofTheStep() Story {
	step := t.Events[t.step]
	if step.Kind == runs.KindDeclined {
		return t.declined(step)
	}
	switch step.Name {
	case "publish":
		return t.added()
	case "start":
		return t.started()
	case "stop", "crash":
		return t.went()
	case "rewind":
		return t.rewound()
	case "fix":
		return Story{What: "The handler is fixed, so no message fails from now on.", Level: Good}
	case "set":
		return Story{What: "From now on, " + strings.TrimPrefix(step.Text, "set ") + "."}
	}
	return t.answered()
}

func (t teller) declined(step runs.Event) Story {
	story := Story{What: fmt.Sprintf("No %s here: %s.", step.Name, step.Text), Level: Warn}
	if isRefusedReader := t.Events[t.step-1].Name == runs.RefusedReader; isRefusedReader {
		story.What = "The broker refuses a second reader."
		story.Why = t.whyOf(func(found runs.Cause) bool { return found.Name == "one-reader-only" })
	}
	return story
}

// ofTheBroker tells of the latest thing that the broker has done of its own accord, if there is any.
func (t teller) ofTheBroker() Story {
	for i := len(t.Events) - 1; i > t.step; i-- {
		e := t.Events[i]
		step := t.Events[t.step].Name
		isLateTakeover := i == t.lastTakeover.event && step != "rewind" && (!t.requeues || step == "start")
		switch {
		case isLateTakeover:
			return t.tookOver()
		case i == t.lastOverlap.event:
			return t.overlapped()
		case e.Kind == runs.KindUnconfirmed:
			return t.tooLate(e)
		case e.Kind == runs.KindLeave && e.Name == runs.LeftEvicted:
			return Story{What: fmt.Sprintf("The broker put %s out: %s.", e.Consumer, e.Text), Level: Bad}
		case e.Kind == runs.KindRemoved:
			return Story{What: fmt.Sprintf("The log has removed #%d (%s), read or not.", e.Message.N, e.Fate), Level: Warn}
		case e.Kind == runs.KindVerdict && e.Fate != "" && e.Fate != runs.Missed:
			return t.givenUp(e)
		case e.Kind == runs.KindAck || e.Kind == runs.KindFail:
			return Story{}
		}
	}
	return Story{}
}

// ofATimeout tells of an ack timeout that has run out since the latest step.
// No event does, until the message is sent again.
func (t teller) ofATimeout() Story {
	for _, member := range t.Tally.Consumers {
		hand := t.of[member.Name]
		if hand == nil || !hand.working.Set || t.wasSentAgain(hand, hand.working.N) {
			continue
		}
		if at, hasRunOut := t.timeoutOf(hand, hand.working.N); hasRunOut && at > t.Events[t.step].At() {
			const format = "The ack timeout of #%d has run out, so the broker no longer waits. %s has not noticed."
			return Story{What: fmt.Sprintf(format, hand.working.N, hand.name), Level: Warn}
		}
	}
	return Story{}
}

// overlapped tells of a message that was sent again while a handler had it.
func (t teller) overlapped() Story {
	overlap := t.lastOverlap
	reason := fmt.Sprintf("#%d timed out", overlap.message)
	if t.rules[t.of[overlap.to].reader].Offsets {
		reason = fmt.Sprintf("The partition of #%d has moved", overlap.message)
	}
	what := fmt.Sprintf("%s, so %s has it now, while %s still works on it.", reason, overlap.to, overlap.from)
	if overlap.from == overlap.to {
		what = fmt.Sprintf("%s, so %s was sent it again, and will do it twice.", reason, overlap.to)
	}
	return Story{What: what, Level: Warn}
}

func (t teller) tooLate(refusal runs.Event) Story {
	reason := "the broker had taken it back"
	if hand := t.of[refusal.Consumer]; hand != nil && t.rules[hand.reader].Offsets {
		reason = "the group had shared out its partitions anew"
	}
	what := fmt.Sprintf("%s finished #%d, but %s. So the work is done twice.", refusal.Consumer, refusal.Message.N, reason)
	return Story{What: what, Why: t.whyOfMessage(refusal.Message.N), Level: Warn}
}

func (t teller) tookOver() Story {
	moved := t.lastTakeover
	after := report.Lapse(moved.after.Milliseconds())
	if moved.from == moved.to {
		return Story{What: fmt.Sprintf("%s is back, and has its work again, %s after it went.", moved.to, after)}
	}
	what := fmt.Sprintf("The work has moved to %s, %s after %s went.", moved.to, after, moved.from)
	return Story{What: what, Level: Warn}
}

func (t teller) givenUp(verdict runs.Event) Story {
	var alike []int
	for _, e := range t.since(runs.KindVerdict) {
		if e.Fate == verdict.Fate && e.Reader == verdict.Reader {
			alike = append(alike, e.Message.N)
		}
	}
	fate := string(verdict.Fate) + ": " + report.MarkOf(verdict.Fate).Meaning
	switch {
	case verdict.Verb == runs.VerbSetAside:
		fate = "set aside in a retry topic, so those behind can go on"
	case verdict.Fate == runs.DeadLettered:
		fate = "moved to the dead letters"
	}
	what := fmt.Sprintf("%s %s %s.", namesOf(alike), pick(alike, "was", "were"), fate)
	return Story{What: what, Why: t.whyOfMessage(verdict.Message.N), Level: Bad}
}

// whyOfMessage leaves out broken order and blocks, which the story itself tells of.
func (t teller) whyOfMessage(message int) string {
	return t.whyOf(func(found runs.Cause) bool {
		return slices.Contains(found.Messages, message) && found.Symptom != "order" && found.Symptom != "block"
	})
}

// whyOf gives the first sentence of the first cause so far that is wanted, or nothing.
func (t teller) whyOf(wanted func(runs.Cause) bool) string {
	soFar := runs.Run{Header: t.Header, Events: t.Events, Result: t.Tally.Result()}
	for _, found := range cause.Find(soFar, t.Tally) {
		if wanted(found) && found.Name != "unexplained" {
			first, _, _ := strings.Cut(found.Text, ". ")
			first, _, _ = strings.Cut(first, ": ")
			return strings.TrimSuffix(first, ".") + "."
		}
	}
	return ""
}

// pick chooses the words for one message, or for several.
func pick(messages []int, one, several string) string {
	if len(slices.Compact(slices.Sorted(slices.Values(messages)))) == 1 {
		return one
	}
	return several
}
