// Package hosting is the contract between a check of an app and a product. The app brings its own queues, and
// reaches the broker through the host's proxy. The host publishes beside it, and reads the broker for it.
package hosting

import (
	"context"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// Support is how a product takes part in a check of an app.
type Support struct {
	// Open connects to the broker, and opens the proxy's listener.
	Open func(ctx context.Context, at brokers.Endpoint, options Options) (Host, error)
	// SharesNames is true if two checks on the lab's broker would meet in the same queues, and so must take turns.
	SharesNames bool
}

// Opener finds or starts a product's broker, and opens its host.
type Opener func(context.Context, Request) (Host, error)

// Request asks for a host.
type Request struct {
	// Product is the key of one.
	Product string
	// AllowsPublish lets the check run on the user's own broker.
	AllowsPublish bool
	// Name is that of Options.
	Name string
	// Progress is told of each stage of a long wait, as for the lab to start.
	Progress func(stage string)
}

// Options are what a host is opened with.
type Options struct {
	// Name is the run's, for what the host creates itself.
	Name string
	// Disposable is true of a broker that is not the user's own. There the host keeps the app apart from
	// other checks, and removes what it has made. Elsewhere it creates and removes nothing.
	Disposable bool
	// Note is told of all that Close would remove, whenever that grows, in case the process is killed first.
	Note func([]brokers.Resource)
}

// Host is one broker during one check. Only Serve runs at the same time as its other methods.
type Host interface {
	Broker() runs.Broker
	// URL is the proxy's address, in the form that the product's clients take. It may hold a password.
	URL() string
	// Serve runs the proxy until ctx ends.
	Serve(ctx context.Context, observer traffic.Observer)
	// IsSideQueue reports whether the wire shows that one queue gets the dead letters or the retries of another.
	IsSideQueue(queue, of string) bool
	// Choose makes a subscription the one to publish to, and reads the settings that decide its messages' fates.
	Choose(ctx context.Context, work traffic.Subscription) (Terms, error)
	// Publish returns once the broker has stored the message. It gives the key that deliveries of it will have,
	// which is empty if they have none.
	Publish(ctx context.Context, message Message) (key string, err error)
	// Survey reads what the broker has now, without changing it.
	Survey(ctx context.Context) (Survey, error)
	// Close removes what Options.Disposable says, and disconnects. The app has ended by then.
	Close(ctx context.Context) error
}

// Message is a payload in its envelope.
type Message struct {
	Number      int
	Body        []byte
	Headers     []Header
	ContentType string
	// Key is the routing key, the record's key or the subject. If it is empty, the host chooses.
	Key string
}

// HeadersWithContentType is for a protocol that has no property for the content type, and takes it as that header.
func (m Message) HeadersWithContentType(name string) []Header {
	if m.ContentType == "" {
		return m.Headers
	}
	return append(slices.Clone(m.Headers), Header{Name: name, Value: m.ContentType})
}

// Header is one header of a message.
type Header struct{ Name, Value string }

// Terms are the settings of the queue that the app takes its work from.
type Terms struct {
	// Rules has the delivery limit, and how long the broker waits for an answer if the app or the broker says.
	Rules runs.Rules
	// Text gives them in words.
	Text    string
	Storage runs.Storage
	// Requeues is true if the broker takes back at once what a consumer holds when it goes.
	Requeues bool
	// KeepsGivenUp is true if a message that is refused, or has reached the limit, stays stored or is announced.
	KeepsGivenUp bool
	// Caveat is that of brokers.Host. It may be nil.
	Caveat func(verbs []string) brokers.Caveat
}

// Survey is what the broker has, outside the app's hands.
type Survey struct {
	// Backlog counts what the broker still has for the app's consumers, if it keeps such a count.
	// Where it requeues, that leaves out what they hold.
	Backlog runs.OptInt
	// Stored are the messages that may be dead letters or copies.
	Stored []Stored
	// Delays are the queues in which some message waits to be sent on.
	Delays []Delay
	// These say where a message could be that the survey cannot see: one that the broker has dead-lettered, and
	// a copy that the app has published. They are mostly empty.
	BlindToDeadLetters, BlindToCopies string
}

// Stored is a message that was read back from the broker.
type Stored struct {
	Queue string
	Key   string
	Body  []byte
	// Consumed is true if the app has subscribed to it.
	Consumed bool
	// Expires is how long the broker keeps it, or 0 if no end is known.
	Expires time.Duration
}

// Delay is a queue that holds its messages for a time, and then passes them on.
type Delay struct {
	Queue string
	For   time.Duration // 0 if it is not known
}
