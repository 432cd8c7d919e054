package e2e

import (
	"context"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// appOnKafka consumes the topic orders, which it does not create, as the group billing.
func appOnKafka(habit, address string) {
	ctx := context.Background()
	options := []kgo.Opt{kgo.SeedBrokers(address), kgo.AllowAutoTopicCreation(), kgo.FetchMaxWait(100 * time.Millisecond)}
	if verb, isShare := strings.CutPrefix(habit, "share-"); isShare {
		shareOnKafka(verb, must(kgo.NewClient(append(options, kgo.ShareGroup("billing"), kgo.ConsumeTopics("orders"))...)))
	}
	consuming := []kgo.Opt{
		kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("billing"), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(3 * time.Second), kgo.HeartbeatInterval(200 * time.Millisecond),
	}
	switch habit {
	case "no-group":
		consuming = consuming[:1]
	case "new-protocol":
		consuming = append(consuming, kgo.ServerSideBalancer())
	case "latest":
		consuming = append(consuming, kgo.ConsumeStartOffset(kgo.NewOffset().AtEnd()))
	case "retry-topic", "retry-topic-then-drop":
		consuming = append(consuming, kgo.ConsumeTopics("orders", "orders-retry"))
	}
	client := must(kgo.NewClient(append(options, consuming...)...))
	if habit == "aborted-dead-letter" {
		options = append(options, kgo.TransactionalID("billing"))
	}
	producer := must(kgo.NewClient(append(options, kgo.ProducerBatchCompression(kgo.ZstdCompression()))...))

	for {
		records := client.PollFetches(ctx).Records()
		for habit == "whole-batch" && len(records) > 0 && records[0].Offset > 0 && len(records) < 6 {
			records = append(records, client.PollFetches(ctx).Records()...) // until it has all that follow the first
		}
		for i, record := range records {
			if charge(record.Value) != nil {
				if goesOn := failOnKafka(habit, client, producer, records[i:]); !goesOn {
					break
				}
			}
			if habit != "no-group" {
				must(0, client.CommitRecords(ctx, record))
			}
		}
	}
}

// failOnKafka is given the failed record, and those behind it in its batch.
func failOnKafka(habit string, client, producer *kgo.Client, records []*kgo.Record) (goesOn bool) {
	ctx := context.Background()
	produce := func(topic string, value []byte) {
		must(producer.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: value}).First())
	}
	failed := records[0]
	switch {
	case habit == "seek":
		time.Sleep(20 * time.Millisecond)
		client.SetOffsets(
			map[string]map[int32]kgo.EpochOffset{failed.Topic: {failed.Partition: {Epoch: -1, Offset: failed.Offset}}},
		)
		return false
	case habit == "whole-batch":
		for _, record := range records {
			produce("orders.dlt", record.Value)
		}
		must(0, client.CommitRecords(ctx, records...))
		return false
	case habit == "aborted-dead-letter":
		must(0, producer.BeginTransaction())
		produce("orders.dlt", failed.Value)
		must(0, producer.EndTransaction(ctx, kgo.TryAbort))
	case strings.HasPrefix(habit, "retry-topic") && failed.Topic == "orders":
		produce("orders-retry", failed.Value)
	case habit == "retry-topic" || habit == "new-protocol":
		produce("orders.dlt", wrapped(failed.Value))
	}
	return true
}

// shareOnKafka answers a failure with the verb.
func shareOnKafka(verb string, client *kgo.Client) {
	statuses := map[string]kgo.AckStatus{"release": kgo.AckRelease, "reject": kgo.AckReject, "accept": kgo.AckAccept}
	for {
		for record := range client.PollFetches(context.Background()).RecordsAll() {
			if charge(record.Value) == nil {
				record.Ack(kgo.AckAccept)
			} else {
				record.Ack(statuses[verb])
			}
		}
		must(0, client.FlushAcks(context.Background()))
	}
}
