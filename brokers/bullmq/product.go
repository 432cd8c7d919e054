// Package bullmq adapts BullMQ, the job queue on Redis or Valkey.
//
//	adapter ─ library.Queue ─┬─ node: the real library, in a Node process for the producer and for each worker
//	                         └─ standin: a model of its rules
//
// Half of BullMQ's rules are in its client, so only that client can show them. A watch and `clean` need no
// Node: they use plain commands on the keys that package layout knows.
package bullmq

import (
	"context"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/standin"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/product"
	"ackscope/runs"
)

const productName = "BullMQ"

// The answers to a failure.
const (
	verbThrow         = "throw"
	verbUnrecoverable = "unrecoverable"
)

// The figures that a job carries, as they are when its handler starts.
const (
	counterMade    = "attemptsMade"
	counterStarted = "attemptsStarted"
	counterStalled = "stalledCounter"
)

// Describe gives BullMQ as ackscope's list of products has it.
func Describe() product.Product {
	return product.Product{
		Name:   productName,
		Setups: []brokers.Setup{setup()},
		Embedded: []brokers.Embedded{{
			Broker: standInBroker,
			Start:  func() (brokers.Server, error) { return noServer{}, nil },
		}},

		AddressFlag:  "redis",
		AddressUsage: "Redis or Valkey to use for BullMQ: a redis or rediss `URL`, lab or embedded",
		AddressForm:  addressForm,
		Resolve:      resolve,

		DialToClean: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) { return dialServer(ctx, at) },
		Lab:         labRecipe(),
		Watch:       &product.Watch{Arguments: "QUEUE", Dial: dialWatcher},
	}
}

func setup() brokers.Setup {
	return brokers.Setup{
		Name:    "bullmq",
		Product: productName,
		Summary: "a job queue on Redis: a worker locks each job, and finished ones stay",

		Keeps: true, OneReader: true, Ordered: true, RenewsLocks: true, OnlyIfNamed: true,

		Ack:      "complete",
		Counters: []string{counterMade, counterStarted, counterStalled},
		Verbs: []brokers.Verb{
			{Name: verbThrow, Word: verbThrow, Means: "throw an Error, which uses up an attempt", Opposite: verbUnrecoverable},
			{Name: verbUnrecoverable, Word: verbUnrecoverable, Means: "throw an UnrecoverableError", Opposite: verbThrow},
			{Name: "crash", Word: "crash", Means: "kill the worker's process, then start another", Then: brokers.Crashes},
			{Name: adapter.VerbHang, Word: adapter.VerbHang, Means: "never return from the handler"},
		},
		Knobs: []brokers.Knob{
			{Name: "limit", Default: "default", Native: "attempts"},
			{Name: "in-flight", Default: "1", Native: "concurrency"},
			{Name: "ack-timeout", Default: "default", Native: "lockDuration"},
			{Name: "retry-delay", Default: "none", Native: "a fixed backoff"},
			stalledIntervalKnob,
			maxStalledKnob.Declare(),
			blockingKnob.Declare(),
		},
		Conflict: conflict,
		Needs:    "Node and npm on this machine; reading, writing and scripts on the keys bull:PREFIX*",
		Creates: func(spec brokers.Spec) []brokers.Resource {
			return []brokers.Resource{{Kind: "queue", Name: spec.Name}}
		},
		Dial: dial,
	}
}

var standInBroker = runs.Broker{Product: productName, Version: standin.Version, Source: runs.StandIn}

// noServer is the stand-in's. It has nothing to do, since each driver holds a model of its own.
type noServer struct{}

func (noServer) Address() string { return "embedded" }
func (noServer) Close() error    { return nil }
