//go:build lab

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// declareClassic makes a classic queue for one test.
func declareClassic(t *testing.T, address, name string, arguments amqp.Table, bodies ...string) {
	channel := amqpChannel(t, address)
	must(channel.QueueDeclare(name, true, false, false, false, arguments))
	t.Cleanup(func() { must(channel.QueueDelete(name, false, false, false)) })
	for _, body := range bodies {
		must(0, channel.Publish("", name, false, false, amqp.Publishing{Body: []byte(body)}))
	}
}

// declareRetryCycle makes a queue with one message, whose dead letters come back through a queue with a TTL.
func declareRetryCycle(t *testing.T, address, queue string) {
	deadLettersTo := func(target string) amqp.Table {
		return amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": target}
	}
	waiting := deadLettersTo(queue)
	waiting["x-message-ttl"] = 20
	declareClassic(t, address, queue+"-wait", waiting)
	declareClassic(t, address, queue, deadLettersTo(queue+"-wait"), "poison")
}

func TestLabAQuietQueueIsNotAlwaysHealthy(t *testing.T) {
	testWatchOnRabbitMQ(t, labNodes(t)[lab.RabbitMQ])
}

func testWatchOnRabbitMQ(t *testing.T, node lab.Node) {
	declareRetryCycle(t, node.Address, "cycling")
	declareClassic(t, node.Address, "hung", nil, slices.Repeat([]string{"poison"}, 7)...)
	declareClassic(t, node.Address, "careless", nil, "poison")
	declareClassic(t, node.Address, "healthy", nil, "fine")
	declareClassic(t, node.Address, "forsaken", nil)
	for queue, command := range map[string][]string{"cycling": pika("discard"), "hung": pika("hang", "3"), "careless": pika("auto-ack"), "healthy": pika("nack")} {
		startConsumer(t, command, "ACKSCOPE_URL="+node.Address, "ACKSCOPE_QUEUE="+queue)
	}
	// This queue is a moment old when its watch begins, and has its terms from a policy.
	manage(t, node, http.MethodPut, "policies/%2F/new", `{"pattern": "^new$", "definition": {"delivery-limit": 2, "dead-letter-exchange": "real"}}`)
	t.Cleanup(func() { manage(t, node, http.MethodDelete, "policies/%2F/new", "") })
	declare(t, node.Address, "new", 9)

	network := newNetwork(t)
	api := "http://" + network.forward(must(url.Parse(node.Management)).Host)
	watches := map[string]observer{}
	for _, queue := range []string{"new", "cycling", "hung", "careless", "healthy", "forsaken"} {
		watches[queue] = startObserver(t, "watch", "rabbitmq", queue, "--rabbitmq-management", api)
	}
	watches["cycling"].await(t, warns("^Suspicion of a retry cycle"))
	watches["hung"].await(t, warns("^Suspicion of a stuck consumer.* 3 unacked and 4 ready"))
	watches["healthy"].await(t, couldTell)
	requireAll(t, watches["healthy"].stop(t), allClear(true), tells(`^Nothing looked wrong in .* the queue's totals`))
	requireAll(t, watches["careless"].stop(t), allClear(false), tells("^The watch cannot tell.* auto-ack"))
	watches["forsaken"].await(t, isBlind("has no consumer, and nothing was delivered"))

	network.cut()
	watches["new"].await(t, warns("keeps trying"))
	network.mend()
	watches["new"].await(t, hasGap)
	requireAll(t, watches["new"].stop(t), allClear(false), tells(`a delivery limit of 2; dead letters go to the exchange "real"`))
}

func TestLabTheTapTakesTheAttemptFromXDeath(t *testing.T) {
	address := labNodes(t)[lab.RabbitMQ].Address
	declareRetryCycle(t, address, "rounds")
	reject := func(address string, times int) {
		channel := amqpChannel(t, address)
		for times > 0 {
			delivery, got, err := channel.Get("rounds", false)
			must(0, err)
			if got {
				must(0, delivery.Reject(false))
				times--
			}
		}
	}
	reject(address, 60)
	tap, url := startTap(t, address)
	reject(url, 2)
	tap.await(t, func(run runs.Run) bool { return run.Result.Answers["reject, no requeue"] == 2 })
	requireAll(t, tap.stop(t), tells("was looping, after 62 attempts|one looped for a while"), tells("62 attempts"))
}

func TestLabAWatchOutlastsAChangeOfGroupProtocol(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopic(t.Context(), 2, 1, nil, "orders"))
	t.Cleanup(func() {
		eventually(t, func() error { return errorOf(admin.DeleteGroup(lasting(t), "moving")) })
		must(admin.DeleteTopic(lasting(t), "orders"))
	})
	join := func(options ...kgo.Opt) {
		t.Cleanup(must(kgo.NewClient(append(options, kgo.SeedBrokers(address), kgo.ConsumerGroup("moving"), kgo.ConsumeTopics("orders"))...)).Close)
	}
	hasMembers := func(n int) func(runs.Run) bool {
		return func(run runs.Run) bool { return run.Result.Gauges["members"] == n }
	}
	join(kgo.Balancers(kgo.RangeBalancer()))
	eventually(t, func() error {
		groups, err := admin.DescribeGroups(t.Context(), "moving")
		if err == nil && groups["moving"].State != "Stable" {
			return fmt.Errorf("the group is %s", groups["moving"].State)
		}
		return err
	})
	watch := startObserver(t, "watch", "kafka", "moving", "--kafka", "lab")
	watch.await(t, hasMembers(1))
	join(kgo.Balancers(kgo.RangeBalancer()), kgo.ServerSideBalancer())
	watch.await(t, hasMembers(2))
	if run := watch.stop(t); run.Ended != runs.Cancelled {
		t.Errorf("it ended as %s: %s", run.Ended, run.Error)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestLabAStreamsGroupCanBeWatched(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	client, admin := must(kgo.NewClient(kgo.SeedBrokers(address))), kafkaAdmin(t, address)
	t.Cleanup(client.Close)
	t.Cleanup(admin.Close)
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "clicks"))
	must(client.ProduceSync(t.Context(), &kgo.Record{Topic: "clicks"}).First())

	// A member of a streams group is one that sends these heartbeats to its coordinator.
	found := admin.FindGroupCoordinators(t.Context(), "counting")["counting"]
	coordinator := client.Broker(int(must(found.NodeID, found.Err)))
	heartbeat := func(epoch int32) (int32, error) {
		request := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		request.Group, request.MemberID, request.MemberEpoch = "counting", "member", epoch
		if epoch == 0 {
			request.RebalanceTimeoutMillis, request.ProcessID = 60_000, new("process")
			request.ActiveTasks, request.StandbyTasks, request.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
			request.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
				Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{"clicks"}}},
			}
		}
		response, err := request.RequestWith(lasting(t), coordinator)
		if err != nil {
			return epoch, err
		}
		return response.MemberEpoch, kerr.ErrorForCode(response.ErrorCode)
	}
	t.Cleanup(func() {
		must(heartbeat(-1))
		must(admin.DeleteGroup(lasting(t), "counting"))
		must(admin.DeleteTopic(lasting(t), "clicks"))
	})
	epoch := must(heartbeat(0))
	keepDoing(t, func() { epoch, _ = heartbeat(epoch) })

	if listed := mustExit(t, 0, "watch", "kafka", "--kafka", "lab"); !strings.Contains(listed, "a streams group") {
		t.Fatal(listed)
	}
	startObserver(t, "watch", "kafka", "counting", "--kafka", "lab", "--patience", "1s").await(t, warns("clicks p0 has stood at offset 0"))
}

func TestLabATopicThatNoMemberHoldsGetsNoAllClear(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopics(t.Context(), 1, 1, nil, "read", "forsaken"))
	t.Cleanup(func() {
		must(admin.DeleteGroup(lasting(t), "halved"))
		must(admin.DeleteTopics(lasting(t), "read", "forsaken"))
	})
	var start kadm.Offsets
	start.AddOffset("forsaken", 0, 0, -1)
	eventually(t, func() error { return admin.CommitAllOffsets(t.Context(), "halved", start) })
	member := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumerGroup("halved"), kgo.ConsumeTopics("read")))
	t.Cleanup(member.Close)
	must(member.ProduceSync(t.Context(), &kgo.Record{Topic: "forsaken"}).First())

	watch := startObserver(t, "watch", "kafka", "halved", "--kafka", "lab", "--patience", "1s")
	watch.await(t, isBlind("no member holds forsaken p0"))
	requireAll(t, watch.stop(t), allClear(false))
}
