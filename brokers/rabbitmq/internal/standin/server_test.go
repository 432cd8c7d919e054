package standin

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

func ack(d amqp.Delivery) error { return d.Ack(false) }

func TestRefusals(t *testing.T) {
	declare := func(arguments amqp.Table) func(*amqp.Channel) error {
		return func(ch *amqp.Channel) error {
			_, err := ch.QueueDeclare("work", true, false, false, false, arguments)
			return err
		}
	}
	for name, c := range map[string]struct {
		try  func(*amqp.Channel) error
		code int
	}{
		"an exchange":         {func(ch *amqp.Channel) error { return ch.ExchangeDeclare("x", "topic", true, false, false, false, nil) }, 540},
		"a transaction":       {(*amqp.Channel).Tx, 540},
		"a classic queue":     {declare(nil), 540},
		"an unknown argument": {declare(amqp.Table{"x-queue-type": "quorum", "x-message-ttl": 5}), 540},
		"a limit in words":    {declare(amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": "five"}), 406},
		"a limit on a stream": {declare(amqp.Table{"x-queue-type": "stream", "x-delivery-limit": 5}), 406},
		"another type":        {declare(amqp.Table{"x-queue-type": "quorum"}), 406},
		"a missing queue":     {func(ch *amqp.Channel) error { _, _, err := ch.Get("absent", false); return err }, 404},
		"a stream with no prefetch": {func(ch *amqp.Channel) error {
			_, err := ch.Consume("work", "", false, false, false, false, nil)
			return err
		}, 406},
	} {
		t.Run(name, func(t *testing.T) {
			client := startClient(t, queue.Rules43)
			client.declare("work", "stream", nil)
			refusal, _ := errors.AsType[*amqp.Error](c.try(client.channel))
			if refusal == nil || refusal.Code != c.code || strings.Contains(refusal.Reason, "not implemented") != (c.code == 540) {
				t.Fatalf("got %v, want code %d", refusal, c.code)
			}
			if _, err := client.conn.Channel(); (err != nil) != (c.code >= 500) {
				t.Errorf("afterwards, opening a channel gives %v", err)
			}
		})
	}
}

func TestWithNoLimitOnly42SendsARetryToTheBack(t *testing.T) {
	for rules, want := range map[queue.Rules][]int{queue.Rules42: {0, 1, 2, 0}, queue.Rules43: {0, 0, 1, 2}} {
		c := startClient(t, rules)
		c.declare("work", "quorum", amqp.Table{"x-delivery-limit": -1})
		c.publish("work", 3)
		got := c.subscribe("work", 1, nil).drain(func(d amqp.Delivery) error {
			if number(d) == 0 && !d.Redelivered {
				return d.Nack(false, true)
			}
			return ack(d)
		})
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", rules, got, want)
		}
	}
}

func TestAStreamTakesANackForAnAck(t *testing.T) {
	c := startClient(t, queue.Rules43)
	c.declare("log", "stream", nil)
	c.publish("log", 5)
	got := c.subscribe("log", 2, amqp.Table{"x-stream-offset": 1}).drain(func(d amqp.Delivery) error { return d.Nack(false, true) })
	if late := c.subscribe("log", 2, nil).drain(ack); !slices.Equal(got, []int{1, 2, 3, 4}) || len(late) > 0 {
		t.Errorf("from offset 1 came %v, and with no offset %v", got, late)
	}
}

func TestAMultipleAckAndALostChannel(t *testing.T) {
	c := startClient(t, queue.Rules43)
	c.declare("work", "quorum", nil)
	c.publish("work", 5)
	first := c.subscribe("work", 0, nil)
	c.must(first.channel.Ack(3, true))
	c.must(first.channel.Close())
	got := c.subscribe("work", 0, nil).drain(func(d amqp.Delivery) error {
		if !header(d, "x-delivery-count").Is(1) {
			t.Errorf("the loss was not counted: %v", d.Headers)
		}
		return ack(d)
	})
	if !slices.Equal(got, []int{3, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestAMessageArrivesAsItWasSent(t *testing.T) {
	c := startClient(t, queue.Rules43)
	c.declare("work", "quorum", nil)
	sent := amqp.Publishing{
		ContentType: "text/plain", MessageId: "m1", Headers: amqp.Table{"mine": amqp.Table{"n": int16(-2)}},
		Body: bytes.Repeat([]byte("x"), 3*maxFrameSize),
	}
	c.must(c.channel.Publish("", "work", false, false, sent))
	for range 2 {
		got, _, err := c.channel.Get("work", false)
		c.must(err)
		if got.ContentType != sent.ContentType || got.MessageId != sent.MessageId || got.Headers["mine"].(amqp.Table)["n"] != int16(-2) || !bytes.Equal(got.Body, sent.Body) {
			t.Fatalf("got %q, %q, %v and %d bytes", got.ContentType, got.MessageId, got.Headers, len(got.Body))
		}
		c.must(got.Reject(true))
	}
}

// Whatever a client sends, the server must neither panic nor hang.
func FuzzServer(f *testing.F) {
	var session []byte
	method := func(payload wire.Fields) {
		session = wire.Frame{Type: wire.MethodFrame, Channel: 1, Payload: payload}.AppendTo(session)
	}
	method(wire.ChannelOpen.Fields().ShortString(""))
	method(wire.QueueDeclare.Fields().Short(0).ShortString("q").Octet(2).Table(wire.Table{
		wire.Text("x-queue-type", "quorum"), wire.Number("x-delivery-limit", 0), wire.Text("x-dead-letter-exchange", ""),
	}))
	method(wire.BasicConsume.Fields().Short(0).ShortString("q").ShortString("c").Octet(0).Table(nil))
	method(wire.BasicPublish.Fields().Short(0).ShortString("").ShortString("q").Octet(0))
	session = wire.Frame{Type: wire.HeaderFrame, Channel: 1, Payload: wire.ContentHeader{}.Payload()}.AppendTo(session)
	method(wire.BasicReject.Fields().LongLong(1).Flag(true))
	method(wire.QueueDelete.Fields().Short(0).ShortString("q").Octet(0))
	f.Add(session)

	f.Fuzz(func(t *testing.T, data []byte) {
		server := &Server{queues: map[string]*namedQueue{}, connections: map[*connection]struct{}{}}
		ours, theirs := net.Pipe()
		c := newConnection(server, theirs)
		server.connections[c] = struct{}{}
		server.running.Go(c.read)
		server.running.Go(c.outbox.write)
		server.running.Go(func() { _, _ = io.Copy(io.Discard, ours) })
		_, _ = ours.Write(append([]byte(wire.ProtocolHeader), data...))
		_ = ours.Close()
		if server.running.Wait(); len(server.connections) > 0 {
			t.Error("the connection is still known after it ended")
		}
	})
}
