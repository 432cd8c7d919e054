package e2e

import (
	"bytes"
	"context"
	"os"
	"strings"
	"time"

	gonats "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// appOnNATS consumes the subject orders.new. The stream ORDERS takes orders.>, and DEAD takes dead.>.
func appOnNATS(habit, address string) {
	ctx := context.Background()
	// It ends with its connection, so that it cannot outlive the test.
	exit := gonats.ClosedHandler(func(*gonats.Conn) { os.Exit(1) })
	conn := must(gonats.Connect(address, gonats.NoReconnect(), exit))
	must(conn.Subscribe("health", func(*gonats.Msg) {}))
	if habit == "core" {
		must(conn.Subscribe("orders.*", func(m *gonats.Msg) { _ = charge(m.Data) }))
		select {}
	}
	js := must(jetstream.New(conn))
	must(js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}}))
	must(js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "DEAD", Subjects: []string{"dead.>"}}))

	config := jetstream.ConsumerConfig{Durable: "billing", FilterSubject: "orders.new", AckWait: 3 * time.Second}
	switch habit {
	case "nak-to-limit", "silent-to-limit":
		config.MaxDeliver = 2
	case "crash", "silent":
		config.AckWait = time.Second
	case "hang":
		config.MaxAckPending = 1
		config.AckWait = time.Hour
	case "ack-all":
		config.AckPolicy = jetstream.AckAllPolicy
	case "ephemeral":
		config.Durable = ""
		config.DeliverPolicy = jetstream.DeliverNewPolicy
	case "retry-stream":
		config.MaxDeliver = 1
		must(js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "ORDERS_RETRY", Subjects: []string{"again"}}))
		retries := must(js.CreateOrUpdateConsumer(ctx, "ORDERS_RETRY", jetstream.ConsumerConfig{Durable: "billing"}))
		must(retries.Consume(func(m jetstream.Msg) { _ = m.NakWithDelay(time.Hour) }))
	case "audited":
		audit := must(js.CreateOrUpdateConsumer(ctx, "ORDERS", jetstream.ConsumerConfig{Durable: "audit"}))
		must(audit.Consume(func(m jetstream.Msg) {
			if bytes.Contains(m.Data(), []byte("a lot")) {
				must(js.Publish(ctx, "dead.audit", m.Data()))
			}
			_ = m.Ack()
		}))
	case "two-consumers":
		shipping := jetstream.ConsumerConfig{Durable: "shipping", FilterSubject: "orders.new"}
		must(must(js.CreateOrUpdateConsumer(ctx, "ORDERS", shipping)).Consume(func(m jetstream.Msg) { _ = m.Ack() }))
	}
	consumer := must(js.CreateOrUpdateConsumer(ctx, "ORDERS", config))
	must(consumer.Consume(func(m jetstream.Msg) { answerOnNATS(habit, js, m) }))
	select {}
}

func answerOnNATS(habit string, js jetstream.JetStream, m jetstream.Msg) {
	publish := func(subject string, body []byte) { must(js.Publish(context.Background(), subject, body)) }
	if habit == "ack-first" {
		must(0, m.DoubleAck(context.Background()))
		_ = charge(m.Data())
		return
	}
	err := charge(m.Data())
	if habit == "forward-all" {
		publish("orders.charged", m.Data())
	}
	if err == nil && habit == "invoice" {
		publish("orders.charged", []byte(`{"id": 42, "status": "charged"}`))
	}
	if err == nil && habit != "dead-letter-all" {
		must(0, m.Ack())
		return
	}
	switch habit {
	case "nak", "nak-to-limit":
		must(0, m.Nak())
		return
	case "back-off":
		must(0, m.NakWithDelay(100*time.Millisecond<<must(m.Metadata()).NumDelivered))
		return
	case "term", "two-consumers":
		must(0, m.Term())
		return
	case "term-and-stop":
		if must(m.Metadata()).NumDelivered == 1 {
			must(0, m.NakWithDelay(200*time.Millisecond))
			return
		}
		must(0, m.Term())
		select {}
	case "crash":
		os.Exit(0)
	case "dead-letter", "dead-letter-all":
		publish("dead.orders", wrapped(m.Data()))
	case "dead-letter-in-stream":
		publish("orders.dlq", m.Data())
	case "dead-letter-nowhere":
		must(0, js.Conn().Publish("dlq.orders", m.Data()))
	case "note":
		publish("dead.orders", []byte(`{"id": 1, "error": "it failed"}`))
	case "retry-stream":
		publish("again", m.Data())
	case "retry-elsewhere":
		publish("orders.retry", m.Data())
	case "term-and-changed-copy":
		if bytes.Contains(m.Data(), []byte("changed")) {
			must(0, m.NakWithDelay(time.Hour))
			return
		}
		publish("orders.new", []byte(`{"id": 1, "amount": "changed"}`))
		must(0, m.Term())
		return
	case "copy":
		publish("orders.new", m.Data())
	case "dead-letter-and-copy":
		publish("dead.orders", m.Data())
		time.Sleep(20 * time.Millisecond)
		publish("orders.new", m.Data())
	case "dead-letter-and-changed-copy":
		publish("dead.orders", m.Data())
		time.Sleep(200 * time.Millisecond)
		publish("orders.new", []byte(`{"id": 1, "amount": "changed"}`))
	}
	if !strings.HasPrefix(habit, "silent") && habit != "hang" && habit != "ack-all" {
		must(0, m.Ack())
	}
}
