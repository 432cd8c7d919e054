package cause

import (
	"cmp"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/witness"
)

// This file has what the rules need to know about each kind of broker.

// The answers to a failure, as the journal spells them.
const (
	verbNack          = "nack"
	verbReject        = "reject"
	verbDiscard       = "nack, no requeue"
	verbRejectForGood = "reject, no requeue"
	verbNak           = "nak"
	verbTerm          = "term"
	verbCrash         = "crash"
	verbStop          = "stop"
	verbPause         = "pause"
	verbSkip          = "skip"
	verbThrow         = "throw"
	verbReleaseBatch  = "release-batch"
	verbLost          = witness.VerbLost
	verbTakenBack     = witness.VerbTakenBack
)

// The counters that RabbitMQ sends with a redelivery.
const (
	countedFailures = "x-delivery-count"
	allReturns      = "x-acquired-count" // sent only by a quorum queue, from 4.3
	deaths          = "x-death"
)

// The products, as runs.Broker names them.
const (
	kafka    = "Kafka"
	rabbitMQ = "RabbitMQ"
	nats     = "NATS"
	bullMQ   = "BullMQ"
)

// terms are a product's own names for the settings that all have.
type terms struct{ prefetch, timeout, limit string }

func (h *history) terms() terms {
	if h.isSQS() {
		return terms{"receive batch", "visibility timeout", "maxReceiveCount with a dead-letter queue"}
	}
	switch h.broker.Product {
	case bullMQ:
		return terms{"concurrency", "lock", "attempts"}
	case kafka:
		return terms{"max.poll.records", "record lock", "share.delivery.count.limit"}
	case rabbitMQ:
		return terms{"prefetch", "consumer timeout", "x-delivery-limit"}
	case nats:
		return terms{"fetch size", "ack wait", "max_deliver"}
	}
	return terms{"prefetch", "ack timeout", "the delivery limit"}
}

// isRabbitQueue is true of a classic or a quorum queue, and not of a stream.
func (r *reader) isRabbitQueue() bool { return r.broker.Product == rabbitMQ && !r.rules.Offsets }

// isQuorumQueue goes by the setup, by what a watch has read or, in a tap, by the counters that only that type sends.
func (s subject) isQuorumQueue() bool {
	_, counts := s.counter(countedFailures)
	_, countsReturns := s.counter(allReturns)
	return s.setup == "rabbitmq-quorum" || strings.HasPrefix(s.result.Terms, "a quorum queue") || counts || countsReturns
}

func (s subject) isClassicQueue() bool { return s.isRabbitQueue() && !s.isQuorumQueue() }

// countsOnlyFailures is true of a quorum queue from 4.3, which counts neither a nack nor a timeout toward its limit.
func (s subject) countsOnlyFailures() bool {
	_, countsReturns := s.counter(allReturns)
	return s.isQuorumQueue() && (s.isFrom("4.3") || countsReturns)
}

// mayHaveLimit is true if there is a delivery limit, or if a tap cannot see whether there is one.
func (r *reader) mayHaveLimit() bool { return r.rules.Limit.Set || r.has("listen") }

func (r *reader) isShareGroup() bool { return r.broker.Product == kafka && !r.rules.Offsets }

func (h *history) isBullMQ() bool { return h.broker.Product == bullMQ }

// isStandardQueue and isFIFOQueue go by the setup, since the broker may be an imitation of SQS.
func (h *history) isStandardQueue() bool { return h.setup == "sqs-standard" }
func (h *history) isFIFOQueue() bool     { return h.setup == "sqs-fifo" }
func (h *history) isSQS() bool           { return h.isStandardQueue() || h.isFIFOQueue() }

// storesNothing is true of core NATS, where a message exists only on its way to the subscribers.
func (h *history) storesNothing() bool {
	return h.setup == "nats-core" || h.setup == "nats-queue-group"
}

// ackTimeout is how long the broker waits for the first answer, or 0 if the run does not set that.
func (r *reader) ackTimeout() time.Duration {
	if backoff := r.duration("backoff"); backoff > 0 {
		return backoff // it takes the place of the ack wait
	}
	return cmp.Or(r.duration("ack-timeout"), time.Duration(r.rules.TimeoutMillis)*time.Millisecond)
}

// takesSeveralAtOnce reports whether a consumer can hold messages besides the one that it is working on.
func (r *reader) takesSeveralAtOnce() bool {
	return r.isSet("in-flight", "1") || r.knobs["ack"] == "auto" || r.knobs["acquire-mode"] == "batch_optimized"
}

// oneAtATime is the change after which a consumer holds only the message that it is working on.
func (r *reader) oneAtATime() runs.Knobs {
	try := runs.Knobs{"in-flight": "1"}
	if r.has("acquire-mode") {
		try["acquire-mode"] = "record_limit"
	}
	if r.knobs["ack"] == "auto" {
		try["ack"] = "after" // with auto-ack the broker ignores the prefetch
	}
	return try
}

// priceOfOneAtATime goes with oneAtATime.
const priceOfOneAtATime = "Each message then waits for a round trip to the broker, so quick handlers get through fewer."

// withDeadLetterQueue adds a dead-letter queue to a change. It takes the place of any retry queue.
func (h *history) withDeadLetterQueue(try runs.Knobs) runs.Knobs {
	try["dead-letter"] = "true"
	if h.has("retry-queue") {
		try["retry-queue"] = "none"
	}
	return try
}
