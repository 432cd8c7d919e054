package sqs

import (
	"context"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// queueType is one of the two types of queue.
type queueType int

const (
	standard queueType = iota
	fifo
)

// The answers to a failure.
const (
	verbRelease      = "release"
	verbReleaseBatch = "release-batch"
)

// counterReceives is the figure that comes with each message.
const counterReceives = "ApproximateReceiveCount"

var (
	release = brokers.Verb{
		Name: verbRelease, Word: verbRelease, Means: "set its visibility timeout to 0", Opposite: adapter.VerbHang,
	}
	releaseBatch = brokers.Verb{
		Name: verbReleaseBatch, Word: verbReleaseBatch, Means: "release it and the rest of its batch",
		Opposite: verbRelease,
	}
)

func standardSetup() brokers.Setup {
	setup := setupOf(standard, release)
	setup.Name = "sqs-standard"
	setup.Summary = "a standard queue: a receive hides a message, in no set order"
	return setup
}

func fifoSetup() brokers.Setup {
	setup := setupOf(fifo, release, releaseBatch)
	setup.Name = "sqs-fifo"
	setup.Summary = "a FIFO queue: each key is a group, which goes out in order"
	setup.Ordered = true
	return setup
}

// setupOf gives what the two types have in common.
func setupOf(kind queueType, verbs ...brokers.Verb) brokers.Setup {
	return brokers.Setup{
		Product: productName,

		OneReader: true, OnlyIfNamed: true,

		Ack:      "delete",
		Counters: []string{counterReceives},
		Verbs:    adapter.MessageVerbs(verbs...),
		Knobs: []brokers.Knob{
			{Name: "limit", Default: "default", Native: "maxReceiveCount, with a dead-letter queue"},
			{Name: "in-flight", Default: "1", Native: "MaxNumberOfMessages"},
			{Name: "ack-timeout", Default: "default", Native: "VisibilityTimeout"},
			{Name: "retry-delay", Default: "none", Native: "the visibility timeout of a release"},
			inProgressKnob.Declare(),
			ttlKnob.Declare(),
		},
		Conflict: conflict,
		Needs: "sqs:CreateQueue, DeleteQueue, GetQueueUrl, GetQueueAttributes, SendMessage, ReceiveMessage, " +
			"DeleteMessage and ChangeMessageVisibility on PREFIX*",
		Creates: func(spec brokers.Spec) []brokers.Resource { return namesOf(spec, kind).resources() },
		Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			return dialQueue(ctx, at, kind)
		},
	}
}
