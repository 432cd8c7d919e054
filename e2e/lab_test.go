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
	"syscall"
	"testing"

	"ackscope/brokers"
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

func labNodes(t testing.TB) (nodes map[string]lab.Node) {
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
	testRows(t, published, append(onTheLab, "--nats", cleanNATS(t))...)
}

func TestLabBeyondThePublishedResults(t *testing.T) {
	defer requireNoLeftovers(t)
	testRows(t, unpublished, onTheLab...)
}

func TestLabFurtherExperiments(t *testing.T) {
	defer requireNoLeftovers(t)
	testFurther(t, onTheLab...)
}

func TestLabSuperStream(t *testing.T) {
	defer requireNoLeftovers(t)
	const setup = "rabbitmq-superstream"
	testRows(t, []row{
		{"parallel", setup, "", []check{spread(0, 0, 0, 40, 40, 40)}},
		{"replay", setup, "", replays(1000)},
		{"away", setup, "", []check{handlesAll(6), reads("b", 1, 2, 3, 4, 5, 6)}},
		{"keys", setup, "", []check{handlesSorted(0, 0, 10, 10, 10), keysStay(true)}},
		{"head-of-line", setup, "budget=3s", []check{endsWith(runs.Budget, fates{runs.Handled: 13, runs.Blocking: 1, runs.Blocked: 4})}},
		{"crash", setup, "", []check{handlesAll(10), handsOver(runs.ByCrash, true)}},
	}, onTheLab...)
}

// With -kafka-version 4.4.0 this tests the dead-letter topic, and otherwise its refusal.
func TestLabShareGroupDeadLetters(t *testing.T) {
	defer requireNoLeftovers(t)
	if labNodes(t)[lab.Kafka].Version < "4.4" {
		requireLacks(t, "needs real Kafka 4.4", "kafka-share", "dead-letter=true")
		return
	}
	testRows(t, []row{
		{"poison", "kafka-share", "dead-letter=true", []check{givesUp(runs.DeadLettered, 5), evidence("delivery count 5"), gauge("dead letters", 1)}},
		{"poison", "kafka-share", "dead-letter=true on-fail=reject partitions=3", []check{givesUp(runs.DeadLettered, 1)}},
		{"crash", "kafka-share", "dead-letter=true consumers=1 fail-times=always limit=2", []check{unhandled(runs.DeadLettered, 2, 3, 4, 5, 6, 7, 8, 9)}},
	}, onTheLab...)
}

func TestLabDelayedRetryGoesByVersion(t *testing.T) {
	defer requireNoLeftovers(t)
	if labNodes(t)[lab.RabbitMQ].Version < "4.3" {
		requireLacks(t, "retry-delay needs RabbitMQ 4.3", "rabbitmq-quorum", "retry-delay=1s")
		return
	}
	testRows(t, []row{{"order", "rabbitmq-quorum", "in-flight=1 retry-delay=1s", []check{retriesLast}}}, onTheLab...)
}

func requireLacks(t *testing.T, reason, setup, setting string) {
	t.Helper()
	stdout, stderr, code := finish(t, ackscope(append([]string{"run", "poison", setup, "--set", setting, "--json", "--runs-dir", t.TempDir()}, onTheLab...)...))
	if code != 3 || stdout != "" || !strings.Contains(stderr, reason) {
		t.Errorf("%s: exit %d, stdout %q, stderr %q", setting, code, stdout, stderr)
	}
}

// BenchmarkLabExperiment times each further experiment alone, with its defaults, on each setup that has a preset.
func BenchmarkLabExperiment(b *testing.B) {
	for _, r := range slices.CompactFunc(slices.Clone(further), func(a, b row) bool { return a.experiment == b.experiment && a.setup == b.setup }) {
		b.Run(r.experiment+"/"+r.setup, func(b *testing.B) { benchmark(b, append([]string{"run", r.experiment, r.setup}, onTheLab...)...) })
	}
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

func TestLabIsCleanAfterASignal(t *testing.T) {
	defer requireNoLeftovers(t)
	for _, setup := range []string{"kafka-group", "kafka-share", "rabbitmq-quorum", "rabbitmq-stream", "rabbitmq-superstream"} {
		t.Run(setup, func(t *testing.T) {
			for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
				testInterrupt(t, signal, setup, onTheLab...)
			}
		})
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

func TestLabBacksEveryClaimOfChoose(t *testing.T) {
	defer requireNoLeftovers(t)
	requireClaimsBacked(t, connectorFor(connect.Choices{Kafka: "lab", RabbitMQ: "lab"}), func(s brokers.Setup) bool { return s.Product != "NATS" })
}
