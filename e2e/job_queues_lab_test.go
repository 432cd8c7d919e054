//go:build lab

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/gomodule/redigo/redis"

	"ackscope/runs"
)

// This file tests what only real BullMQ and ElasticMQ can show. The apps that are watched are runs of ackscope.

func TestLabElasticMQGoesByItsOwnName(t *testing.T) {
	defer requireNoLeftovers(t)
	for _, address := range []string{"lab", labNodes(t)["sqs"].Address} {
		output := mustExit(t, 0, "run", "order", sqsFIFO, "--sqs", address, "--runs-dir", t.TempDir())
		assertContains(t, output, "ElasticMQ")
		assertLacks(t, output, "SQS")
		assertContains(t, mustExit(t, 0, "doctor", "sqs", "--sqs", address), "no evidence about AWS")
	}
	requireUnsupported(t, sqsStandard, "ttl=1m", "ElasticMQ takes a MessageRetentionPeriod and ignores it")
}

// Each of these is listed in docs/stand-ins.md.
func TestLabElasticMQDepartsWhereTheDocsSay(t *testing.T) {
	defer requireNoLeftovers(t)
	const lateDelete = "consumers=1 messages=1 work=1500ms slow-times=1"
	for _, test := range []struct {
		row
		onStandIn check
	}{
		{row{"order", sqsStandard, "", []check{isLastHandled(3)}}, keepsOrder},
		{row{"long-job-sent-twice", sqsFIFO, lateDelete, []check{handles(1)}}, handles(2)},
	} {
		test.test(t, onTheLab)
		test.want = []check{test.onStandIn}
		test.test(t, embedded)
	}
}

func isLastHandled(want int) check {
	return func(run runs.Run) string {
		got := run.Result.Order
		return unless(got[len(got)-1] == want, "it handled %v, want #%d last", got, want)
	}
}

func TestLabAMissingToolSaysHowToGetIt(t *testing.T) {
	onlyNode := t.TempDir()
	for _, tool := range []string{"node", "npm", "sh"} {
		must(0, os.Symlink(must(exec.LookPath(tool)), filepath.Join(onlyNode, tool)))
	}
	for _, test := range []struct{ broker, path, want string }{
		{"bullmq", t.TempDir(), "node is not on PATH: install them (see nodejs.org"},
		{"bullmq", onlyNode, "put valkey-server or redis-server on PATH (Debian: apt install redis-server"},
		{"sqs", t.TempDir(), "ElasticMQ needs Java 17 or later"},
	} {
		cmd := ackscope("lab", "up", test.broker)
		cmd.Env = append(
			cmd.Env,
			"PATH="+test.path,
			"JAVA_HOME=",
			"XDG_STATE_HOME="+t.TempDir(),
			"XDG_CACHE_HOME="+t.TempDir(),
		)
		_, stderr, code := finish(t, cmd)
		assertExit(t, code, 3, stderr)
		assertContains(t, stderr, test.want)
	}
}

// valkeyUser adds a user to the lab's server until the test ends, and gives the address with its login.
func valkeyUser(t *testing.T, name string, rights ...string) string {
	address := labNodes(t)["bullmq"].Address
	conn := must(redis.DialURL(address))
	must(conn.Do("ACL", redis.Args{"SETUSER", name, "on", ">hunter2"}.AddFlat(rights)...))
	t.Cleanup(func() {
		must(conn.Do("ACL", "DELUSER", name))
		_ = conn.Close()
	})
	return strings.Replace(address, "://", "://"+name+":hunter2@", 1)
}

func TestLabBullMQNeedsOnlyTheRightsThatDoctorLists(t *testing.T) {
	defer requireNoLeftovers(t)
	enough := valkeyUser(t, "runner", "~bull:team-*", "+@all", "-@dangerous", "+info")
	log := filepath.Join(t.TempDir(), "debug.log")
	for want, flags := range map[string][]string{
		"works":                 {"--redis", enough, "--prefix", "team"},
		"what a run needs":      {"--redis", enough, "--prefix", "other"},
		"the login was refused": {"--redis", strings.Replace(enough, "hunter2", "hunter22", 1)},
	} {
		cmd := ackscope(append([]string{"doctor", "bullmq"}, flags...)...)
		cmd.Env = append(cmd.Env, "ACKSCOPE_DEBUG="+log, "XDG_STATE_HOME="+t.TempDir())
		stdout, stderr, _ := finish(t, cmd)
		assertContains(t, strings.Join(strings.Fields(stdout), " "), want)
		assertLacks(t, stdout+stderr+string(must(os.ReadFile(log))), "hunter2")
	}
}

// startApp starts a long run, and returns the name of its queue once that has had a delivery.
func startApp(t *testing.T, experiment, setup, settings string) (queue string) {
	app := startObserver(
		t,
		slices.Concat([]string{"run", experiment, setup}, setFlags(settings+" budget=10m"), onTheLab)...)
	t.Cleanup(func() { app.stop(t) })
	run := app.await(t, func(run runs.Run) bool { return slices.ContainsFunc(run.Events, ofKind(runs.KindDeliver)) })
	return "ackscope-" + run.ID
}

func TestLabWatchReadsTheEventsOfBullMQ(t *testing.T) {
	t.Cleanup(func() { requireNoLeftovers(t) })
	// The watches may only read.
	reader := valkeyUser(t, "reader", "~bull:*", "+@read", "+@connection", "-@dangerous")
	watch := func(experiment, settings string) observer {
		queue := startApp(t, experiment, bullMQ, settings)
		return startObserver(t, "watch", "bullmq", queue, "--redis", reader, "--patience", "2s")
	}
	looping := watch("order", "fail-times=always limit=none fail-after=10ms")
	hung := watch("order", "on-fail=hang")
	stalling := watch("job-kills-its-workers", "max-stalled=1000")
	healthy := watch("order", "fail-on=none messages=10000 work=50ms")

	looping.await(t, warns("^The message with id m0000003 is looping"))
	hung.await(t, warns("^Suspicion of a stuck worker.* 1 active and 7 waiting"))
	stalling.await(t, warns("^Jobs are stalling"))
	healthy.await(t, couldTell)
	requireAll(t, healthy.stop(t), allClear(true))
	for cause, watched := range map[string]observer{"no-limit": looping, "no-progress": hung, "jobs-stall": stalling} {
		run := watched.stop(t)
		requireAll(t, run, allClear(false))
		if !slices.ContainsFunc(run.Result.Causes, func(found runs.Cause) bool { return found.Name == cause }) {
			t.Errorf("the causes are %+v, want %s", run.Result.Causes, cause)
		}
	}
	assertMatches(
		t,
		mustExit(t, 0, "watch", "bullmq", "--redis", reader),
		`has 4 to watch, worst first\n.* 1?\d\d sent back`,
	)
	assertContains(t, mustExit(t, 2, "watch", "bullmq", "absent", "--redis", reader), "lists them")
}

// recordActions starts a proxy in front of ElasticMQ. It returns the proxy's URL,
// and a function that lists the actions of the requests so far, each once.
func recordActions(t *testing.T) (proxyURL string, actions func() []string) {
	return recordRequests(t, labNodes(t)["sqs"].Address, func(r *http.Request) string {
		return strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
	})
}

func TestLabWatchReadsOnlyTheAttributesOfSQS(t *testing.T) {
	t.Cleanup(func() { requireNoLeftovers(t) })
	endpoint, actionsSent := recordActions(t)
	watch := func(queue string) observer {
		return startObserver(t, "watch", "sqs", queue, "--sqs", endpoint, "--patience", "2s")
	}
	blocked := watch(startApp(t, "poison-blocks-its-group", sqsFIFO, "") + ".fifo")
	busy := watch(startApp(t, "order", sqsStandard, "fail-on=none messages=2000 work=100ms"))

	client := sqsClient(labNodes(t)["sqs"].Address)
	deadLetters := createQueue(t, client, "orders-dlq", nil)
	const policy = `{"deadLetterTargetArn": "arn:aws:sqs:elasticmq:000000000000:orders-dlq", "maxReceiveCount": 2}`
	createQueue(t, client, "orders", map[string]string{"RedrivePolicy": policy})
	quiet := watch("orders")
	quiet.await(t, couldTell)
	run := quiet.stop(t)
	requireAll(t, run, allClear(true))
	assertContains(t, run.Result.Terms, "maxReceiveCount 2, then to orders-dlq")

	givingUp := watch("orders")
	givingUp.await(t, hasGauges)
	must(client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: deadLetters, MessageBody: new("poison")}))
	givingUp.await(t, warns("^Messages are being given up: 1 reached orders-dlq"))

	blocked.await(t, warns("^Suspicion of a poison message.* holds up its whole group"))
	busy.await(t, isBlind("counts cannot show"))
	requireAll(t, busy.stop(t), allClear(false), hasNoWarning)

	assertMatches(t, mustExit(t, 0, "watch", "sqs", "--sqs", endpoint), `ElasticMQ \(remote\) has 4 to watch`)
	if sent := actionsSent(); !slices.Equal(sent, []string{"GetQueueAttributes", "GetQueueUrl", "ListQueues"}) {
		t.Errorf("it sent %v", sent)
	}
}

// createQueue makes a queue that lasts until the test ends, and returns its URL.
func createQueue(t *testing.T, client *sqs.Client, name string, attributes map[string]string) *string {
	created := must(client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes}))
	t.Cleanup(func() { must(client.DeleteQueue(cleanUpContext(t), &sqs.DeleteQueueInput{QueueUrl: created.QueueUrl})) })
	return created.QueueUrl
}

// With BullMQ's own defaults, a job whose worker has died waits for a minute.
func TestLongBullMQTakesAMinuteToNoticeADeadWorker(t *testing.T) {
	const defaults = "ack-timeout=default stalled-interval=default budget=2m consumers=1"
	slow := row{"crash", bullMQ, defaults, []check{handlesAll(10), attemptsSpan(29_000, 62_000)}}
	for name, brokerFlags := range map[string][]string{"lab": onTheLab, "embedded": embedded} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slow.test(t, brokerFlags)
		})
	}
}
