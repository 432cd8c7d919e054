//go:build lab && linux

package e2e

import (
	"context"
	"slices"
	"testing"
	"time"

	gonats "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// bareLoop prepares one poison message, and returns how to get it and fail it once, with the client and nothing else.
type bareLoop func(b *testing.B, address string) (attempt func() error)

// Each round runs the bare loop and then the program on a terminal, against the same broker.
func BenchmarkLabLoopRate(b *testing.B) {
	nodes := labNodes(b)
	for _, c := range []struct {
		setup, flag, address, settings string
		bare                           bareLoop
	}{
		{"kafka-group", "--kafka", nodes[lab.Kafka].Address, "", bareKafka},
		{"rabbitmq-quorum", "--rabbitmq", nodes[lab.RabbitMQ].Address, "limit=none dead-letter=false", bareRabbitMQ},
		{"nats-limits", "--nats", startNATS(b).address, "limit=none", bareNATS},
	} {
		b.Run(c.setup, func(b *testing.B) {
			var bare, live float64
			attempt := c.bare(b, c.address)
			rate := func() float64 {
				count, start := 0, time.Now()
				for ; time.Since(start) < watched; count++ {
					if err := attempt(); err != nil {
						b.Fatal(err)
					}
				}
				return float64(count) / time.Since(start).Seconds()
			}
			rate() // so that neither side meets a cold broker
			for b.Loop() {
				bare += rate()
				dir := b.TempDir()
				term := openTerminal(b, slices.Concat([]string{"run", "poison", c.setup, c.flag, c.address, "--runs-dir", dir},
					setFlags(c.settings+" messages=1 fail-on=0 max-attempts=none budget="+watched.String()))...)
				term.readUntil("saved")
				_, _ = term.WriteString("q")
				term.readUntil("")
				saved, _ := runs.Store{Dir: dir}.List()
				failing := saved[0].Run.Result.Failing
				live += float64(failing.Attempts) / float64(failing.SpanMillis) * 1000
			}
			b.ReportMetric(bare/float64(b.N), "bare/s")
			b.ReportMetric(live/float64(b.N), "live/s")
			b.ReportMetric(live/bare, "ratio")
		})
	}
}

func bareKafka(b *testing.B, address string) func() error {
	ctx, admin := context.WithoutCancel(b.Context()), must(kadm.NewOptClient(kgo.SeedBrokers(address)))
	must(admin.CreateTopic(ctx, 1, 1, nil, "bare"))
	client := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumerGroup("bare"), kgo.ConsumeTopics("bare"), kgo.DisableAutoCommit(), kgo.FetchMaxWait(50*time.Millisecond)))
	b.Cleanup(func() {
		client.Close()
		must(admin.DeleteGroup(ctx, "bare"))
		must(admin.DeleteTopic(ctx, "bare"))
		admin.Close()
	})
	must(client.ProduceSync(ctx, &kgo.Record{Topic: "bare", Value: []byte("0")}).First())
	return func() error {
		// The seek comes first, so that no fetch is parked at the end while the program has its turn.
		client.SetOffsets(map[string]map[int32]kgo.EpochOffset{"bare": {0: {Epoch: -1}}})
		return client.PollFetches(ctx).Err()
	}
}

func bareRabbitMQ(b *testing.B, address string) func() error {
	channel := amqpChannel(b, address)
	must(channel.QueueDeclare("bare", true, false, false, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum, "x-delivery-limit": -1}))
	b.Cleanup(func() { must(channel.QueueDelete("bare", false, false, false)) })
	must(0, channel.Qos(10, 0, false))
	must(0, channel.Publish("", "bare", false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: []byte("0")}))
	deliveries := must(channel.Consume("bare", "", false, false, false, false, nil))
	return func() error { return (<-deliveries).Nack(false, true) }
}

func bareNATS(b *testing.B, address string) func() error {
	conn := must(gonats.Connect(address))
	b.Cleanup(conn.Close)
	js := must(jetstream.New(conn))
	stream := must(js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare"}))
	must(js.Publish(b.Context(), "bare", []byte("0")))
	consumer := must(stream.CreateConsumer(b.Context(), jetstream.ConsumerConfig{Durable: "bare"}))
	return func() error { return (<-must(consumer.Fetch(1)).Messages()).Nak() }
}
