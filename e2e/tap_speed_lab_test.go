//go:build lab

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	gonats "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// backlog is a queue of one product, for a benchmark. Its messages have 200 bytes.
type backlog struct {
	address string
	// size is the number of messages in a round, which is enough for about a second or more.
	size int
	fill func()
	// drain acknowledges one round as fast as it can, and returns how long that took once it was connected.
	drain func(address string) time.Duration
}

// tappedProducts has Kafka last. Its client makes this process large, which the peak of a later child would include.
var tappedProducts = []string{"rabbitmq", "nats", "kafka"}

var backlogs = map[string]func(*testing.B) backlog{
	"rabbitmq": rabbitMQBacklog, "kafka": kafkaBacklog, "nats": natsBacklog,
}

func benchmarkBody(number int) []byte { return fmt.Appendf(nil, "%0200d", number) }

// rabbitMQBacklog is a quorum queue, whose consumer has a prefetch of 100 and acknowledges one by one.
func rabbitMQBacklog(b *testing.B) backlog {
	const queue, size = "through", 100_000
	address := labNodes(b)[lab.RabbitMQ].Address
	publisher := declare(b, address, queue, -1)
	must(0, publisher.Confirm(false))
	fill := func() {
		for i := range size {
			confirmation := must(
				publisher.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{Body: benchmarkBody(i)}),
			)
			if i%5000 == 0 || i == size-1 {
				confirmation.Wait()
			}
		}
	}
	drain := func(address string) time.Duration {
		channel := amqpChannel(b, address)
		start := time.Now()
		must(0, channel.Qos(100, 0, false))
		deliveries := must(channel.Consume(queue, "drain", false, false, false, false, nil))
		for range size {
			must(0, (<-deliveries).Ack(false))
		}
		must(0, channel.Cancel("drain", false))
		return time.Since(start)
	}
	return backlog{address: address, size: size, fill: fill, drain: drain}
}

// kafkaBacklog is one partition, whose consumer has the client's default fetch sizes and commits after each poll.
func kafkaBacklog(b *testing.B) backlog {
	const topic, size = "through", 1_000_000
	address := labNodes(b)[lab.Kafka].Address
	producer := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(kgo.NoCompression())))
	b.Cleanup(producer.Close)
	fill := func() {
		for i := range size {
			producer.Produce(b.Context(), &kgo.Record{Topic: topic, Value: benchmarkBody(i)}, nil)
		}
		must(0, producer.Flush(b.Context()))
	}
	drain := func(address string) time.Duration {
		client := must(
			kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit()),
		)
		defer client.Close()
		left := size - client.PollFetches(b.Context()).NumRecords()
		start := time.Now()
		for left > 0 {
			left -= client.PollFetches(b.Context()).NumRecords()
			must(0, client.CommitUncommittedOffsets(b.Context()))
		}
		return time.Since(start)
	}
	return backlog{address: address, size: size, fill: fill, drain: drain}
}

// natsBacklog is a work queue on disk, whose pull consumer has the client's default batch and acknowledges one by one.
func natsBacklog(b *testing.B) backlog {
	const stream, size = "through", 100_000
	address := startNATS(b).address
	js := must(jetstream.New(must(gonats.Connect(address))))
	b.Cleanup(js.Conn().Close)
	must(js.CreateStream(b.Context(), jetstream.StreamConfig{Name: stream, Retention: jetstream.WorkQueuePolicy}))
	must(js.CreateConsumer(b.Context(), stream, jetstream.ConsumerConfig{Durable: stream}))
	fill := func() {
		for i := range size {
			must(js.PublishAsync(stream, benchmarkBody(i)))
			if i%2000 == 0 || i == size-1 {
				<-js.PublishAsyncComplete()
			}
		}
	}
	drain := func(address string) time.Duration {
		conn := must(gonats.Connect(address))
		defer conn.Close()
		consumer := must(must(jetstream.New(conn)).Consumer(b.Context(), stream, stream))
		start := time.Now()
		messages := must(consumer.Messages())
		defer messages.Stop()
		for range size {
			must(0, must(messages.Next()).Ack())
		}
		must(0, conn.Flush())
		return time.Since(start)
	}
	return backlog{address: address, size: size, fill: fill, drain: drain}
}

// The test binary is also a relay that decodes nothing, which shows what any proxy costs on the machine.
func init() { testApps["relay"] = relay }

func relay(listen, target string) {
	listener := must(net.Listen("tcp", listen))
	for {
		client := must(listener.Accept())
		broker := must(net.Dial("tcp", target))
		carry := func(to, from net.Conn) {
			_, _ = io.Copy(to, from)
			_ = to.Close()
		}
		go carry(broker, client)
		go carry(client, broker)
	}
}

// startRelay returns the address in the form of the broker's. Kafka's clients would go past a relay.
func startRelay(b *testing.B, address string) string {
	listen := freeAddress(b)
	target := strings.TrimPrefix(address, "amqp://")
	startDaemon(b, exec.Command(os.Args[0], "relay", listen, target), listen).awaitListening(b)
	return strings.Replace(address, target, listen, 1)
}

// The ratio is the throughput through the tap, divided by that straight from the broker. So is that of the relay.
func BenchmarkLabTapThroughput(b *testing.B) {
	for _, product := range tappedProducts {
		b.Run(product, func(b *testing.B) {
			queue := backlogs[product](b)
			_, tapped := startTapWith(b, nil, "--"+product, queue.address)
			queue.fill()
			queue.drain(queue.address) // so that neither side meets a cold broker

			addresses := []string{queue.address, tapped}
			relayed := ""
			if product != "kafka" {
				relayed = startRelay(b, queue.address)
				addresses = append(addresses, relayed)
			}
			took := map[string]time.Duration{}
			for b.Loop() {
				for _, address := range addresses {
					queue.fill()
					took[address] += queue.drain(address)
				}
				addresses = append(addresses[1:], addresses[0]) // so that the broker's periodic work falls on each
			}
			b.ReportMetric(float64(b.N*queue.size)/took[queue.address].Seconds(), "direct/s")
			b.ReportMetric(float64(took[queue.address])/float64(took[tapped]), "ratio")
			if relayed != "" {
				b.ReportMetric(float64(took[queue.address])/float64(took[relayed]), "relay-ratio")
			}
		})
	}
}

func BenchmarkLabTapAMillionMessages(b *testing.B) {
	const million = 1_000_000
	for _, product := range tappedProducts {
		b.Run(product, func(b *testing.B) {
			queue := backlogs[product](b)
			for b.Loop() {
				tap, tapped := startTapWith(b, nil, "--"+product, queue.address)
				for range million / queue.size {
					queue.fill()
					queue.drain(tapped)
				}
				result := tap.stop(b).Result
				if result.Handled != million || result.Gauges[runs.GaugeMessages] != million {
					b.Fatalf("it counted %+v", result)
				}
				b.ReportMetric(peakMegabytes(tap.cmd), "peak-MB")
			}
		})
	}
}
