//go:build lab

package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file tests `ackscope check rabbitmq` and `ackscope check kafka` with the test binary's own apps.

func TestLabCheckFindsWhatARabbitMQAppDoes(t *testing.T) {
	t.Parallel()
	tryApps(t, "rabbitmq", []appCase{
		{"default-vhost", "", deadLettered, 1, "", "read back from orders.dlq"},
		{"topic", "", deadLettered, 1, "", "read back from orders.dlq"},
		{"delay-queue", "", deadLettered, 3, "", "after 3 attempts"},
		{"multiple-ack", "", lost, 1, "acked-on-failure", "was acknowledged"},
		{"unbound-exchange", "", lost, 1, "discarded", "no copy is kept"},
		{"reads-dead-letters", "", lost, 1, "acked-on-failure", "by the app's consumer of orders.dlq"},
		{"slow-cycle", "--set budget=4s", runs.FindingUnknown, 1, "", "a retry is still due from later"},
		{"expiring-copy", "--set budget=4s", runs.FindingUnknown, 1, "", "a retry is still due from later"},
		{"opaque-delay", "--set budget=7s --accept lost", runs.FindingUnknown, 1, "", "may be changed copies"},
		{"copy-without-ack", "--set budget=7s", runs.FindingUnknown, 2, "", "never answered an earlier one"},
		{"gives-up-on-the-rest", "--accept lost", lost, 1, "", "took good messages with it, #2-6"},
		{"short-ttl", "", lost, 1, "discarded", "no copy is kept"},
		{"one-at-a-start", "", deadLettered, 1, "", "read back from orders.dlq"},
		{"expects-queue", "", runs.FindingUnknown, -1, "", "It connected, but never consumed.*expects its queue"},
		{"auto-delete", "--kill-after 500ms", lost, -1, "not-durable", "did not come again"},
	}...)
}

func TestLabCheckFailsADeadLetterThatIsNotSafe(t *testing.T) {
	t.Parallel()
	for _, c := range []appCase{
		{"crash-with-prefetch", "", deadLettered, 2, "returned-with-consumer", "took good messages with it, #2-6"},
		byVersion(t,
			appCase{"nack-to-limit", "", deadLettered, 2, "nack-not-counted", `From 4\.3 it does not`},
			appCase{"nack-to-limit", "", runs.FindingLoops, 0, "nack-not-counted", "answers it with nack"}),
	} {
		t.Run(c.habit, func(t *testing.T) {
			t.Parallel()
			c.requireFailure(t, c.run(t, "rabbitmq"))
		})
	}
}

// requireFailure is for a finding that passes only if no harm comes with it.
func (c appCase) requireFailure(t *testing.T, checked appCheck) {
	t.Helper()
	if checked.code != 1 || checked.Result.Check.Finding != c.finding || checked.Result.Causes[0].Name != c.cause {
		t.Fatalf("%s\n%+v", checked, checked.Result.Causes)
	}
	assertMatches(t, checked.Result.Check.Reason, c.says)
	checked.assertAgreesWithLog(t, c.attempts)
}

func TestLabCheckFindsWhatAKafkaAppDoes(t *testing.T) {
	t.Parallel()
	tryApps(t, "kafka", []appCase{
		{"new-protocol", "", deadLettered, 1, "", "read back from orders.dlt"},
	}...)
}

func TestLongCheckFindsWhatMoreKafkaAppsDo(t *testing.T) {
	t.Parallel()
	tryApps(t, "kafka", []appCase{
		{"retry-topic", "", deadLettered, 2, "", "read back from orders.dlt"},
		{"retry-topic-then-drop", "", lost, 2, "acked-on-failure", "by the app's consumer of orders-retry"},
		{"aborted-dead-letter", "", lost, 1, "committed-past", "no copy is kept"},
		{"seek", "", runs.FindingBlocks, 0, "retry-in-place", "blocks its partition"},
		{"share-release", "", runs.FindingExhausted, 5, "limit-reached", "after 5 attempts"},
		{"share-reject", "", runs.FindingTerminated, 1, "given-up", "with reject"},
		{"share-accept", "", lost, 1, "acked-on-failure", "was acknowledged"},
		{"share-release", "--kill-after 500ms", redone, -1, "", "got it again"},
		{"latest", "--kill-after 500ms", lost, -1, "reset-to-latest", "began after it"},
		{"seek", "--kill-after 500ms", redone, -1, "", "got it again"},
	}...)
	t.Run("whole-batch", func(t *testing.T) {
		t.Parallel()
		c := appCase{"whole-batch", "", deadLettered, 1, "returned-with-consumer", "took good messages with it"}
		c.requireFailure(t, c.run(t, "kafka"))
	})
}

// The first check is killed while its app is stuck, with the poison uncommitted in the topic.
func TestLongAKilledCheckDoesNotAffectTheNext(t *testing.T) {
	inTurn := map[string][2]string{"kafka": {"seek", "retry-topic"}, "rabbitmq": {"slow-cycle", "topic"}}
	for product, habits := range inTurn {
		args := []string{
			"check",
			product,
			"--poison",
			"../examples/payloads/bad.json",
			"--good",
			"../examples/payloads/order.json",
		}
		dir := t.TempDir()
		cmd := ackscope(slices.Concat(args, []string{"--runs-dir", dir, "--"}, appCommand(product, habits[0], "{{url}}"))...)
		startDaemon(t, cmd, "")
		observer{cmd: cmd, dir: dir}.await(t, func(run runs.Run) bool {
			return run.Result.Failing != nil && run.Result.Failing.Attempts > 0
		})
		must(0, cmd.Process.Signal(syscall.SIGKILL))
		_ = cmd.Wait()

		next := appCase{habit: habits[1]}.run(t, product)
		next.requireFinding(t, deadLettered, "")
		if len(next.Result.Warnings) > 0 || next.logged("start", 0) != 1 {
			t.Errorf("it met what the first had left: %+v\n%s", next.Result.Warnings, next)
		}
	}
	requireNoLeftovers(t)
	if vhosts := labVhosts(t); !slices.Equal(vhosts, []string{"/"}) {
		t.Errorf("the lab has the vhosts %v", vhosts)
	}
}

func labVhosts(t *testing.T) (names []string) {
	api := strings.Replace(labNodes(t)[lab.RabbitMQ].Management, "//", "//guest:guest@", 1)
	response, err := http.Get(api + "/api/vhosts")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var listed []struct{ Name string }
	must(0, json.NewDecoder(response.Body).Decode(&listed))
	for _, vhost := range listed {
		names = append(names, vhost.Name)
	}
	return names
}

func TestLongCheckStartsALabThatIsDownAndStopsIt(t *testing.T) {
	t.Parallel()
	state := "XDG_STATE_HOME=" + t.TempDir()
	args := []string{"check", "rabbitmq", "--runs-dir", t.TempDir(), "--poison", "../examples/payloads/bad.json", "--"}
	cmd := ackscope(append(args, appCommand("rabbitmq", "topic", "{{url}}")...)...)
	cmd.Env = append(cmd.Env, state)
	stdout, stderr, code := finish(t, cmd)
	assertExit(t, code, 0, stdout+stderr)
	assertContains(t, stderr, "the lab is down, so RabbitMQ is started for this check")
	assertContains(t, stdout, "(lab)")

	status := ackscope("lab", "status", "--json")
	status.Env = append(status.Env, state)
	if up, _, _ := finish(t, status); strings.Contains(up, lab.RabbitMQ) {
		t.Errorf("the lab is still up: %s", up)
	}
}

// On the user's own broker, a dead letter of an earlier check proves nothing, and a policy may keep a message unseen.
func TestLongCheckOnTheUsersOwnRabbitMQ(t *testing.T) {
	t.Parallel()
	own := startRabbit(t)
	flags := []string{"--rabbitmq", own.Address, "--allow-publish"}
	first := appCase{"reject", "", deadLettered, 1, "", "orders.dlq"}
	first.require(t, first.run(t, "rabbitmq", flags...))

	must(amqpChannel(t, own.Address).QueueDelete("orders", false, false, false))
	blind := appCase{"no-dead-letters", "", runs.FindingUnknown, 1, "", "--rabbitmq-management"}
	blind.require(t, blind.run(t, "rabbitmq", flags...))
	seeing := appCase{"no-dead-letters", "", lost, 1, "discarded", ""}
	seeing.require(t, seeing.run(t, "rabbitmq", append(flags, "--rabbitmq-management", own.Management)...))

	if left := must(
		amqpChannel(t, own.Address).QueueDeclarePassive("orders.dlq", true, false, false, false, nil),
	); left.Messages != 1 {
		t.Errorf("the dead-letter queue has %d messages", left.Messages)
	}
}

func TestLongCheckOnTheUsersOwnKafka(t *testing.T) {
	t.Parallel()
	config := slices.Concat(oneNode, shortKafkaTimers, []string{"group.min.session.timeout.ms=500"})
	address := startKafka(t, 1, nil, config...)[0].address
	admin := kafkaAdmin(t, address)
	t.Cleanup(admin.Close)
	must(admin.CreateTopics(t.Context(), 1, 1, nil, "orders", "orders-retry", "orders.dlt"))
	flags := []string{"--kafka", address, "--allow-publish", "--set", "budget=1m"}
	first := appCase{"retry-topic", "", deadLettered, 2, "", "orders.dlt"}
	first.require(t, first.run(t, "kafka", flags...))
	// The first check's dead letter is still there, with the same payload.
	second := appCase{"aborted-dead-letter", "", lost, 1, "committed-past", "no copy is kept"}
	second.require(t, second.run(t, "kafka", flags...))

	held := heldByKafka(t, address)
	for _, name := range []string{"orders", "orders-retry", "orders.dlt", "billing"} {
		if !slices.Contains(held, name) {
			t.Errorf("the cluster has only %v", held)
		}
	}
}
