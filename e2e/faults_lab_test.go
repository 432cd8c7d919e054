//go:build lab

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
)

func TestLabCleansUpAfterAKilledRunOnEverySetup(t *testing.T) {
	defer requireNoLeftovers(t)
	for setup, settings := range map[string]string{
		"kafka-group": "on-fail=set-aside", "kafka-share": "limit=3 ack-timeout=40s", "rabbitmq-quorum": "",
		"rabbitmq-stream": "on-fail=set-aside", "rabbitmq-superstream": "on-fail=set-aside partitions=2",
	} {
		kill(t, setup, slices.Concat(onTheLab, setFlags(settings))...)
	}
	if told := mustExit(t, 0, "clean"); strings.Count(told, "removed") != 16 {
		t.Error(told)
	}
}

// fragile is a broker of each product that a test may harm, each behind a network.
type fragile struct {
	choices   connect.Choices
	network   *network
	processes []*os.Process
	held      func() []string
}

func startFragile(t *testing.T) fragile {
	kafka := startKafka(t, 1, nil, slices.Concat(oneNode, brisk)...)[0]
	rabbit, nats, network := startRabbit(t), startNATS(t), newNetwork(t)
	return fragile{
		choices: connect.Choices{Kafka: network.forward(kafka.address), RabbitMQ: network.forwardRabbit(rabbit.Node), NATS: network.forward(nats.address)},
		network: network, processes: []*os.Process{kafka.Process, rabbit.Process, nats.Process},
		held: func() []string {
			return slices.Concat(heldByKafka(t, kafka.address), heldByRabbitMQ(t, rabbit.Node), heldByNATS(t, nats.address))
		},
	}
}

func (f fragile) flags() []string {
	return []string{"--kafka", f.choices.Kafka, "--rabbitmq", f.choices.RabbitMQ, "--nats", f.choices.NATS}
}

func (n *network) forwardRabbit(node lab.Node) string {
	streamPort := portOf(n.forward(fmt.Sprint("127.0.0.1:", node.StreamPort)))
	return n.forward(strings.TrimPrefix(node.Address, "amqp://")) + "?stream_port=" + streamPort
}

func (f fragile) signal(signal os.Signal) {
	for _, process := range f.processes {
		_ = process.Signal(signal)
	}
}

func TestLabALostBrokerGivesAnErrorAndNoVerdict(t *testing.T) {
	f := startFragile(t)
	f.choices.Ledger = filepath.Join(scratch, "state", "ackscope", "ledger")
	for _, fault := range []struct {
		name       string
		harm, mend func()
	}{
		{"cut off", f.network.cut, f.network.mend},
		{"stalled", func() { f.signal(syscall.SIGSTOP) }, func() { f.signal(syscall.SIGCONT) }},
		{"killed", func() { f.signal(syscall.SIGKILL) }, nil},
	} {
		t.Run(fault.name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			f.loseMidRun(t, fault.harm)
			if fault.mend != nil {
				fault.mend()
				mustExit(t, 0, append([]string{"clean"}, f.flags()...)...)
				requireEmpty(t, f.held)
			}
			http.DefaultClient.CloseIdleConnections()
			eventually(t, func() error { return goleak.Find(before) })
		})
	}
	if err := os.RemoveAll(f.choices.Ledger); err != nil {
		t.Fatal(err)
	}
}

// loseMidRun has each setup run twice: as the real program, and in this process, where its goroutines can be counted.
func (f fragile) loseMidRun(t *testing.T, harm func()) {
	runner := probes.Runner{Connector: connect.New(f.choices, lab.Lab{}), Store: runs.Store{Dir: t.TempDir()}}
	poison, _ := probes.FindExperiment("poison")
	knobs := "messages=3000 work=200ms fail-on=none budget=1h"
	var ends []func()
	for _, setup := range runner.Connector.Setups() {
		dir := t.TempDir()
		cmd, stdout := startSlowRun(t, setup.Name, dir, slices.Concat(f.flags(), setFlags(knobs))...)
		go func() { _, _ = io.Copy(io.Discard, stdout) }()
		plan, _ := poison.Plan(setup, runs.Knobs{"messages": "3000", "work": "200ms", "fail-on": "none", "budget": "1h"})
		live, err := runner.Start(t.Context(), plan)
		if err != nil {
			t.Fatal(err)
		}
		eventually(t, func() error {
			if result := runs.Fold(live.Since(0)).Result(); result.Handled == 0 {
				return fmt.Errorf("%s handles nothing", setup.Name)
			}
			return nil
		})
		ends = append(ends, func() { requireLost(t, live.Wait().Run) }, func() {
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
				t.Errorf("%s ended with %v", setup.Name, cmd.ProcessState)
			}
			requireLost(t, onlyRun(t, dir))
		})
	}
	harm()
	harmed := time.Now()
	var all sync.WaitGroup
	for _, end := range ends {
		all.Go(end)
	}
	all.Wait()
	t.Logf("the last run ended %s after the fault", time.Since(harmed).Round(time.Second))
}

func requireLost(t *testing.T, run runs.Run) {
	fates := run.Result.Fates
	if run.Ended != runs.Errored || fates[runs.Unknown] == 0 || fates[runs.Handled]+fates[runs.Unknown] != 3000 || !strings.Contains(run.Error, "lost ") {
		t.Errorf("%s ended as %s with %v: %s", run.Setup, run.Ended, fates, run.Error)
	}
}
