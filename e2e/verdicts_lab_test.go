//go:build lab

package e2e

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

func TestLabGates(t *testing.T) {
	t.Cleanup(func() { requireNoLeftovers(t) })
	testGates(t, brokerGates, onTheLab...)
}

func TestLabCleaningUpDialsAgainAfterAReset(t *testing.T) {
	defer requireNoLeftovers(t)
	for _, setup := range []string{"rabbitmq-quorum", "rabbitmq-stream", "rabbitmq-superstream"} {
		network, dir := newNetwork(t), t.TempDir()
		cmd, stdout := startSlowRun(t, setup, dir, "--rabbitmq", network.forwardRabbit(labNodes(t)[lab.RabbitMQ]))
		network.reset()
		if code, run := finishSlowRun(cmd, stdout), onlyRun(t, dir); code != 3 || !strings.Contains(run.Error, "lost the connection") {
			t.Errorf("%s exits %d: %s", setup, code, run.Error)
		}
		if left := heldByRabbitMQ(t, labNodes(t)[lab.RabbitMQ]); len(left) > 0 {
			t.Fatalf("%s left %v", setup, left)
		}
	}
}

func TestLabAResetOfTheStreamPortIsNotHidden(t *testing.T) {
	defer requireNoLeftovers(t)
	node, network, dir := labNodes(t)[lab.RabbitMQ], newNetwork(t), t.TempDir()
	_, option, _ := strings.Cut(network.forwardRabbit(node), "?")
	cmd, stdout := startSlowRun(t, "rabbitmq-superstream", dir, "--rabbitmq", node.Address+"?"+option, "--set", "fail-on=none", "--set", "messages=20")
	network.reset()
	if code, run := finishSlowRun(cmd, stdout), onlyRun(t, dir); code != 3 || !strings.Contains(run.Error, "lost the connection") {
		t.Errorf("exit %d, ended as %s: %s", code, run.Ended, run.Error)
	}
}

// The run's own connection stays up, so the queue answers all along. Only the consumer's acks are lost.
func TestLabAcksIntoADeadLinkAreNotHandled(t *testing.T) {
	defer requireNoLeftovers(t)
	network := newNetwork(t)
	var acks atomic.Int32
	network.onRequest = func(from *link, data []byte) {
		if basicAck := []byte{0, 60, 0, 80}; bytes.Contains(data, basicAck) && acks.Add(1) == 3 {
			network.silence(from)
		}
	}
	run, stderr, code := runFile(t, `setup = "rabbitmq-quorum"
		knobs = { in-flight = 2, work = "100ms" }`, "--rabbitmq", network.forwardRabbit(labNodes(t)[lab.RabbitMQ]))
	if code != 3 || run.Ended != runs.Errored || run.Result.Fates[runs.Handled] > 2 {
		t.Errorf("exit %d with %v: %s", code, run.Result.Fates, stderr)
	}
}

// The budget ends while the only publish waits for its confirmation, before there is any reader to ask.
func TestLabAPublishIntoADeadLinkIsNoSlowOne(t *testing.T) {
	defer requireNoLeftovers(t)
	network := newNetwork(t)
	network.onRequest = func(from *link, data []byte) {
		if basicPublish := []byte{0, 60, 0, 40}; bytes.Contains(data, basicPublish) {
			network.silence(from)
		}
	}
	run, stderr, code := runFile(t, `setup = "rabbitmq-quorum"
		knobs = { budget = "200ms" }
		step = [{do = "publish"}, {do = "start"}]`, "--rabbitmq", network.forwardRabbit(labNodes(t)[lab.RabbitMQ]))
	if code != 3 || run.Ended != runs.Errored {
		t.Errorf("exit %d, ended as %s: %s", code, run.Ended, stderr)
	}
}
