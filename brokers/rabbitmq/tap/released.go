// Package tap is a proxy for AMQP 0-9-1. It changes no byte, and tells a witness of each delivery and each answer.
package tap

import (
	"context"
	"net"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/rabbitmq/internal/decoder"
	"ackscope/internal/traffic"
	"ackscope/runs/witness"
)

// The answers, as the panes name them.
const (
	VerbNack   = decoder.VerbNack
	VerbReject = decoder.VerbReject
	// VerbTakenBack is a consumer timeout, or any other cancel by the broker.
	VerbTakenBack = witness.VerbTakenBack
	// NoRequeue is appended to a nack or a reject that does not ask for the message again.
	NoRequeue = decoder.NoRequeue
)

// KeyOf is the key by which the witness knows a message that has an id.
func KeyOf(id string) string { return decoder.KeyOf(id) }

// KeyOfBody is the key of a message that has no id, when it is delivered from that queue.
func KeyOfBody(queue string, body []byte) string { return decoder.KeyOfBody(queue, body) }

// Proxy joins each client of a listener to a connection of its own to the broker, and decodes what passes.
type Proxy struct {
	Listener net.Listener
	// Dial connects to the broker for one client.
	Dial func(context.Context) (net.Conn, error)
	// NackWarning is raised at the first nack that asks for the message again.
	NackWarning string
	// Bodies keeps the start of each message's body for the witness.
	Bodies bool
	// Queue, if it is set, is the only one whose consumers are witnessed.
	Queue string
}

// Serve returns when ctx ends, with the listener and every connection closed.
func (p Proxy) Serve(ctx context.Context, w *witness.Witness) {
	options := decoder.Options{
		Observer:    traffic.ToWitness(w),
		Topology:    &decoder.Topology{},
		NackWarning: p.NackWarning,
		BodySize:    traffic.BodySizeOfTap(p.Bodies),
	}
	if p.Queue != "" {
		options.Observer = traffic.OneQueueToWitness(w, p.Queue)
	}
	proxy.Proxy{
		Listener:   p.Listener,
		Dial:       p.Dial,
		NewDecoder: func() proxy.Decoder { return decoder.New(options) },
		Warn:       w.Warn,
	}.Serve(ctx)
}
