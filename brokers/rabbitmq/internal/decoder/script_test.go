package decoder

import (
	"bytes"
	"math"
	"slices"

	"pgregory.net/rapid"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// turn is the bytes that one side sends before the other does.
type turn struct {
	fromClient bool
	bytes      []byte
}

func clientBytes(data []byte) turn { return turn{fromClient: true, bytes: data} }
func brokerBytes(data []byte) turn { return turn{bytes: data} }

func client(method wire.Fields) turn { return clientBytes(frame(wire.MethodFrame, method)) }
func broker(method wire.Fields) turn { return brokerBytes(frame(wire.MethodFrame, method)) }

// frame encodes a frame of channel 1.
func frame(kind wire.FrameType, payload []byte) []byte {
	return wire.Frame{Type: kind, Channel: 1, Payload: payload}.AppendTo(nil)
}

// opening opens channel 1, and subscribes to the queue "orders" with the tag "ctag".
func opening() []turn {
	return []turn{
		clientBytes([]byte(wire.ProtocolHeader)),
		client(wire.ChannelOpen.Fields().ShortString("")),
		client(wire.BasicConsume.Fields().Short(0).ShortString("orders").ShortString("").Octet(0).Table(nil)),
		broker(wire.BasicConsumeOK.Fields().ShortString("ctag")),
	}
}

// message is a delivery to "ctag". One with an id has no headers.
type message struct {
	tag         uint64
	redelivered bool
	id          string
	body        string
	headers     wire.Table
}

// deliver sends the body in two frames, with a heartbeat between them.
func deliver(m message) turn {
	const (
		hasHeaders      = 1 << 13
		hasDeliveryMode = 1 << 12
		hasReplyTo      = 1 << 9
		hasMessageID    = 1 << 7
	)
	method := wire.BasicDeliver.Fields().ShortString("ctag").LongLong(m.tag).Flag(m.redelivered)
	method = method.ShortString("").ShortString("orders")

	header := wire.Fields(nil).Long(60 << 16).LongLong(uint64(len(m.body)))
	if m.id == "" {
		header = header.Short(hasHeaders).Table(m.headers)
	} else {
		header = header.Short(hasDeliveryMode | hasReplyTo | hasMessageID).Octet(2).ShortString("back").ShortString(m.id)
	}

	half := len(m.body) / 2
	return brokerBytes(slices.Concat(
		frame(wire.MethodFrame, method),
		frame(wire.HeaderFrame, header),
		frame(wire.BodyFrame, []byte(m.body[:half])),
		wire.Frame{Type: wire.HeartbeatFrame}.AppendTo(nil),
		frame(wire.BodyFrame, []byte(m.body[half:])),
	))
}

func ack(tag uint64) turn     { return client(wire.BasicAck.Fields().LongLong(tag).Flag(false)) }
func ackUpTo(tag uint64) turn { return client(wire.BasicAck.Fields().LongLong(tag).Flag(true)) }

func nack(tag uint64) turn {
	const requeue = 0b10
	return client(wire.BasicNack.Fields().LongLong(tag).Octet(requeue))
}

func reject(tag uint64, requeue bool) turn {
	return client(wire.BasicReject.Fields().LongLong(tag).Flag(requeue))
}

// closing is the payload of channel.close or connection.close.
func closing(method wire.Method, code uint16, reason string) wire.Fields {
	return method.Fields().Short(code).ShortString(reason).Short(0).Short(0)
}

// script has a message with an id that comes back with another body, one without an id that
// comes back, two with equal bodies, and an empty one.
func script() []turn {
	return append(opening(),
		deliver(message{tag: 1, id: "a", body: "one"}),
		deliver(message{tag: 2, body: "two"}),
		deliver(message{tag: 3, body: "same"}),
		deliver(message{tag: 4, body: "same"}),
		deliver(message{tag: 5}),
		nack(1),
		reject(2, true),
		ackUpTo(4),
		deliver(message{tag: 6, redelivered: true, id: "a", body: "changed"}),
		deliver(message{tag: 7, redelivered: true, body: "two"}),
		ack(7),
		client(closing(wire.ChannelClose, 200, "")),
	)
}

// unsplit is the read size at which each turn comes whole.
func unsplit() int { return math.MaxInt }

// decode gives a decoder the turns, in reads of the sizes that readSize returns, and folds what it tells the witness.
// It fails unless every byte comes out as it went in, and every delivery has an answer at the end.
func decode(t rapid.TB, turns []turn, readSize func() int) *runs.Tally {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Observed: true, Open: true}})
	w := witness.New(journal, runs.Rules{})
	d := New(Options{Observer: traffic.ToWitness(w), Topology: &Topology{}, NackWarning: "a nack"})

	for _, sent := range turns {
		pass := d.FromBroker
		if sent.fromClient {
			pass = d.FromClient
		}
		var out []byte
		for rest := sent.bytes; len(rest) > 0; {
			read := bytes.Clone(rest[:min(readSize(), len(rest))])
			rest = rest[len(read):]
			out = append(out, pass(read)...)
			clear(read) // as the proxy's next read would overwrite it
		}
		if !bytes.Equal(out, sent.bytes) {
			t.Fatalf("%q came out as %q", sent.bytes, out)
		}
	}

	d.End()
	w.Close()
	if w.Holding() != 0 {
		t.Fatalf("%d deliveries have no answer after the end", w.Holding())
	}
	return runs.Fold(journal.Since(0))
}
