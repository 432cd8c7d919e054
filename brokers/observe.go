package brokers

import (
	"context"
	"time"

	"ackscope/runs"
	"ackscope/runs/witness"
)

// GaugeAckPending is the gauge by which a broker that shows no delivery tells that some await an answer.
const GaugeAckPending = "ack_pending"

// Watcher looks at the user's own consumers. It joins nothing, fetches nothing and changes nothing.
type Watcher interface {
	Broker() runs.Broker
	// Sight says what it can and cannot see.
	Sight() string
	// List gives what there is to watch under the first words of a name.
	List(ctx context.Context, words []string) ([]Watchable, error)
	// Find gives the terms of what a whole name stands for. With too few words it gives ErrIncomplete.
	Find(ctx context.Context, words []string) (runs.Rules, error)
	// Poll looks once at what was found. It suspects what has lasted for patience.
	Poll(ctx context.Context, w *witness.Witness, patience time.Duration) error
	Close()
}

// Watchable is a group, a queue or a durable, at a glance.
type Watchable struct {
	Name  string `json:"name"`
	State string `json:"state"`
	// Trouble counts what is being redelivered, and Backlog what waits. They order a list, in that order.
	Trouble int `json:"redelivering"`
	Backlog int `json:"backlog"`
}

// TapOptions say where a tap listens, and what it keeps.
type TapOptions struct {
	Listen string // on loopback; empty for any free port
	Bodies bool
}

// Tap passes a protocol through unchanged, and tells a witness what the consumers do.
type Tap interface {
	Broker() runs.Broker
	// Address is where to point a consumer. It has no login.
	Address() string
	// Serve returns when ctx ends, with every connection closed.
	Serve(ctx context.Context, w *witness.Witness)
}

// Host is a Reader that a program of the user's can attach to.
type Host interface {
	// Invite makes that possible until the driver is closed, and tells the witness what the program does with
	// these messages, which have been published. It returns the program's variables, which may hold a password.
	Invite(ctx context.Context, w *witness.Witness, published []Message) (environment []string, err error)
	// Attended reports whether a consumer has come.
	Attended(ctx context.Context) (bool, error)
	// Caveat is for a poison that met these answers, and that the broker gave up on. Mostly it is empty.
	Caveat(verbs []string) Caveat
}

// Caveat is why another release of the broker may not give up.
type Caveat struct {
	// Text goes on from "the poison was dead-lettered" if Unsafe, and is otherwise a sentence of its own.
	Text string
	// Unsafe is false where that depends on what the consumer keeps to itself.
	Unsafe bool
}
