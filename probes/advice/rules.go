package advice

import "ackscope/brokers"

// Rule returns the gist of the advice in a sentence or two, before any setup is named.
func (n Needs) Rule() string {
	switch {
	case n.needsNoStorage():
		return "If only those who listen need it, nothing has to be stored: plain pub/sub will do."
	case !n.has(tasks):
		return `Facts such as "order placed" belong on a log, where each reader has its own position.`
	case n.has(inOrder):
		return "Tasks that must keep their order are not independent: " +
			"partition a log by key, or slow a queue to one at a time."
	case !n.has(oneWorker) && n.has(neverAgain):
		return "Tasks belong on a queue. For each service to get them all, an exchange must copy them to a queue " +
			"for each, or one log must act as a queue for each."
	case n.has(neverAgain):
		return `Tasks such as "send this email" belong on a queue, where each is answered for alone.`
	}
	return "Tasks belong on a queue, but yours must also be kept: that takes a log that acts as one."
}

// needsNoStorage reports whether a message matters only to those who listen as it is published.
func (n Needs) needsNoStorage() bool { return n.has(listeners) && n.has(neverAgain) }

// needsSharedWork reports whether several consumers must be able to share the messages. Tasks need that,
// unless they are only for listeners, each of which does its own.
func (n Needs) needsSharedWork() bool {
	return n.has(oneWorker) || (n.has(tasks) && !n.needsNoStorage())
}

// objectionTo says why a setup does not meet the needs, going by its capabilities alone. It is empty if
// the setup does meet them.
func (n Needs) objectionTo(setup brokers.Setup) string {
	switch {
	case setup.Transient && !n.needsNoStorage():
		return "it stores nothing"
	case n.has(latestPerKey) && !setup.Compacts:
		return "it cannot keep just the latest per key"
	case !setup.Keeps && !n.has(neverAgain):
		return "an ack deletes the message"
	case setup.Copies && n.has(oneWorker):
		return "one set of workers needs only a queue"
	case setup.Copies:
		return ""
	case !setup.IsLog() && !setup.Transient && !n.has(oneWorker):
		return "it is a single queue, and nothing copies a message for a second service"
	case setup.Solo && n.needsSharedWork():
		return "its consumers cannot share work"
	case !n.has(tasks) && !setup.IsLog() && !setup.Solo:
		return "it hands each message out once, as a task"
	case n.has(tasks) && setup.Offsets && !n.has(inOrder):
		return "one slow or failing task holds up those behind it"
	}
	return ""
}

// rank orders the setups that fit. The simplest for the needs has the lowest rank.
func (n Needs) rank(setup brokers.Setup) int {
	// A log with offsets is made for facts and for order, and a queue for work in any order.
	isQueue := !setup.IsLog()
	wantsLog := n.has(inOrder) || !n.has(tasks)
	wantsQueue := !n.has(inOrder) && n.has(tasks)
	switch {
	case setup.Transient:
		return 0
	case isQueue && !n.has(neverAgain): // it keeps finished tasks, but is not made for reading them again
		return 4
	case (wantsLog && setup.Offsets) || (wantsQueue && isQueue):
		return 1
	case isQueue == n.has(tasks): // a queue for tasks, or any log for facts
		return 2
	}
	return 3
}
