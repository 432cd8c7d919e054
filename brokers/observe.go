package brokers

import (
	"context"
	"time"

	"ackscope/runs"
	"ackscope/runs/witness"
)

// GaugeAckPending names the gauge of messages that were delivered and not answered.
// A check relies on it where the broker reports no deliveries.
const GaugeAckPending = "ack_pending"

// Watcher looks at the user's own consumers. It joins nothing, fetches nothing and changes nothing.
type Watcher interface {
	Broker() runs.Broker
	// Sight says what it can and cannot see, in a sentence for the user.
	Sight() string
	// List gives what there is to watch under the first words of a name.
	List(ctx context.Context, words []string) ([]Watchable, error)
	// Find looks up the group, queue or durable that the words name, and gives its rules.
	// With too few words it gives ErrIncomplete.
	Find(ctx context.Context, words []string) (runs.Rules, error)
	// Poll reads the figures of what Find found, once, and tells the witness.
	// It warns of a symptom, such as an offset that stands still, once that has lasted for patience.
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
	Bodies bool   // whether to keep the start of each payload
	// Product is as its flag is named, such as "kafka". If it is empty, the tap is RabbitMQ's.
	Product string
}

// Tap passes a protocol through unchanged, and tells a witness what the consumers do.
type Tap interface {
	Broker() runs.Broker
	// Address is where to point a consumer. It has no login.
	Address() string
	// Serve returns when ctx ends, with every connection closed.
	Serve(ctx context.Context, w *witness.Witness)
}

// Host is a Reader that a program of the user's can attach to, in a check.
type Host interface {
	// Invite lets the program attach until the driver is closed, and tells the witness what it does with the
	// published messages. It returns the environment variables that lead there, which may hold a password.
	Invite(ctx context.Context, w *witness.Witness, published []Message) (environment []string, err error)
	// Attended reports whether a consumer has attached.
	Attended(ctx context.Context) (bool, error)
	// Caveat takes the answers to a poison message that the broker then gave up on. It says whether
	// another release of the broker would not have. Mostly it is empty.
	Caveat(verbs []string) Caveat
}

// Caveat is why another release of the broker may not give up on a poison message.
type Caveat struct {
	// Text continues the sentence "the poison was dead-lettered" if Unsafe, and is otherwise one of its own.
	Text string
	// Unsafe is true if the consumer is sure to loop there, and false if that depends on its own logic.
	Unsafe bool
}
