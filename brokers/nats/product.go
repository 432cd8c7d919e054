package nats

import (
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/internal/hosting"
	"ackscope/internal/product"
	"ackscope/runs"
)

// Describe gives NATS as ackscope's list of products has it. It has no lab recipe, since the real server is embedded.
func Describe() product.Product {
	return product.Product{
		Name:     Product,
		Setups:   Setups(),
		Embedded: Embedded(),

		AddressUsage: "NATS to use: a nats or tls `URL`, or embedded",
		AddressForm:  "nats://USER:PASSWORD@HOST:PORT, or context:NAME",
		Flags: []product.Flag{{
			Name:            "nats-context",
			HasAddress:      true,
			Usage:           "`NAME` of a context of the nats command",
			FromEnvironment: true,
			Scope:           product.OwnBroker,
			Apply:           func(at *brokers.Endpoint, name string) { at.Profile = name },
		}, {
			Name: "nats-creds",
			// NATS_CREDS is read with the nats command's other variables, and does not name a broker.
			Usage: "creds `FILE` for it (or NATS_CREDS)",
			Scope: product.OwnBroker,
			Apply: func(at *brokers.Endpoint, path string) { at.Credentials = path },
		}},
		Resolve: resolveAddressOrContext,

		// Any JetStream driver deletes streams, and core NATS leaves nothing behind.
		DialToClean: durableSetup(jetstream.WorkQueuePolicy).Dial,
		Watch:       &product.Watch{Arguments: "STREAM CONSUMER", Dial: Watch},
		Tap:         &product.Tap{Open: openTap, Listen: "127.0.0.1:4223", Storage: runs.Log},
		Apps:        &hosting.Support{Open: openAppHost},
	}
}

// resolveAddressOrContext is Resolve, and also takes context:NAME in the place of an address.
func resolveAddressOrContext(at brokers.Endpoint) (brokers.Endpoint, []string, error) {
	name, isContext := strings.CutPrefix(at.Address, "context:")
	if !isContext {
		return Resolve(at)
	}
	at.Profile = name
	at.Address = ""
	at, notes, err := Resolve(at)
	if ofContext, isOfContext := errors.AsType[product.FlagError](err); isOfContext {
		err = ofContext.Err // the address has named it
	}
	return at, notes, err
}
