package cause

import (
	"slices"

	"ackscope/runs"
)

// keepingOrder explains broken order, and adds what keeps it: one message under way at a time.
// Where no knob can bring that about, it points to a partitioned log.
func (s subject) keepingOrder(why string) explanation {
	// JetStream can hold all its workers to one message, provided that they ack after the work.
	canHoldAll := s.has("max-ack-pending") && !s.isSet("ack", "after")
	switch {
	case canHoldAll:
		return explanation{
			why:    why,
			try:    runs.Knobs{"max-ack-pending": "1"},
			remedy: "one message under way at a time, with max_ack_pending=1",
			price:  "Further workers then add no speed, and a message that keeps failing blocks the rest.",
		}
	case s.isFIFOQueue():
		return explanation{why: why, try: s.oneAtATime(), remedy: "one message a receive", price: priceOfOneAtATime}
	case s.needsItsConsumers():
		return explanation{why: why + " To keep the order, have a single consumer take one message at a time, " +
			"or give each key a partition, as in kafka-group."}
	case s.comesBackLate():
		return explanation{why: why + " Only a log with partitions, as in kafka-group, keeps the order of each key here."}
	}

	said := explanation{why: why, try: runs.Knobs{}, remedy: "one message at a time", price: priceOfOneAtATime}
	if s.has("in-flight") && (s.wasReturned() || s.rules.Concurrency > 1) {
		said.try = s.oneAtATime()
	}
	if len(s.consumers) > 1 {
		said.try["consumers"] = "1"
		said.remedy = "a single consumer"
		said.price = "Nothing then runs in parallel. For both order and speed, give each key a partition, as in kafka-group."
	}
	return said
}

// needsItsConsumers reports whether the scenario's steps would not work with consumers=1: they start further
// consumers, or crash some and leave the work to the rest.
func (r *reader) needsItsConsumers() bool {
	if len(r.consumers) > r.number("consumers") {
		return true
	}
	if len(r.consumers) == 1 {
		return false
	}
	crashesBySteps := r.departed(runs.LeftCrashed)
	for _, message := range r.state.Troubled {
		crashesBySteps -= r.about(message, order).failuresWith(verbCrash)
	}
	return crashesBySteps > 0
}

// comesBackLate reports whether a failed message stays away for a while, in which even a single consumer goes on.
func (r *reader) comesBackLate() bool {
	hasDelay := r.isSet("retry-queue", "none") || r.isSet("retry-delay", "none") || r.knobs["on-fail"] == runs.VerbHang
	hasFailed := slices.ContainsFunc(r.state.Troubled, func(message int) bool {
		return r.state.Progress(message).Failures > 0
	})
	if r.isBullMQ() { // a retry joins the back, and a job whose worker has gone waits for a check
		return hasFailed || r.someoneHasGone()
	}
	return hasDelay && hasFailed
}
