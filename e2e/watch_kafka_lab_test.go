//go:build lab

package e2e

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file tests `ackscope watch` on a real Kafka.

// The watcher logs in as a user who may only describe, so the broker itself would refuse any change.
func TestLabWatchSpotsAStuckKafkaGroupAndChangesNothing(t *testing.T) {
	address, loginAddress := startKafkaWithUsers(t, []string{"watcher"})
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	describeAll := kadm.NewACLs().Topics("*").Groups("*").Operations(kadm.OpDescribe).
		Allow("User:watcher").ResourcePatternType(kadm.ACLPatternLiteral)
	must(admin.CreateACLs(t.Context(), describeAll))
	asWatcher := kafkaUserFlags(t, loginAddress, "watcher")

	// Four of the groups belong to long runs of ackscope. Each run has its name here as its prefix.
	groups := map[string]string{}
	for name, c := range map[string]struct{ setup, knobs string }{
		"stuck": {"kafka-group", "messages=20 fail-on=4 partitions=2 consumers=3 retry-delay=100ms"},
		"busy":  {"kafka-group", "messages=9000 fail-on=none work=50ms"},
		"held":  {"kafka-share", "messages=20 fail-on=4 on-fail=hang"},
		"sharing": {
			"kafka-share", "messages=9000 fail-on=none work=50ms producer-batch=whole acquire-mode=record_limit in-flight=5",
		},
	} {
		args := []string{"run", "poison", c.setup, "--kafka", address, "--prefix", name}
		experiment := startObserver(t, append(args, setFlags(c.knobs+" budget=1h")...)...)
		run := experiment.await(t, func(run runs.Run) bool { return run.Result.Handled > 3 })
		groups[name] = name + "-" + run.ID + "-main"
	}

	// The fifth has read and committed all of its topic.
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "quiet"))
	idle := must(kgo.NewClient(
		kgo.SeedBrokers(address), kgo.ConsumerGroup("idle"), kgo.ConsumeTopics("quiet"), kgo.ServerSideBalancer()))
	t.Cleanup(idle.Close)
	must(idle.ProduceSync(t.Context(), &kgo.Record{Topic: "quiet"}).First())
	records := idle.PollFetches(t.Context()).Records()
	must(0, idle.CommitRecords(t.Context(), records...))
	groups["idle"] = "idle"

	state := func() []any {
		return []any{
			slices.Sorted(slices.Values(heldByKafka(t, address))),
			must(admin.FetchOffsets(t.Context(), groups["stuck"])),
			must(admin.DescribeGroups(t.Context(), groups["stuck"])),
		}
	}
	before := state()

	watches := map[string]observer{}
	for _, name := range []string{"busy", "sharing", "idle", "stuck", "held"} {
		args := []string{"watch", "kafka", groups[name], "--patience", "3s"}
		watches[name] = startObserver(t, append(args, asWatcher...)...)
	}
	stuck := watches["stuck"].await(t, warns(`^Suspicion.* p0 has stood at offset 2 .* lag of 8`)).Result
	if len(stuck.Warnings) != 1 || stuck.Gauges["idle members"] != 1 {
		t.Errorf("of the stuck group it says %+v", stuck)
	}
	watches["held"].await(t, warns(`^Suspicion.* lag of 1\b`))
	for _, name := range []string{"busy", "sharing", "idle"} {
		if result := watches[name].stop(t).Result; len(result.Warnings) > 0 || result.Gauges["members"] != 1 {
			t.Errorf("of the %s group it says %+v", name, result)
		}
	}
	listed := mustExit(t, 0, append([]string{"watch", "kafka"}, asWatcher...)...)
	assertCount(t, listed, " group; lag", 5)

	if after := state(); !reflect.DeepEqual(before, after) {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
	// The runs are killed with their broker, so a later `ackscope clean` must not look for what they created.
	t.Cleanup(func() { _ = os.RemoveAll(sharedLedger()) })
}

// The first member speaks the classic group protocol. The second speaks the newer one, which converts the group.
func TestLabAWatchOutlastsAChangeOfGroupProtocol(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopic(t.Context(), 2, 1, nil, "orders"))
	t.Cleanup(func() {
		eventually(t, func() error {
			_, err := admin.DeleteGroup(cleanUpContext(t), "moving")
			return err
		})
		must(admin.DeleteTopic(cleanUpContext(t), "orders"))
	})
	join := func(options ...kgo.Opt) {
		options = append(options, kgo.SeedBrokers(address), kgo.ConsumerGroup("moving"), kgo.ConsumeTopics("orders"))
		member := must(kgo.NewClient(options...))
		t.Cleanup(member.Close)
	}
	hasMembers := func(n int) func(runs.Run) bool {
		return func(run runs.Run) bool { return run.Result.Gauges["members"] == n }
	}

	join(kgo.Balancers(kgo.RangeBalancer()))
	eventually(t, func() error {
		groups, err := admin.DescribeGroups(t.Context(), "moving")
		if err != nil {
			return err
		}
		if state := groups["moving"].State; state != "Stable" {
			return fmt.Errorf("the group is %s", state)
		}
		return nil
	})
	watch := startObserver(t, "watch", "kafka", "moving", "--kafka", "lab")
	watch.await(t, hasMembers(1))

	join(kgo.Balancers(kgo.RangeBalancer()), kgo.ServerSideBalancer())
	watch.await(t, hasMembers(2))
	assertEnded(t, watch.stop(t), runs.Cancelled)
}

func TestLabAStreamsGroupCanBeWatched(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	client := must(kgo.NewClient(kgo.SeedBrokers(address)))
	t.Cleanup(client.Close)
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "clicks"))
	must(client.ProduceSync(t.Context(), &kgo.Record{Topic: "clicks"}).First())

	// To be a member of a streams group, it is enough to send these heartbeats to its coordinator.
	const joining, leaving = 0, -1 // the epochs with a meaning of their own
	found := admin.FindGroupCoordinators(t.Context(), "counting")["counting"]
	must(0, found.Err)
	coordinator := client.Broker(int(found.NodeID))
	heartbeat := func(epoch int32) (nextEpoch int32, _ error) {
		request := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		request.Group = "counting"
		request.MemberID = "member"
		request.MemberEpoch = epoch
		if epoch == joining {
			request.RebalanceTimeoutMillis = 60_000
			request.ProcessID = new("process")
			request.ActiveTasks = []kmsg.TaskIDs{}
			request.StandbyTasks = []kmsg.TaskIDs{}
			request.WarmupTasks = []kmsg.TaskIDs{}
			request.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
				Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
					{SubtopologyID: "0", SourceTopics: []string{"clicks"}},
				},
			}
		}
		response, err := request.RequestWith(cleanUpContext(t), coordinator)
		if err != nil {
			return epoch, err
		}
		return response.MemberEpoch, kerr.ErrorForCode(response.ErrorCode)
	}
	t.Cleanup(func() {
		must(heartbeat(leaving))
		must(admin.DeleteGroup(cleanUpContext(t), "counting"))
		must(admin.DeleteTopic(cleanUpContext(t), "clicks"))
	})
	epoch := must(heartbeat(joining))
	keepDoing(t, func() { epoch, _ = heartbeat(epoch) })

	if listed := mustExit(t, 0, "watch", "kafka", "--kafka", "lab"); !strings.Contains(listed, "a streams group") {
		t.Fatal(listed)
	}
	watch := startObserver(t, "watch", "kafka", "counting", "--kafka", "lab", "--patience", "1s")
	watch.await(t, warns("clicks p0 has stood at offset 0"))
}

// The group has offsets for the topic "forsaken", and its one member subscribes only to "read".
func TestLabATopicThatNoMemberHoldsGetsNoAllClear(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopics(t.Context(), 1, 1, nil, "read", "forsaken"))
	t.Cleanup(func() {
		must(admin.DeleteGroup(cleanUpContext(t), "halved"))
		must(admin.DeleteTopics(cleanUpContext(t), "read", "forsaken"))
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

// The member never commits, and then leaves. The group then names no partition at all.
func TestLabAWatchShowsTheStuckRecordOfAGroupThatNeverCommitted(t *testing.T) {
	address := labNodes(t)[lab.Kafka].Address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "unpaid"))
	t.Cleanup(func() {
		must(admin.DeleteGroup(cleanUpContext(t), "never"))
		must(admin.DeleteTopic(cleanUpContext(t), "unpaid"))
	})
	member := must(kgo.NewClient(
		kgo.SeedBrokers(address), kgo.ConsumerGroup("never"), kgo.ConsumeTopics("unpaid"), kgo.DisableAutoCommit()))
	t.Cleanup(member.Close)
	for _, payload := range orders()[1:] {
		must(member.ProduceSync(t.Context(), &kgo.Record{Topic: "unpaid", Key: []byte("k\x1b"), Value: payload}).First())
	}
	member.PollFetches(t.Context())

	args := []string{"watch", "kafka", "never", "--kafka", "lab", "--patience", "1s"}
	plain, withBodies := startObserver(t, args...), startObserver(t, append(args, "--bodies")...)
	withBodies.await(t, warns(`offsets 0 to 5\..* the key "k\\x1b" and the value ".*a lot`))
	plain.await(t, warns(`^Suspicion.* lag of 6\b`))
	member.LeaveGroup()
	plain.await(t, warns(`no member, and a lag of 6`))

	run := plain.stop(t)
	if !warns(`^Suspicion`)(run) {
		t.Errorf("it has dropped its suspicion: %+v", run.Result.Warnings)
	}
	assertKeepsNothingPrivate(t, run)
}
