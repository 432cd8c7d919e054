//go:build lab

package e2e

import (
	"slices"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/brokertest"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file runs the experiments on the lab's brokers, which must hold nothing after each test.

func TestLabConforms(t *testing.T) {
	defer requireNoLeftovers(t)
	connector := connectorWith(onTheLab...)
	nameOf := func(setup brokers.Setup) string { return setup.Name }
	productsSideBySide(connector.Setups(), nameOf, func(setup brokers.Setup) {
		t.Run(setup.Name, func(t *testing.T) { brokertest.Run(t, connector, setup) })
	})
}

func TestLabGivesThePublishedResults(t *testing.T) {
	defer requireNoLeftovers(t)
	testRows(t, published, append(onTheLab, "--nats", cleanNATS(t))...)
}

func TestLabBeyondThePublishedResults(t *testing.T) {
	defer requireNoLeftovers(t)
	testRows(t, unpublished, onTheLab...)
}

func TestLabTheWholeSuite(t *testing.T) {
	defer requireNoLeftovers(t)
	all := runJSON(t, append([]string{"suite", "--all"}, onTheLab...)...)
	verifyAll(t, all, byVersion(t, extras, slices.Concat(classicExtras, superStreamExtras, jobQueueExtras)))
}

func TestLabVariations(t *testing.T) {
	defer requireNoLeftovers(t)
	testVariations(t, onTheLab...)
}

func TestLabSuperStreamBlocksOnePartition(t *testing.T) {
	defer requireNoLeftovers(t)
	blocksOne := endsWith(runs.Budget, fates{runs.Handled: 13, runs.Blocking: 1, runs.Blocked: 4})
	testRows(t, []row{{"head-of-line", superStream, "budget=3s", []check{blocksOne}}}, onTheLab...)
}

// With -kafka-version 4.4.0 this tests the dead-letter topic, and otherwise its refusal.
func TestLabShareGroupDeadLetters(t *testing.T) {
	defer requireNoLeftovers(t)
	if labNodes(t)[lab.Kafka].Version < "4.4" {
		requireUnsupported(t, "kafka-share", "dead-letter=true", "needs real Kafka 4.4")
		return
	}
	testRows(t, []row{
		{"poison", "kafka-share", "dead-letter=true", []check{
			givesUp(runs.DeadLettered, 5), evidence("delivery count 5"), gauge("dead letters", 1),
		}},
		{"poison", "kafka-share", "dead-letter=true on-fail=reject partitions=3", []check{givesUp(runs.DeadLettered, 1)}},
		{"crash", "kafka-share", "dead-letter=true consumers=1 fail-times=always limit=2", []check{
			unhandled(runs.DeadLettered, 2, 3, 4, 5, 6, 7, 8, 9),
		}},
	}, onTheLab...)
}

func TestLabDelayedRetryGoesByVersion(t *testing.T) {
	defer requireNoLeftovers(t)
	if labNodes(t)[lab.RabbitMQ].Version < "4.3" {
		requireUnsupported(t, "rabbitmq-quorum", "retry-delay=1s", "retry-delay needs RabbitMQ 4.3")
		return
	}
	testRows(t, []row{{"order", "rabbitmq-quorum", "in-flight=1 retry-delay=1s", []check{retriesLast}}}, onTheLab...)
}

// requireUnsupported wants a run with a setting that the lab's broker lacks to be refused, for that reason.
func requireUnsupported(t *testing.T, setup, setting, reason string) {
	t.Helper()
	args := []string{"run", "poison", setup, "--set", setting, "--json", "--runs-dir", t.TempDir()}
	stdout, stderr, code := finish(t, ackscope(append(args, onTheLab...)...))
	assertExit(t, code, 3, stderr)
	assertContains(t, stderr, reason)
	if stdout != "" {
		t.Errorf("with %s it printed %q", setting, stdout)
	}
}

func TestLabSuite(t *testing.T) {
	defer requireNoLeftovers(t)
	testSuite(t, onTheLab...)
}

func TestLabGates(t *testing.T) {
	// The gates are parallel subtests, which a deferred call would not wait for.
	t.Cleanup(func() { requireNoLeftovers(t) })
	testGates(t, brokerGates, onTheLab...)
	testGates(t, queueGates, onTheLab...)
}

func TestLabRejectedValueExits2(t *testing.T) {
	defer requireNoLeftovers(t)
	testRejectedLimits(t, "lab")
}

func TestLabBacksEveryClaimOfChoose(t *testing.T) {
	defer requireNoLeftovers(t)
	connector := connectorWith(onTheLab...)
	requireClaimsBacked(t, connector, func(s brokers.Setup) bool { return s.Product != "NATS" })
}

// BenchmarkLabExperiment times each further experiment alone, with its defaults, on each setup that has a preset.
func BenchmarkLabExperiment(b *testing.B) {
	samePair := func(a, b row) bool { return a.experiment == b.experiment && a.setup == b.setup }
	for _, r := range slices.CompactFunc(slices.Clone(further), samePair) {
		b.Run(r.experiment+"/"+r.setup, func(b *testing.B) {
			benchmark(b, append([]string{"run", r.experiment, r.setup}, onTheLab...)...)
		})
	}
}

func BenchmarkLabSuite(b *testing.B) { benchmark(b, append([]string{"suite"}, onTheLab...)...) }
