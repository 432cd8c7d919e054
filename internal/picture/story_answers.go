package picture

import (
	"fmt"
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
)

// This file tells of a handler's answer.

// answered tells of the latest answer, which a step that only lets time pass may not have brought.
func (t teller) answered() Story {
	for _, e := range slices.Backward(t.Events) {
		hand := t.of[e.Consumer]
		if hand == nil {
			continue
		}
		reader := t.Tally.Pass().Reader(hand.reader)
		switch {
		case reader == nil:
		case e.Kind == runs.KindAck:
			return t.handled(e, reader)
		case e.Kind == runs.KindFail || e.Kind == runs.KindRepeat:
			return t.failed(e, reader)
		}
	}
	return Story{What: "No handler has answered yet.", Level: Quiet}
}

func (t teller) handled(ack runs.Event, reader *runs.Reader) Story {
	message := ack.Message.N
	if reader.Progress(message).Handles > 1 {
		what := fmt.Sprintf("%s finished #%d, which had been done before: a duplicate.", ack.Consumer, message)
		return Story{What: what, Why: t.whyOfMessage(message), Level: Warn}
	}
	finished := fmt.Sprintf("%s finished #%d", ack.Consumer, message)
	passed := slices.DeleteFunc(slices.Clone(reader.Troubled), func(failed int) bool {
		isAhead := failed < message && t.Tally.Placement(failed).Partition == t.Tally.Placement(message).Partition
		return !isAhead || reader.Progress(failed).Resolved() || reader.Progress(failed).Failures == 0
	})
	if len(passed) > 0 {
		finished += fmt.Sprintf(", which got past the failing %s", namesOf(passed))
	}
	acksEarly := t.Header.Knobs["ack"] == "auto" || t.Header.Knobs["ack"] == "before"
	switch {
	case acksEarly && t.Tally.Plan.Storage == runs.Queue:
		return Story{What: finished + ". The queue had deleted it before the work began."}
	case t.Tally.Plan.KeepsHandled:
		return Story{What: fmt.Sprintf("%s. #%d leaves the queue, and is kept as completed.", finished, message)}
	case t.Tally.Plan.Storage == runs.Queue:
		return Story{What: fmt.Sprintf("%s, and the queue deleted #%d.", finished, message)}
	case t.Tally.Plan.Storage == runs.PubSub:
		return Story{What: finished + ". The broker hears nothing of that."}
	case reader.Rules.Offsets && t.commitsEach():
		return Story{What: fmt.Sprintf("%s, and its cursor moved on. The log keeps #%d.", finished, message)}
	}
	return Story{What: fmt.Sprintf("%s. The log keeps #%d.", finished, message)}
}

func (t teller) failed(failure runs.Event, reader *runs.Reader) Story {
	message := failure.Message.N
	failed := fmt.Sprintf("#%d failed", message)
	if failures := reader.Progress(message).Failures; failures > 1 {
		failed = fmt.Sprintf("#%d has failed %s", message, report.Times(failures))
	}
	story := Story{Why: t.whyOfMessage(message), Level: Warn}
	switch {
	case t.of[failure.Consumer].crashedAt >= failure.At():
		story.What = fmt.Sprintf("%s, and crashed %s, which restarts.", failed, failure.Consumer)
	case t.Tally.Plan.Storage == runs.PubSub:
		story.What = failed + ", and nothing sends it again."
	case reader.Rules.Offsets && failure.Verb == runs.VerbIgnore:
		story.What = fmt.Sprintf("%s, and %s goes on with no commit. The next one will cover it.", failed, failure.Consumer)
	case reader.Rules.Offsets:
		story.What = failed + ", and the cursor cannot pass it" + t.thoseBehind(reader, message) + "."
	case failure.Verb == runs.VerbHang:
		story.What = fmt.Sprintf("%s, and %s says nothing. To the broker it is still at work.", failed, failure.Consumer)
	case reader.Rules.InOrderByKey:
		story.What = fmt.Sprintf("%s, and went back with a %s. The queue holds its group back.", failed, failure.Verb)
	default:
		story.What = fmt.Sprintf("%s, and went back with a %s. Later messages can pass it.", failed, failure.Verb)
	}
	return story
}

// thoseBehind is a clause about the open messages that follow a failed one in its partition, or empty.
func (t teller) thoseBehind(reader *runs.Reader, failed int) string {
	behind := slices.DeleteFunc(t.published(), func(message int) bool {
		isBehind := message > failed && t.Tally.Placement(message).Partition == t.Tally.Placement(failed).Partition
		return !isBehind || reader.Progress(message).Resolved()
	})
	if len(behind) == 0 {
		return ""
	}
	return fmt.Sprintf(", so %s %s behind it", namesOf(behind), pick(behind, "waits", "wait"))
}
