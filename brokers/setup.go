package brokers

import (
	"context"
	"slices"

	"ackscope/runs"
)

// Setup is one way of using a broker, with its capabilities as data.
type Setup struct {
	Name    string
	Product string
	Summary string
	// Keeps is true where storage keeps a message that has been handled.
	Keeps bool
	// Offsets is true where a consumer keeps one offset instead of answering for each message.
	Offsets bool
	// Solo is true where consumers cannot share work, so each is a reader of its own.
	Solo bool
	// OneReader is true where consumers cannot read apart, so all are members of one reader.
	OneReader bool
	// Transient is true where nothing is stored and nothing is acknowledged.
	Transient bool
	// Compacts is true where the knob retention takes the value compact.
	Compacts bool
	// BlindAcks is true where the broker keeps track of acks, and confirms none.
	BlindAcks bool
	// Hosts is true where a reader is a Host.
	Hosts bool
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
	// AddressForm says how a user names their own broker.
	AddressForm string
	// Needs are the features and the rights that it takes, with PREFIX for the start of a run's names.
	Needs string
	// NeedsUnder gives them for one prefix, where that takes more than putting it in. It may be nil.
	NeedsUnder func(prefix string) string
	// Guess is Location.Guess for the user's own broker. It may be nil.
	Guess func(at Endpoint) string
	// Creates lists all that a run may make, without asking a broker.
	Creates func(spec Spec) []Resource
	// Dial reaches the broker for one run, or gives up within DialTimeout.
	Dial func(ctx context.Context, at Endpoint) (Driver, error)
}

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

// Verb is an answer to a failure.
type Verb struct {
	Name  string // the value of the on-fail knob
	Word  string // what the broker calls it
	Means string
	Then  Sequel
	// Opposite is the verb to set beside this one, if there is an obvious one.
	Opposite string
}

// Sequel is what a verb means for the consumer itself.
type Sequel int

// The sequels.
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

// Knob declares that a setup has a broker setting.
type Knob struct {
	Name    string
	Default runs.KnobValue
	Native  string // the broker's own name for it
}

// HasKnob reports whether the setup declares a broker setting.
func (s Setup) HasKnob(name string) bool {
	return slices.ContainsFunc(s.Knobs, func(k Knob) bool { return k.Name == name })
}
