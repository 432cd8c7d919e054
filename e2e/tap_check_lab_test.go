//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file tests `ackscope tap` and `ackscope check` with real RabbitMQ clients, which are in testdata/consumers.

// timeoutsLoop is what check says of a hanging handler from RabbitMQ 4.3, where a timeout does not count.
const timeoutsLoop = "the poison loops: it came [3-9] times, and the handler did not answer before the consumer timeout"

func TestLabTapAndCheckWithPika(t *testing.T) {
	testAClient(t, func(onFail string) []string { return pika(onFail) })
	const lostWithThePoison = "good messages were lost with the poison: #6-10 ended dead-lettered"
	for _, c := range []checkCase{
		{pika("discard"), "", 0, "dead-lettered after 1 attempt"},
		{pika("crash"), "limit=2", 0, "dead-lettered after 3 attempts, and all 10.* lost its channel"},
		{pika("crash", "10"), "limit=2", 1, lostWithThePoison + ", as they were prefetched"},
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
		{pika("answer-twice", "10"), "limit=0", 1, lostWithThePoison},
		{pika("auto-ack"), "", 1, "silently dropped: with auto-ack"},
		{pika("swallow"), "", 3, "never failed"},
	} {
		c.try(t, "rabbitmq-quorum", onTheLab...)
	}
	// A classic queue has no limit, so only a consumer that discards the poison gets rid of it.
	checkCase{pika("discard"), "", 0, "dead-lettered after 1 attempt"}.try(t, "rabbitmq-classic", onTheLab...)
	checkCase{pika("reject"), "", 1, "the poison loops.* reject"}.try(t, "rabbitmq-classic", onTheLab...)
}

// The lab has no 4.3 unless one is on PATH, so what check says there is also tried on the stand-in.
func TestLabCheckUnderTheRulesOf43(t *testing.T) {
	address := startStandIn(t)
	checkCase{pika("hang"), "limit=1 ack-timeout=1s", 1, timeoutsLoop}.try(t, "rabbitmq-quorum", "--rabbitmq", address)
	checkCase{pika("nack"), "", 1, "the poison loops.* nack"}.try(t, "rabbitmq-quorum", "--rabbitmq", address)
}

func TestLongTapAndCheckWithAmqplib(t *testing.T) {
	dir := t.TempDir()
	install := exec.Command("npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "amqplib@0.10")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	script := must(filepath.Abs("testdata/consumers/worker.js"))
	testAClient(t, func(onFail string) []string {
		return []string{"env", "NODE_PATH=" + filepath.Join(dir, "node_modules"), "node", script, onFail}
	})
}

// startTap starts a tap in front of a broker, and returns it with the URL that a consumer should use.
func startTap(t testing.TB, address string) (tap observer, url string) {
	return startTapWith(t, nil, "--rabbitmq", address)
}

// testAClient tests tap and check with one client library. consumer returns
// the command line of a consumer that answers a failure with nack or reject.
func testAClient(t *testing.T, consumer func(onFail string) []string) {
	t.Cleanup(func() { requireNoLeftovers(t) })
	for _, verb := range []string{"nack", "reject"} {
		t.Run("tap "+verb, func(t *testing.T) { testTapCounts(t, consumer(verb), verb) })
	}
	ofNack := byVersion(t, `dead-lettered after 6 attempts only because .* From 4\.3`, "the poison loops.* nack")
	for _, c := range []checkCase{
		{consumer("nack"), "", 1, ofNack},
		{consumer("reject"), "", 0, "dead-lettered after 6 attempts, and all 10"},
	} {
		c.try(t, "rabbitmq-quorum", onTheLab...)
	}
}

// testTapCounts passes 2000 good messages and a poison one through a tap, which must count every answer.
func testTapCounts(t *testing.T, consumer []string, verb string) {
	const good, limit = 2000, 69
	const attempts = limit + 1
	address := labNodes(t)[lab.RabbitMQ].Address
	bodies := slices.Repeat([]string{"fine"}, good)
	bodies = slices.Insert(bodies, good/2, "poison")
	declare(t, address, "orders", limit, bodies...)

	tap, url := startTap(t, address)
	// The prefetch is 10. At 1, a message that loops on 4.3 would hold up the rest.
	startConsumer(t, append(consumer, "10"), "ACKSCOPE_URL="+url, "ACKSCOPE_QUEUE=orders")
	tap.await(t, func(run runs.Run) bool {
		return run.Result.Answers["ack"] == good && run.Result.Answers[verb] >= attempts
	})
	run := tap.stop(t)
	r := run.Result

	// Where the broker counts the verb toward the limit, the number of attempts is known. From 4.3 a nack has no end.
	brokerCounts := verb == "reject" || byVersion(t, true, false)
	want := runs.Counters{"ack": good, verb: attempts}
	if !brokerCounts {
		want[verb] = r.Answers[verb]
	}
	if !reflect.DeepEqual(r.Answers, want) {
		t.Errorf("it saw the answers %v, want %v", r.Answers, want)
	}
	if brokerCounts && r.Failing.Attempts != attempts {
		t.Errorf("it saw %+v, want %d attempts", r.Failing, attempts)
	}
	requireAll(t, run, handlesCount(good), gauge(runs.GaugeMessages, good+1))
	if !warns("is looping")(run) {
		t.Errorf("it does not warn of the loop: %+v", r.Warnings)
	}
	if warns(`from RabbitMQ 4\.3`)(run) != (verb == "nack") {
		t.Errorf("it must warn of 4.3 for a nack, and only then: %+v", r.Warnings)
	}

	// JSON has every field, where fmt prints only the address of one that is a pointer.
	kept := fmt.Sprint(run) + string(must(json.Marshal(run)))
	if found := regexp.MustCompile("guest|poison|fine").FindString(kept); found != "" {
		t.Errorf("it kept a login or a body: %q", found)
	}
}

// The message has been round a retry cycle 60 times before the tap starts, and only its x-death header says so.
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

func TestLabATapReportsTheRisksOfARabbitMQConsumer(t *testing.T) {
	address := labNodes(t)[lab.RabbitMQ].Address
	for _, c := range []struct{ onFail, warning, cause string }{
		{"auto-ack", "sends no acks", "auto-ack"},
		{"discard", "refused a message without requeue.* cannot tell", "discarded"},
		{"crash", `crash loop.*routing key risk-crash \(hash`, "crash-loop"},
	} {
		t.Run(c.onFail, func(t *testing.T) {
			t.Parallel()
			queue := "risk-" + c.onFail
			declareQueue(t, address, queue, nil, "poison", "fine")
			tap, url := startTap(t, address)
			threeTimes := []string{"sh", "-c", `"$@"; "$@"; "$@"`, "sh"}
			startConsumer(t, append(threeTimes, pika(c.onFail)...), "ACKSCOPE_URL="+url, "ACKSCOPE_QUEUE="+queue)
			tap.await(t, warns(c.warning))
			assertFirstCause(t, tap.stop(t), c.cause)
		})
	}
}
