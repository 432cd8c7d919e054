// Package traffic is what a proxy's decoder reports of the user's consumers, in the same terms for every protocol.
//
//	a product's decoder ─▶ Observer ─┬─ a tap, which journals all of it within bounds (ToWitness)
//	                                 └─ a check, which follows the messages that it has published
package traffic

import (
	"ackscope/runs"
	"ackscope/runs/witness"
)

// How much of each body a decoder keeps, in bytes.
const (
	// PreviewSize is for a tap with --bodies.
	PreviewSize = 200
	// WholeSize is for a check, which recognises a copy of a message by its body.
	WholeSize = 16 << 20
)

// BodySizeOfTap is the size for a tap, by whether the user has asked for bodies.
func BodySizeOfTap(bodies bool) int {
	if bodies {
		return PreviewSize
	}
	return 0
}

// Observer is told what passes through a proxy. Any goroutine may call it, and what it returns.
type Observer interface {
	// Connect reports a new connection of a client.
	Connect()
	// Attach reports a consumer that is ready for messages. It returns nil if that one is not to be followed.
	Attach(Subscription) Consumer
	// Warn raises a warning about the proxy or a connection under a name, or withdraws it if text is empty.
	Warn(name, text string)
	// Risk is Warn for something that a consumer does, and that may lose or repeat messages.
	Risk(name, text string)
	// Notice reports something that the broker said or did.
	Notice(text string)
}

// Subscription says what a consumer reads, and how.
type Subscription struct {
	// Queue names the queue, topic, stream or subject.
	Queue string
	// Group names the Kafka group or the JetStream consumer, if there is one.
	Group string
	// Private is true of a queue that only this client uses, as for replies and control messages.
	Private bool
	// Secondary is true of a kind of subscription that an app takes its work from only if it has no other kind.
	Secondary bool
	// AutoAck is true if the broker expects no answer.
	AutoAck bool
}

// Label is "QUEUE", or "QUEUE/GROUP".
func (s Subscription) Label() string {
	if s.Group == "" {
		return s.Queue
	}
	return s.Queue + "/" + s.Group
}

// Consumer is one subscription of one client.
type Consumer interface {
	// Deliver reports a message on its way to the consumer.
	Deliver(Message) Delivery
	// Count reports answers to messages that came in bulk, and were not given to Deliver.
	Count(messages int, answer Answer)
	// Detach reports that the consumer has gone, and why. Its deliveries may still be answered.
	Detach(why string)
}

// Message is one delivery of a message.
type Message struct {
	witness.Arrival
	// Body is as much of it as the decoder was asked to keep. The observer may keep the slice.
	Body []byte
}

// Delivery awaits its answer.
type Delivery interface {
	// Answer is called at most once.
	Answer(Answer)
}

// Answer is how a delivery ended.
type Answer struct {
	// Verb is the broker's word for it, such as "nack".
	Verb    string
	Outcome Outcome
	// Fate is set if the answer alone decides that of a message which was not handled.
	Fate runs.Fate
}

// Outcome is what an answer means to the broker.
type Outcome int

// The outcomes.
const (
	Acked     Outcome = iota + 1 // the consumer acknowledged or committed it, whether or not its handler succeeded
	AutoAcked                    // the broker was done with it as soon as it had sent it
	Refused                      // the consumer gave it up, and does not want it again
	Skipped                      // the consumer's group went on from a later offset, without committing it
	Requeued                     // the consumer asked for it again
	TimedOut                     // the broker took it back from a consumer that had not answered
	Abandoned                    // the consumer went away without answering
)

// IsAck reports whether the broker takes the message for handled.
func (o Outcome) IsAck() bool { return o == Acked || o == AutoAcked }

// ComesBack reports whether the broker delivers the message again, unless a limit is reached.
func (o Outcome) ComesBack() bool { return o == Requeued || o == TimedOut || o == Abandoned }

// The answers that no consumer sends, and that several protocols have.
var (
	AutoAck      = Answer{Verb: witness.VerbAutoAck, Outcome: AutoAcked}
	Disconnected = Answer{Verb: "disconnected", Outcome: Abandoned}
	NoAnswer     = Answer{Verb: "no answer", Outcome: TimedOut}
)
