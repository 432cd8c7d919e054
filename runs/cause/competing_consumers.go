package cause

import "fmt"

// competingConsumers is several consumers that work on messages with one key at the same time.
var competingConsumers = rule{
	name:     "competing-consumers",
	symptoms: []symptom{order},
	isUsual:  true,
	fits: func(s subject) bool {
		ranSideBySide := s.wasRaced() || s.rules.Concurrency > 1
		hasOtherReason := s.wasReturned() || s.crossesPartitions() || s.isStandardQueue()
		return ranSideBySide && s.progress().Attempts == 1 && !hasOtherReason
	},
	explain: func(g group) explanation {
		first := g[0]
		overtaking := first.overtaking()
		if !first.wasRaced() {
			return first.keepingOrder(fmt.Sprintf("With a concurrency of %d, a worker's handlers run side by side, and "+
				"the quicker finishes first: %s handled %s before %s.",
				first.rules.Concurrency, overtaking.consumer, first.overtaker().name(), first.name()))
		}
		return first.keepingOrder(fmt.Sprintf("Consumers that share the messages one by one work side by side, "+
			"and the quicker finishes first: %s handled %s before %s was done with %s.",
			overtaking.by.consumer, first.overtaker().name(), overtaking.consumer, first.name()))
	},
}

// wasRaced reports whether the later message was handled by another consumer than this one.
func (s subject) wasRaced() bool {
	overtaking := s.overtaking()
	return overtaking.consumer != "" && overtaking.consumer != overtaking.by.consumer
}
