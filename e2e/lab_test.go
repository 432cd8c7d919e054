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

	"ackscope/brokers/brokertest"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

var (
	kafkaVersion = flag.String("kafka-version", "", "the Kafka that the lab starts")
	onTheLab     = []string{"--kafka", "lab", "--rabbitmq", "lab"}
)

// With the lab tag, a lab that cannot start fails the tests.
func init() {
	around = func(tests func() int) (code int) {
		flag.Parse()
		defer func() { code = cmp.Or(code, labCommand("down")) }()
		if code := labCommand("up", "--kafka-version", *kafkaVersion); code != 0 {
			return code
		}
		return tests()
	}
}

func labCommand(args ...string) int {
	cmd := ackscope(append([]string{"lab"}, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	if err := cmd.Run(); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func labNodes(t *testing.T) (nodes map[string]lab.Node) {
	t.Helper()
	stdout, stderr, _ := finish(t, ackscope("lab", "status", "--json"))
	if err := json.Unmarshal([]byte(stdout), &nodes); err != nil {
		t.Fatal(err, stderr)
	}
	return nodes
}

func connectorFor(choices connect.Choices) *connect.Connector {
	return connect.New(choices, lab.Lab{StateDir: filepath.Join(scratch, "state", "ackscope", "lab")})
}

func TestLabConforms(t *testing.T) {
	defer requireNoLeftovers(t)
	connector := connectorFor(connect.Choices{Kafka: "lab", RabbitMQ: "lab"})
	for _, setup := range connector.Setups() {
		t.Run(setup.Name, func(t *testing.T) { brokertest.Run(t, connector, setup) })
	}
}

func TestLabGivesThePublishedResults(t *testing.T) {
	defer requireNoLeftovers(t)
	testRows(t, published, append(onTheLab, "--nats", startNATS(t))...)
}

func TestLabBeyondThePublishedResults(t *testing.T) {
	defer requireNoLeftovers(t)
	testRows(t, unpublished, onTheLab...)
}

func TestLabSuite(t *testing.T) {
	defer requireNoLeftovers(t)
	testSuite(t, onTheLab...)
}

func BenchmarkLabSuite(b *testing.B) { benchmark(b, append([]string{"suite"}, onTheLab...)...) }

func TestLabRejectedValueExits2(t *testing.T) {
	defer requireNoLeftovers(t)
	testRejectedLimits(t, "lab")
}

func TestLabIsCleanAfterCtrlC(t *testing.T) {
	defer requireNoLeftovers(t)
	for _, setup := range []string{"kafka-group", "kafka-share", "rabbitmq-quorum", "rabbitmq-stream"} {
		t.Run(setup, func(t *testing.T) { testInterrupt(t, os.Interrupt, setup, onTheLab...) })
	}
}

func TestLabIsTheDefaultAndAlsoTakesItsAddress(t *testing.T) {
	for setup, broker := range map[string]string{"kafka-group": lab.Kafka, "rabbitmq-quorum": lab.RabbitMQ} {
		node := labNodes(t)[broker]
		byDefault, byAddress := runJSON(t, "run", "order", setup)[0].Broker, runJSON(t, "run", "order", setup, "--"+broker, node.Address)[0].Broker
		if byDefault.Source != runs.Lab || byAddress.Source != runs.Remote || byDefault.Version == "" || !strings.HasPrefix(node.Version, byDefault.Version) {
			t.Errorf("%+v ran as %s and as %s", node, byDefault, byAddress)
		}
	}
}

func TestLabUpIsSafeToRepeatAndDownTakesOneBroker(t *testing.T) {
	before := labNodes(t)
	if labCommand("up") != 0 || len(before) != 2 || labNodes(t)[lab.Kafka] != before[lab.Kafka] || labNodes(t)[lab.RabbitMQ] != before[lab.RabbitMQ] {
		t.Fatalf("a second up changed %+v into %+v", before, labNodes(t))
	}
	defer labCommand("up", lab.RabbitMQ)
	if code := labCommand("down", lab.RabbitMQ); code != 0 || !slices.Equal(slices.Collect(maps.Keys(labNodes(t))), []string{lab.Kafka}) {
		t.Errorf("after taking RabbitMQ down, the lab has %+v", labNodes(t))
	}
	if conn, err := net.Dial("tcp", strings.TrimPrefix(before[lab.RabbitMQ].Address, "amqp://")); err == nil {
		_ = conn.Close()
		t.Error("RabbitMQ still listens")
	}
}
