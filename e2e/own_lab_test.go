//go:build lab

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// pika runs on Debian's Python, which has the package python3-pika.
func pika(args ...string) []string {
	return append([]string{"/usr/bin/python3", must(filepath.Abs("testdata/consumers/worker.py"))}, args...)
}

func TestLabTapAndCheckWithPika(t *testing.T) {
	testAClient(t, func(onFail string) []string { return pika(onFail) })
	for _, c := range []checkCase{
		{pika("discard"), "", 0, "dead-lettered after 1 attempt"},
		{pika("crash"), "limit=2", 0, "dead-lettered after 3 attempts, and all 10.* lost its channel"},
		{pika("crash", "10"), "limit=2", 1, "good messages were lost with the poison: #6-10 ended dead-lettered, as they were prefetched"},
		{pika("reject"), "dead-letter=false", 1, "silently dropped after 6"},
		{pika("nack"), "limit=none", 1, "the poison loops.* nack"},
		{pika("hang"), "budget=8s", 1, "the poison blocks.* 5 good messages waited"},
		{pika("reject-slowly"), "limit=40 budget=8s", 3, "still at work when the budget of 8s ran out"},
		{pika("copy"), "", 1, "the poison loops.* publishes copies"},
		{pika("copy-the-body"), "", 1, "the poison loops.* publishes copies"},
		{pika("copy-and-discard"), "", 1, "the poison loops.* publishes copies"},
		{pika("copy-the-body-and-discard"), "", 1, "the poison loops.* publishes copies"},
		{pika("discard-and-copy-later"), "limit=1 budget=10s", 1, "the poison loops.* publishes copies"},
		{pika("discard-and-back-off"), "", 3, "published it again after that"},
		{pika("copy-anew"), "budget=8s", 3, "that the check did not publish"},
		{pika("copy-twice"), "", 0, "dead-lettered after 3 attempts, and all 10"},
		{pika("redeclare"), "", 3, `never attached, and its command ended .*exit status 1`},
		{pika("hang"), "limit=1 ack-timeout=1s", 1, byVersion(t, "only because .* counts a timeout", timeoutsLoop)},
		{pika("answer-twice", "10"), "limit=0", 1, "good messages were lost with the poison: #6-10 ended dead-lettered"},
		{pika("auto-ack"), "", 1, "silently dropped: with auto-ack"},
		{pika("swallow"), "", 3, "never failed"},
	} {
		c.try(t, "rabbitmq-quorum", onTheLab...)
	}
}

const timeoutsLoop = "the poison loops: it came [3-9] times, and the handler did not answer before the consumer timeout"

// byVersion chooses an expectation by whether the lab's RabbitMQ is older than 4.3.
func byVersion[T any](t testing.TB, before43, from43 T) T {
	if labNodes(t)[lab.RabbitMQ].Version < "4.3" {
		return before43
	}
	return from43
}

// The lab has no 4.3 unless one is on PATH, so what check says there is also tried on the stand-in.
func TestLabCheckUnderTheRulesOf43(t *testing.T) {
	address := startStandIn(t)
	checkCase{pika("hang"), "limit=1 ack-timeout=1s", 1, timeoutsLoop}.try(t, "rabbitmq-quorum", "--rabbitmq", address)
	checkCase{pika("nack"), "", 1, "the poison loops.* nack"}.try(t, "rabbitmq-quorum", "--rabbitmq", address)
}

func TestLongTapAndCheckWithAmqplib(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command("npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "amqplib@0.10").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	testAClient(t, func(onFail string) []string {
		return []string{"env", "NODE_PATH=" + filepath.Join(dir, "node_modules"), "node", must(filepath.Abs("testdata/consumers/worker.js")), onFail}
	})
}

// declare makes a quorum queue for one test, with these bodies in it.
func declare(t testing.TB, address, name string, limit int, bodies ...string) *amqp.Channel {
	channel := amqpChannel(t, address)
	must(channel.QueueDeclare(name, true, false, false, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum, "x-delivery-limit": limit}))
	t.Cleanup(func() { must(channel.QueueDelete(name, false, false, false)) })
	for _, body := range bodies {
		must(0, channel.Publish("", name, false, false, amqp.Publishing{Body: []byte(body)}))
	}
	return channel
}

func startTap(t testing.TB, address string) (tap observer, url string) {
	tap = startObserver(t, "tap", "--rabbitmq", address, "--listen", "127.0.0.1:0")
	return tap, string(tap.await(t, func(runs.Run) bool { return true }).Knobs["listen"])
}

func testAClient(t *testing.T, consumer func(onFail string) []string) {
	t.Cleanup(func() { requireNoLeftovers(t) })
	address := labNodes(t)[lab.RabbitMQ].Address
	for _, verb := range []string{"nack", "reject"} {
		t.Run("tap "+verb, func(t *testing.T) {
			// Where the broker counts the verb, it says itself how many there must be. From 4.3 a nack has no end.
			counted := verb == "reject" || byVersion(t, true, false)
			declare(t, address, "orders", 69, slices.Insert(slices.Repeat([]string{"fine"}, 2000), 1000, "poison")...)
			tap, url := startTap(t, address)
			// At a prefetch of 1, a message that loops on 4.3 would hold up the rest.
			startConsumer(t, append(consumer(verb), "10"), "ACKSCOPE_URL="+url, "ACKSCOPE_QUEUE=orders")
			want := runs.Counters{"ack": 2000, verb: 70}
			tap.await(t, func(run runs.Run) bool {
				return run.Result.Answers["ack"] == want["ack"] && run.Result.Answers[verb] >= 70
			})
			run := tap.stop(t)
			if !counted {
				want[verb] = run.Result.Answers[verb]
			}
			if r := run.Result; !reflect.DeepEqual(r.Answers, want) || r.Handled != 2000 || r.Gauges[runs.GaugeMessages] != 2001 || counted && r.Failing.Attempts != 70 ||
				!warns("is looping")(run) || warns(`from RabbitMQ 4\.3`)(run) != (verb == "nack") {
				t.Errorf("it saw %+v, and %+v", r, r.Failing)
			}
			if text := fmt.Sprint(run); regexp.MustCompile("guest|poison|fine").MatchString(text) {
				t.Error("it kept a login or a body")
			}
		})
	}
	checkCase{consumer("nack"), "", 1, byVersion(t, `dead-lettered after 6 attempts only because .* From 4\.3`, "the poison loops.* nack")}.try(t, "rabbitmq-quorum", onTheLab...)
	checkCase{consumer("reject"), "", 0, "dead-lettered after 6 attempts, and all 10"}.try(t, "rabbitmq-quorum", onTheLab...)
}

func TestLabWatchSpotsALoopingQueueAndNoOther(t *testing.T) {
	node := labNodes(t)[lab.RabbitMQ]
	declare(t, node.Address, "looping", -1, "poison")
	declare(t, node.Address, "idle", 7)
	busy := declare(t, node.Address, "busy", -1)
	keepDoing(t, func() { _ = busy.Publish("", "busy", false, false, amqp.Publishing{Body: []byte("fine")}) })
	// This link passes on nothing but what the watcher sends, so every request of its can be seen.
	var mu sync.Mutex
	methods := map[string]bool{}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(node.Management)))
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		methods[r.Method] = true
		mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	defer api.Close()
	watches := map[string]observer{}
	for _, queue := range []string{"looping", "busy", "idle"} {
		startConsumer(t, pika("nack"), "ACKSCOPE_URL="+node.Address, "ACKSCOPE_QUEUE="+queue)
		watches[queue] = startObserver(t, "watch", "rabbitmq", queue, "--rabbitmq-management", api.URL)
	}
	watches["looping"].await(t, warns("^Suspicion of a poison loop"))
	watches["busy"].await(t, func(run runs.Run) bool { return run.Result.Gauges["acks/s"] > 0 })
	for queue, o := range watches {
		if result := o.stop(t).Result; queue != "looping" && len(result.Warnings) > 0 || queue == "idle" && !strings.Contains(result.Terms, "limit of 7") {
			t.Errorf("of %s it says %+v", queue, result)
		}
	}
	if listed := mustExit(t, 0, "watch", "rabbitmq", "--rabbitmq", "lab"); !regexp.MustCompile(`worst first\n +looping`).MatchString(listed) {
		t.Error(listed)
	}
	mu.Lock()
	defer mu.Unlock()
	if !reflect.DeepEqual(methods, map[string]bool{http.MethodGet: true}) {
		t.Errorf("it sent %v", methods)
	}
}

// The watcher comes in as a user who may only describe, so the broker itself would refuse any change.
func TestLabWatchSpotsAStuckKafkaGroupAndChangesNothing(t *testing.T) {
	login := freeAddress(t)
	address := startKafka(t, 1, []listener{{"LOGIN", "SASL_PLAINTEXT", login, ""}}, slices.Concat(oneNode, brisk, []string{
		"sasl.enabled.mechanisms=PLAIN", `listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_watcher="x";`,
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS",
	})...)[0].address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateACLs(t.Context(), kadm.NewACLs().Topics("*").Groups("*").Operations(kadm.OpDescribe).Allow("User:watcher").ResourcePatternType(kadm.ACLPatternLiteral)))
	asWatcher := []string{"--kafka-config", writeFile(t, "watcher.properties", "bootstrap.servers="+login, "security.protocol=SASL_PLAINTEXT",
		"sasl.mechanism=PLAIN", "sasl.username=watcher", "sasl.password=x")}

	// Each group is that of another ackscope, which has a prefix for a name.
	groups := map[string]string{}
	for prefix, settings := range map[string]string{
		"stuck": "kafka-group messages=20 fail-on=4 partitions=2 consumers=3 retry-delay=100ms", "busy": "kafka-group messages=9000 fail-on=none work=50ms",
		"held": "kafka-share messages=20 fail-on=4 on-fail=hang", "sharing": "kafka-share messages=9000 fail-on=none work=50ms producer-batch=whole acquire-mode=record_limit in-flight=5",
	} {
		setup, knobs, _ := strings.Cut(settings, " ")
		run := startObserver(t, slices.Concat([]string{"run", "poison", setup, "--kafka", address, "--prefix", prefix}, setFlags(knobs+" budget=1h"))...)
		groups[prefix] = prefix + "-" + run.await(t, func(run runs.Run) bool { return run.Result.Handled > 3 }).ID + "-main"
	}
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "quiet"))
	idle := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumerGroup("idle"), kgo.ConsumeTopics("quiet"), kgo.ServerSideBalancer()))
	t.Cleanup(idle.Close)
	must(idle.ProduceSync(t.Context(), &kgo.Record{Topic: "quiet"}).First())
	must(0, idle.CommitRecords(t.Context(), idle.PollFetches(t.Context()).Records()...))
	groups["idle"] = "idle"
	state := func() []any {
		return []any{slices.Sorted(slices.Values(heldByKafka(t, address))), must(admin.FetchOffsets(t.Context(), groups["stuck"])), must(admin.DescribeGroups(t.Context(), groups["stuck"]))}
	}
	before := state()

	watches := map[string]observer{}
	for _, name := range []string{"busy", "sharing", "idle", "stuck", "held"} {
		watches[name] = startObserver(t, append([]string{"watch", "kafka", groups[name], "--patience", "3s"}, asWatcher...)...)
	}
	if stuck := watches["stuck"].await(t, warns(`^Suspicion.* p0 has stood at offset 2 .* lag of 8`)).Result; len(stuck.Warnings) != 1 || stuck.Gauges["idle members"] != 1 {
		t.Errorf("of the stuck group it says %+v", stuck)
	}
	watches["held"].await(t, warns(`^Suspicion.* lag of 1\b`))
	for _, name := range []string{"busy", "sharing", "idle"} {
		if result := watches[name].stop(t).Result; len(result.Warnings) > 0 || result.Gauges["members"] != 1 {
			t.Errorf("of the %s group it says %+v", name, result)
		}
	}
	if listed := mustExit(t, 0, append([]string{"watch", "kafka"}, asWatcher...)...); strings.Count(listed, " group; lag") != 5 {
		t.Error(listed)
	}
	if after := state(); !reflect.DeepEqual(before, after) {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Join(scratch, "state", "ackscope", "ledger")) })
}

// drain acknowledges each of a queue's messages alone, as fast as it can.
func drain(b *testing.B, address, queue string, messages int) time.Duration {
	channel, start := amqpChannel(b, address), time.Now()
	must(0, channel.Qos(100, 0, false))
	deliveries := must(channel.Consume(queue, "drain", false, false, false, false, nil))
	for range messages {
		must(0, (<-deliveries).Ack(false))
	}
	must(0, channel.Cancel("drain", false))
	return time.Since(start)
}

func fill(channel *amqp.Channel, queue string, messages int) {
	var last *amqp.DeferredConfirmation
	must(0, channel.Confirm(false))
	for i := range messages {
		if last = must(channel.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{Body: fmt.Appendf(nil, "%0200d", i)})); i%5000 == 0 {
			last.Wait()
		}
	}
	last.Wait()
}

func BenchmarkLabTapThroughput(b *testing.B) {
	const messages = 100_000
	address := labNodes(b)[lab.RabbitMQ].Address
	channel := declare(b, address, "through", -1)
	_, url := startTap(b, address)
	fill(channel, "through", messages)
	drain(b, address, "through", messages) // so that neither side meets a cold broker
	ways, took := []string{address, url}, map[string]time.Duration{}
	for b.Loop() {
		for _, way := range ways {
			fill(channel, "through", messages)
			took[way] += drain(b, way, "through", messages)
		}
		slices.Reverse(ways) // so that the broker's periodic work falls on both
	}
	b.ReportMetric(float64(b.N*messages)/took[address].Seconds(), "direct/s")
	b.ReportMetric(float64(took[address])/float64(took[url]), "ratio")
}

func BenchmarkLabTapAMillionMessages(b *testing.B) {
	const rounds, messages = 10, 100_000
	address := labNodes(b)[lab.RabbitMQ].Address
	channel := declare(b, address, "million", -1)
	for b.Loop() {
		tap, url := startTap(b, address)
		for range rounds {
			fill(channel, "million", messages)
			drain(b, url, "million", messages)
		}
		if result := tap.stop(b).Result; result.Handled != rounds*messages || result.Gauges[runs.GaugeMessages] != rounds*messages {
			b.Fatalf("it counted %+v", result)
		}
		b.ReportMetric(float64(tap.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
	}
}
