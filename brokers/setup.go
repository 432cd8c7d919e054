package brokers

import (
	"context"
	"slices"
)

// Setup is one way of using a broker, such as a Kafka share group or a RabbitMQ quorum queue. It states its
// capabilities as data, and code outside its adapter goes by those, never by its name.
type Setup struct {
	// Name is what users type, such as "kafka-share".
	Name string
	// Product is the broker's name, such as "Kafka".
	Product string
	// Summary describes the setup in one line.
	Summary string
	// Keeps is true where storage keeps a message that has been handled. See also IsLog.
	Keeps bool
	// Offsets is true where a consumer keeps one offset instead of answering for each message.
	Offsets bool
	// Solo is true where consumers cannot share work, so each is a reader of its own and gets every message.
	Solo bool
	// OneReader is true where consumers cannot have independent positions, as on a queue, so all share one reader.
	OneReader bool
	// Copies is true where each reader has a queue of its own, which gets a copy of every message from then on.
	Copies bool
	// Transient is true where nothing is stored and nothing is acknowledged.
	Transient bool
	// Compacts is true where the knob retention takes the value compact.
	Compacts bool
	// ExpiresBySegment is true where the knob retention removes only whole segments, so that the log
	// cannot be cut at a message.
	ExpiresBySegment bool
	// Keyless is true where the knob keys takes the value none.
	Keyless bool
	// Ordered is true where a lone consumer gets the messages of one key in the order in which they were
	// published, as long as none fails. The conformance suite demands order only of such a setup.
	Ordered bool
	// BlindAcks is true where the broker keeps track of acks, and confirms none. After a lost connection
	// nobody knows whether a consumer's last acks arrived.
	BlindAcks bool
	// RequeuesOnDisconnect is true where the broker takes back what a consumer holds as soon as its
	// connection closes. Elsewhere those messages wait out a timeout.
	RequeuesOnDisconnect bool
	// RenewsLocks is true where a consumer's client renews the ack timeout by itself, so that a handler which
	// hangs keeps its message for as long as the consumer lives.
	RenewsLocks bool
	// UsesOptionalFeature is true where Dial fails on a broker that runs without some plugin or feature.
	UsesOptionalFeature bool
	// Hosts is true where a reader is a Host, so that `check` can run the user's own consumer on it.
	Hosts bool
	// OnlyIfNamed is true of a setup that a suite gives a scenario only if its file names the setup. A file with no
	// setup of its own then keeps the rows, and so the exit code, that it had before this setup was added.
	OnlyIfNamed bool
	// RealOnly is true where no embedded broker can play the setup.
	RealOnly bool
	// StandIns are the versions that have a stand-in.
	StandIns []string
	// Counters name the figures that the broker may send with a delivery.
	Counters []string
	// Ack is the broker's own word for success.
	Ack string
	// Verbs are the answers to a failure, the default first.
	Verbs []Verb
	// Knobs are the broker settings that this setup has.
	Knobs []Knob
	// Conflict finds a combination of knobs that has no meaning. It names the knob to change, and says why and to
	// what. Both are empty if there is none. Its settings have no OnFail unless a message is set to fail. It may be nil.
	Conflict func(settings Settings) (knob, why string)
	// AddressForm says how a user names their own broker.
	AddressForm string
	// Needs lists the features and the rights that the setup takes, for `doctor` to print. PREFIX stands for
	// the start of a run's names.
	Needs string
	// NeedsUnder words Needs for one prefix, where replacing PREFIX is not enough. It may be nil.
	NeedsUnder func(prefix string) string
	// Guess says which port Dial would have to guess on the user's own broker, and how to name it. It gives
	// an empty text if there is none, and may be nil.
	Guess func(at Endpoint) string
	// Creates lists all that a run may make, without asking a broker.
	Creates func(spec Spec) []Resource
	// Dial reaches the broker for one run, or gives up within DialTimeout.
	Dial func(ctx context.Context, at Endpoint) (Driver, error)
}

// IsLog is true where storage keeps what was handled, and each reader has its own position in that.
// A queue that only keeps its finished messages is no log.
func (s Setup) IsLog() bool { return s.Keeps && !s.OneReader }

// Tracks says what a consumer keeps track of: one "offset", "each" message, or "none".
func (s Setup) Tracks() string {
	switch {
	case s.Offsets:
		return "offset"
	case s.Transient:
		return "none"
	}
	return "each"
}

// Verb is an answer that a consumer can give when its handler fails, such as nack or seek.
type Verb struct {
	Name  string // the value of the on-fail knob
	Word  string // what the broker calls it
	Means string // what it does, in a few words
	Then  Sequel // what the consumer does next
	// Opposite is the verb that is most worth comparing with this one, if there is an obvious one.
	Opposite string
	// Uncounted is true if some release of the broker does not count this answer toward its delivery limit.
	Uncounted bool
}

// Sequel is what a consumer does after its handler has failed.
type Sequel int

// What a consumer can do after a failure.
const (
	GoesOn  Sequel = iota // it answers, and takes the next delivery
	Retries               // it answers, and waits out the retry delay
	Stops                 // it leaves, and stays away
	Crashes               // it cuts its connection, and comes back
	Stalls                // it does nothing more: to go on would move its offset past the message
)

// Verb finds one of the setup's verbs by name.
func (s Setup) Verb(name string) (Verb, bool) {
	if i := slices.IndexFunc(s.Verbs, func(v Verb) bool { return v.Name == name }); i >= 0 {
		return s.Verbs[i], true
	}
	return Verb{}, false
}
