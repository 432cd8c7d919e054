//go:build lab

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file starts and stops the private lab, and tests the lab command itself.

var (
	kafkaVersion = flag.String("kafka-version", "", "the Kafka that the lab starts")
	// onTheLab are the flags that choose the lab's brokers.
	onTheLab = []string{"--kafka", "lab", "--rabbitmq", "lab", "--redis", "lab", "--sqs", "lab"}
)

func init() { wrapTests = withLab }

// withLab runs the tests while the lab is up. A lab that cannot start or stop fails them.
func withLab(tests func() int) (code int) {
	flag.Parse()
	defer func() {
		downCode := labCommand("down")
		code = cmp.Or(code, downCode)
	}()
	if upCode := labCommand(
		"up",
		lab.Kafka,
		lab.RabbitMQ,
		"bullmq",
		"sqs",
		"--kafka-version",
		*kafkaVersion,
	); upCode != 0 {
		return upCode
	}
	return tests()
}

// labCommand runs `ackscope lab ARGS...` with its output shown. It returns 0, or 1 if that fails.
func labCommand(args ...string) int {
	cmd := ackscope(append([]string{"lab"}, args...)...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	if err := cmd.Run(); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// labNodes returns the lab's brokers that are up, by their names.
func labNodes(t testing.TB) (nodes map[string]lab.Node) {
	t.Helper()
	stdout, stderr, _ := finish(t, ackscope("lab", "status", "--json"))
	if err := json.Unmarshal([]byte(stdout), &nodes); err != nil {
		t.Fatal(err, stderr)
	}
	return nodes
}

// byVersion chooses a value by whether the lab's RabbitMQ is older than 4.3.
func byVersion[T any](t testing.TB, before43, from43 T) T {
	if labNodes(t)[lab.RabbitMQ].Version < "4.3" {
		return before43
	}
	return from43
}

func privateLab() lab.Lab {
	return lab.Lab{StateDir: filepath.Join(scratch, "state", "ackscope", "lab")}
}

// connectorFor returns a connector that knows the private lab, for tests that run in this process.
func connectorFor(choices connect.Choices) *connect.Connector {
	return connect.New(choices, privateLab())
}

// connectorWith takes the flags that choose the brokers, such as onTheLab.
func connectorWith(brokerFlags ...string) *connect.Connector {
	flags := connect.Flags{}
	for pair := range slices.Chunk(brokerFlags, 2) {
		flags[strings.TrimPrefix(pair[0], "--")] = pair[1]
	}
	return connect.Open(connect.Config{Flags: flags, Lab: privateLab()})
}

// sharedLedger returns the folder in which the tests' runs note what they create, for `ackscope clean`.
func sharedLedger() string { return filepath.Join(scratch, "state", "ackscope", "ledger") }

func TestLabIsTheDefaultAndAlsoTakesItsAddress(t *testing.T) {
	for setup, broker := range map[string]string{"kafka-group": lab.Kafka, "rabbitmq-quorum": lab.RabbitMQ} {
		node := labNodes(t)[broker]
		byDefault := runJSON(t, "run", "order", setup)[0].Broker
		if byDefault.Source != runs.Lab {
			t.Errorf("by default, %s ran on %s", setup, byDefault)
		}
		if byDefault.Version == "" || !strings.HasPrefix(node.Version, byDefault.Version) {
			t.Errorf("%s ran on version %q, and the lab has %s", setup, byDefault.Version, node.Version)
		}
		byAddress := runJSON(t, "run", "order", setup, "--"+broker, node.Address)[0].Broker
		if byAddress.Source != runs.Remote {
			t.Errorf("at %s, %s ran on %s", node.Address, setup, byAddress)
		}
	}
}

func TestLabUpIsSafeToRepeatAndDownTakesOneBroker(t *testing.T) {
	before := labNodes(t)
	if labCommand("up") != 0 {
		t.Fatal("a second up fails")
	}
	if len(before) != 4 {
		t.Fatalf("the lab had %+v, want four brokers", before)
	}
	after := labNodes(t)
	if after[lab.Kafka] != before[lab.Kafka] || after[lab.RabbitMQ] != before[lab.RabbitMQ] {
		t.Fatalf("a second up changed %+v into %+v", before, after)
	}

	defer labCommand("up", lab.RabbitMQ)
	if labCommand("down", lab.RabbitMQ) != 0 {
		t.Error("taking RabbitMQ down fails")
	}
	if up := slices.Sorted(maps.Keys(labNodes(t))); !slices.Equal(up, []string{"bullmq", lab.Kafka, "sqs"}) {
		t.Errorf("after taking RabbitMQ down, the lab has %v", up)
	}
	address := strings.TrimPrefix(before[lab.RabbitMQ].Address, "amqp://")
	if conn, err := net.Dial("tcp", address); err == nil {
		_ = conn.Close()
		t.Error("RabbitMQ still listens")
	}
}
