//go:build lab

package e2e

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file tests `ackscope tap --kafka`.

func TestLabATapFollowsEachKindOfKafkaGroup(t *testing.T) {
	testKafkaTap(t, labNodes(t)[lab.Kafka].Address)
}

func TestLongATapFollowsGroupsOnThreeKafkaNodes(t *testing.T) {
	testKafkaTap(t, startKafka(t, 3, nil, shortKafkaTimers...)[0].address)
}

// tappedTopic creates a topic for a group of the same name, and returns a function that produces to it.
func tappedTopic(t *testing.T, address, name string) (produce func(count int)) {
	const partitions = 6
	admin := kafkaAdmin(t, address)
	producer := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.RoundRobinPartitioner())))
	must(admin.CreateTopic(t.Context(), partitions, 1, nil, name))
	t.Cleanup(func() {
		eventually(t, func() error { _, err := admin.DeleteGroup(cleanUpContext(t), name); return err })
		must(admin.DeleteTopic(cleanUpContext(t), name))
		admin.Close()
		producer.Close()
	})
	return func(count int) {
		var records []*kgo.Record
		for range count {
			records = append(records, &kgo.Record{Topic: name, Value: orders()[0]})
		}
		must(0, producer.ProduceSync(context.WithoutCancel(t.Context()), records...).FirstErr())
	}
}

// consumeAll runs a member that answers every record.
func consumeAll(t *testing.T, address, topic string, isShare bool, options ...kgo.Opt) {
	options = append(options, kgo.SeedBrokers(address), kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond))
	client := must(kgo.NewClient(options...))
	t.Cleanup(client.Close)
	keepDoing(t, func() {
		records := client.PollFetches(t.Context()).Records()
		if isShare {
			client.MarkAcks(kgo.AckAccept, records...)
			_ = client.FlushAcks(t.Context())
		} else {
			_ = client.CommitRecords(t.Context(), records...)
		}
	})
}

// startAtEarliest keeps a share group from beginning at the end.
func startAtEarliest(t *testing.T, address, group string) {
	client := must(kgo.NewClient(kgo.SeedBrokers(address)))
	alter := func(op kmsg.IncrementalAlterConfigOp) {
		request := kmsg.NewPtrIncrementalAlterConfigsRequest()
		request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig,
			ResourceName: group,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
				{Op: op, Name: "share.auto.offset.reset", Value: new("earliest")},
			},
		}}
		must(request.RequestWith(context.WithoutCancel(t.Context()), client))
	}
	alter(kmsg.IncrementalAlterConfigOpSet)
	t.Cleanup(func() {
		alter(kmsg.IncrementalAlterConfigOpDelete)
		client.Close()
	})
}

func testKafkaTap(t *testing.T, address string) {
	const records = 3000
	for name, c := range map[string]struct {
		verb    string
		options []kgo.Opt
	}{
		"classic":  {"commit", []kgo.Opt{kgo.ConsumerGroup("classic"), kgo.DisableAutoCommit()}},
		"consumer": {"commit", []kgo.Opt{kgo.ConsumerGroup("consumer"), kgo.DisableAutoCommit(), kgo.ServerSideBalancer()}},
		"share":    {"accept", []kgo.Opt{kgo.ShareGroup("share")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			produce := tappedTopic(t, address, name)
			tap, tapped := startTapWith(t, nil, "--kafka", address)
			if name == "share" {
				startAtEarliest(t, address, name)
			}
			consumeAll(t, tapped, name, name == "share", c.options...)
			produce(records)
			// The tap runs on, since the member leaves its group through it.
			run := tap.await(t, hasAnswers(runs.Counters{c.verb: records}))
			if r := run.Result; r.Handled != records || len(r.PerConsumer) != 1 || len(r.Warnings) > 0 {
				t.Errorf("it reports %+v", r)
			}
			assertKeepsNothingPrivate(t, run)
		})
	}
	t.Run("bypass", func(t *testing.T) {
		t.Parallel()
		produce := tappedTopic(t, address, "bypass")
		tap, tapped := startTapWith(t, nil, "--kafka", address)
		group := []kgo.Opt{
			kgo.ConsumerGroup("bypass"),
			kgo.DisableAutoCommit(),
			kgo.HeartbeatInterval(200 * time.Millisecond),
		}
		consumeAll(t, tapped, "bypass", false, group...)
		tap.await(t, hasConsumerOf("bypass/bypass"))
		consumeAll(t, address, "bypass", false, group...)
		keepDoing(t, func() { produce(6) })
		tap.await(t, warns("A client has got past the proxy: the group bypass"))
	})
}

// The tap itself has no login, so it cannot read the group's offsets.
func TestLongATapPassesAKafkaLoginOn(t *testing.T) {
	address, loginAddress := startKafkaWithUsers(t, []string{"reader"})
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateACLs(t.Context(), kadm.NewACLs().Topics("*").Groups("*").Operations(kadm.OpRead).
		Allow("User:reader").ResourcePatternType(kadm.ACLPatternLiteral)))
	tappedTopic(t, address, "private")(10)

	tap, tapped := startTapWith(t, nil, "--kafka", loginAddress)
	login := kgo.SASL(plain.Auth{User: "reader", Pass: "x"}.AsMechanism())
	consumeAll(t, tapped, "private", false, login, kgo.ConsumerGroup("private"), kgo.DisableAutoCommit())
	tap.await(t, hasAnswers(runs.Counters{"commit": 10}))
	run := tap.await(t, warns("cannot read the groups' offsets.*--kafka-config"))
	assertLacks(t, string(must(json.Marshal(run.Events))), `\u0000reader`)
}
