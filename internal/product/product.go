// Package product describes one make of broker as one value.
//
// A product's folder under brokers builds the value, and package products lists it. Flags, `list`, the picker,
// `doctor`, the lab, `watch` and `tap` all work from that list. docs/adding-a-setup.md walks through an example.
package product

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/internal/hosting"
	"ackscope/internal/labkit"
	"ackscope/runs"
)

// Product is all that ackscope knows about one make of broker.
type Product struct {
	// Name is how the broker spells itself, such as "RabbitMQ".
	Name string
	// Setups are the ways of using it, in the order in which they are shown.
	Setups []brokers.Setup
	// Embedded are the forms of it that run inside ackscope, the preferred one first.
	Embedded []brokers.Embedded

	// AddressFlag names the flag that chooses the broker. If it is empty, Key does.
	AddressFlag string
	// AddressUsage is that flag's help. A word in backquotes is the placeholder of its value.
	AddressUsage string
	// AddressForm shows how the user's own broker is written, where the picker asks for it.
	AddressForm string
	// Flags are its further command-line flags.
	Flags []Flag
	// Resolve checks the address and the files of the user's own broker, and fills in what one implies about
	// the other. The address is the text that the user typed. It dials nothing. The notes are shown to the user.
	Resolve func(at brokers.Endpoint) (resolved brokers.Endpoint, notes []string, err error)
	// Imitation names what answers at the lab's endpoint or the user's, if that only imitates the product.
	// It gives an empty text for the product itself, and may be nil.
	Imitation func(at brokers.Endpoint) string

	// DialToClean gives a driver that is a brokers.Remover for the resources of every setup.
	// It is nil if no setup creates any.
	DialToClean func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error)
	// Lab says how `ackscope lab up` runs the real broker. It is nil if the lab does not.
	Lab *labkit.Recipe
	// Watch is nil if `ackscope watch` cannot look at the product's consumers.
	Watch *Watch
	// Tap is nil if `ackscope tap` has no proxy for the product.
	Tap *Tap
	// Apps is nil if `ackscope check` cannot run an app with its own queues on the product.
	Apps *hosting.Support
}

// Tap says how the user's own consumers are tapped.
type Tap struct {
	// Open listens for them, to pass them on to the broker.
	Open func(ctx context.Context, at brokers.Endpoint, options brokers.TapOptions) (brokers.Tap, error)
	// Listen is the address that --listen has by default.
	Listen string
	// Storage is how the broker's storage is drawn.
	Storage runs.Storage
	// IsDefault is true of the one product that is tapped if no flag names any.
	IsDefault bool
}

// Key is the name in lower case. It names the product in commands such as `lab up` and `watch`.
func (p Product) Key() string { return strings.ToLower(p.Name) }

// Flag names the flag that chooses the broker.
func (p Product) Flag() string { return cmp.Or(p.AddressFlag, p.Key()) }

// NameAt says what answers at an endpoint: the product, or an imitation of it.
func (p Product) NameAt(at brokers.Endpoint) string {
	if p.Imitation == nil {
		return p.Name
	}
	return cmp.Or(p.Imitation(at), p.Name)
}

// NameInLab says what the lab runs for the product.
func (p Product) NameInLab() string { return p.NameAt(brokers.Endpoint{Source: runs.Lab}) }

// EmbedsRealServer is true if ackscope has the broker itself built in, and not only a stand-in for it.
func (p Product) EmbedsRealServer() bool {
	return slices.ContainsFunc(p.Embedded, func(e brokers.Embedded) bool { return e.Source == runs.Embedded })
}

// Watch says how the user's own consumers are watched.
type Watch struct {
	// Arguments are the words that name what to watch, as the help shows them: "GROUP", or "STREAM CONSUMER".
	Arguments string
	// Flag names the flag that a watch needs, if that is not the address flag.
	Flag string
	// Locate is set where a watch dials another address than a run does, and words its own errors about it.
	// It gets the broker that a run would meet, which is zero if none is named; what the flags give; and the
	// lab's node, which is zero unless that is up. It returns zero if there is nothing to watch.
	Locate func(forRuns, given brokers.Endpoint, lab labkit.Node) brokers.Endpoint
	// Dial reaches the broker, and changes nothing on it.
	Dial func(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error)
}
