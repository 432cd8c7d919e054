// Package capability lists the optional interfaces of an adapter that are not part of the public contract in
// package brokers. An adapter implements those that apply to its broker. The engine asks for them with a type
// assertion, or with brokers.As for a driver, and never asks which broker it has.
package capability

import (
	"context"
	"time"

	"ackscope/brokers"
)

// FailoverWaiter is a Driver that repeats a request through a cluster's failover, and so may take longer
// over one than the engine otherwise allows.
type FailoverWaiter interface {
	// RequestTimeout is how long one request may take before the broker counts as lost.
	RequestTimeout() time.Duration
}

// LossDetector is a Driver whose client library has errors of its own for a connection that is gone.
type LossDetector interface {
	// IsConnectionLost is false of an error that the broker itself has sent.
	IsConnectionLost(err error) bool
}

// CauseAdviser is a Driver that may know a likelier cause of a failed run than the network.
type CauseAdviser interface {
	// LikelyCause is a clause with the cause and its fix, or empty if it knows none.
	LikelyCause() string
}

// SoloDriver is a Driver whose consumers may be unable to share a reader, although its setup is not Solo.
type SoloDriver interface {
	// IsSolo is true if, with this run's knobs, each consumer is a reader of its own. It is called after Create.
	IsSolo() bool
}

// FinalAuditor is a Reader that can tell more once the run is over, because it may then empty its queue.
type FinalAuditor interface {
	// FinalAudit takes the place of Audit after the handlers have stopped for good.
	FinalAudit(ctx context.Context, open []brokers.Message) (brokers.Audit, error)
}

// AckNamer is a Reader whose consumers, with this run's knobs, do not send the setup's Ack after each success.
type AckNamer interface {
	// AckWord is what a success is called instead. It is empty where the setup's word holds.
	AckWord() string
}

// Prefetcher is a Consumer that can list what it has been sent ahead of its handler.
type Prefetcher interface {
	// Prefetched gives the messages that Next will return without asking the broker, in that order. The handler's
	// goroutine calls it, between a delivery and its answer. It does not block.
	Prefetched() []int
}

// Concurrent is a Consumer that runs several handlers at once, where its reader's rules have a Concurrency above 1.
type Concurrent interface {
	// TakeLast hands over the last delivery, which is then answered through the result, on any goroutine.
	// Next may be called meanwhile. Until it has its answer, the consumer holds it.
	TakeLast() Answerer
}

// Answerer answers one delivery, as a Consumer answers its last.
type Answerer interface {
	Ack(ctx context.Context) error
	Fail(ctx context.Context, verb string) error
}

// Pinger is a Consumer that can prove that its own connection works. Without that, a consumer whose
// connection has gone silent looks like an idle one.
type Pinger interface {
	// Ping makes a round trip to the broker that changes nothing.
	Ping(ctx context.Context) error
}

// FailureConfirmer is a Consumer whose answer to a failure races its next fetch, as it does in an application.
type FailureConfirmer interface {
	// FailAndConfirm is Fail, and returns once the broker has acted on the answer.
	FailAndConfirm(ctx context.Context, verb string) error
}

// Unsubscriber is a Consumer to which the broker sends messages without being asked for each.
type Unsubscriber interface {
	// Unsubscribe stops the deliveries, and keeps what the consumer holds. Leave follows.
	Unsubscribe(ctx context.Context) error
}

// CoverageReporter is a Watcher that can say how much it proves when it finds nothing wrong.
type CoverageReporter interface {
	// LookedAt names the figures that it has read so far.
	LookedAt() string
	// Blind says why those figures cannot show that all is well, or is empty if they can.
	Blind() string
}

// BodyReader is a Watcher that can show the message that it suspects.
type BodyReader interface {
	// ReadBodies turns that on, before the first poll.
	ReadBodies()
}
