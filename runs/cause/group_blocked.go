package cause

import (
	"fmt"
	"slices"

	"ackscope/runs"
)

// groupBlocked is a FIFO queue that holds a message group back behind a failed message.
var groupBlocked = rule{
	name:     "group-blocked",
	symptoms: []symptom{block, wait},
	fits: func(s subject) bool {
		return s.isFIFOQueue() && len(s.failuresAheadInGroup()) > 0
	},
	explain: func(g group) explanation {
		failed := g[0].failuresAheadInGroup()[0]
		said := failed.freeingItsGroup()
		said.why = fmt.Sprintf("A FIFO queue gives out nothing from behind a message of the same group until that is "+
			"deleted. %s had failed, so %s.", failed.name(), g.harm())
		if said.try == nil {
			said.why += " That lasts until it succeeds, or is moved to a dead-letter queue."
		}
		return said
	},
}

// freeingItsGroup gives the change after which a failed message holds up its group for less long. It has no why.
func (s subject) freeingItsGroup() explanation {
	isUnanswered := s.lastFailure() == runs.VerbHang || s.lastFailure() == verbCrash
	isEndless := !s.rules.Limit.Set && s.knobs["fail-times"] == "always" && !s.progress().Resolved()
	switch {
	case isEndless:
		said := noLimit.explain(group{s})
		said.price = "The group then goes on without the failed message, which leaves a gap in its order."
		if isUnanswered {
			said.try["ack-timeout"] = "1s"
			said.remedy += ", and a shorter visibility timeout"
		}
		return said
	case isUnanswered:
		return s.withShorterTimeout(explanation{})
	case !s.isSet("retry-delay", "none"):
		return explanation{}
	}
	return explanation{
		try:    runs.Knobs{"retry-delay": "none"},
		remedy: "a release with no delay",
		price:  "A failure that takes a while to pass then uses up the receives sooner.",
	}
}

// failuresAheadInGroup lists the failed messages with this one's key that it had to wait for. It leaves out
// those that crashed their consumer, since the wait is then for the timeout.
func (s subject) failuresAheadInGroup() group {
	if !s.message.Set {
		return nil
	}
	return slices.DeleteFunc(s.openFailures(), func(failed subject) bool {
		isAhead := failed.message.N < s.message.N && failed.placement().Key == s.placement().Key
		return !isAhead || (s.symptom == wait && failed.lastFailure() == verbCrash)
	})
}
