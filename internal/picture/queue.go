package picture

import (
	"slices"

	"ackscope/runs"
)

// The labels of the groups that are no fate.
const (
	deleted     = "deleted"
	completed   = "completed" // where a queue keeps what has been handled
	deadLetters = "dead letters"
	delayed     = "waiting to retry"
	lost        = "lost" // from pub/sub, until an audit has said whether it was dropped or missed
)

// placeInQueue sorts the messages that no consumer holds. Pub/sub has only those that are lost.
func (v view) placeInQueue(reader *Reader, state *runs.Reader) {
	isQueue := v.Tally.Plan.Storage == runs.Queue
	handled := deleted
	if v.Tally.Plan.KeepsHandled {
		handled = completed
	}
	if isQueue {
		reader.Groups = []Group{{Label: handled, Level: Good}}
	}
	if v.Header.Knobs["dead-letter"] == "true" {
		reader.Groups = append(reader.Groups, Group{Label: deadLetters, Level: Bad})
	}

	for _, number := range v.published() {
		message := v.message(number)
		fate, resolved := v.fateOf(state, number)
		_, hasFailed := v.failedAt[copyOf{state.Name, number}]
		holder := v.holderOf(state, number)
		switch {
		case isQueue && holder != nil && !resolved && v.isAckedEarly(holder, number):
			reader.addTo(deleted, Good, message)
		case resolved && fate == runs.Handled && isQueue:
			reader.addTo(handled, Good, message)
		case resolved && fate != runs.Handled:
			reader.addTo(labelOf(fate), Bad, message)
		case !resolved && !isQueue && holder == nil && v.hasNobodyFor(state, number):
			reader.addTo(lost, Bad, message)
		case resolved || !isQueue || v.isOut(state, number):
		case hasFailed && v.retryDelay() > 0:
			reader.addTo(delayed, Warn, message)
		default:
			_, message.Returned = v.sentAt[copyOf{state.Name, number}]
			reader.Waiting = append(reader.Waiting, message)
		}
	}
}

// hasNobodyFor reports whether the consumer that had a message has left, or the reader has none.
func (v view) hasNobodyFor(state *runs.Reader, message int) bool {
	isAttached := func(member *runs.Consumer) bool { return member.Attached }
	return v.leftBehind[copyOf{state.Name, message}] != nil || !slices.ContainsFunc(state.Members(), isAttached)
}

// fateOf gives a message's fate. What has not come again in a later pass keeps its fate from the first.
func (v view) fateOf(state *runs.Reader, message int) (_ runs.Fate, resolved bool) {
	startsAfresh := v.Tally.Pass().Name == runs.PassRewound && v.Tally.Plan.Storage == runs.Log
	if first := v.Tally.FirstPass().Reader(state.Name); first != nil && !startsAfresh {
		if state.Progress(message).Attempts == 0 {
			state = first
		}
	}
	return v.Tally.Fate(state, message), state.Progress(message).Resolved() && !state.OwedAgain(message)
}

func labelOf(fate runs.Fate) string {
	switch fate {
	case runs.DeadLettered:
		return deadLetters
	case runs.Exhausted:
		return "given up, still stored"
	}
	return string(fate)
}

func (r *Reader) addTo(label string, level Level, message Message) {
	i := slices.IndexFunc(r.Groups, func(group Group) bool { return group.Label == label })
	if i < 0 {
		i = len(r.Groups)
		r.Groups = append(r.Groups, Group{Label: label, Level: level})
	}
	r.Groups[i].Messages = append(r.Groups[i].Messages, message)
}

// noReader stands for the readers of a run that has none yet.
func (v view) noReader() Reader {
	if v.Tally.Plan.Storage != runs.Queue {
		return Reader{}
	}
	return Reader{Waiting: v.messages(v.published())}
}
