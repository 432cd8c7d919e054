//go:build lab

package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers/lab"
)

// This file starts Kafka and RabbitMQ for the tests that need brokers of their own, to configure or to harm.

// oneNode is what Kafka's own sample configuration sets so that a lone node can work. All else is stock.
var oneNode = []string{
	"offsets.topic.replication.factor=1",
	"transaction.state.log.replication.factor=1",
	"transaction.state.log.min.isr=1",
	"share.coordinator.state.topic.replication.factor=1",
	"share.coordinator.state.topic.min.isr=1",
}

// shortKafkaTimers are the Kafka settings with which consumer groups and share groups form at once.
var shortKafkaTimers = []string{
	"group.initial.rebalance.delay.ms=0",
	"group.share.heartbeat.interval.ms=100",
	"group.share.min.heartbeat.interval.ms=100",
	"group.share.assignment.interval.ms=0",
	"offsets.topic.num.partitions=3",
	"share.coordinator.state.topic.num.partitions=3",
}

// listener is one of a Kafka node's listeners.
type listener struct {
	name, protocol, address string
	advertised              string // empty for the address itself
}

// startKafka starts a cluster of the test's own from the lab's jars. Each node has a plain listener,
// whose address its daemon holds. Further listeners work only with a lone node.
func startKafka(t *testing.T, nodes int, further []listener, config ...string) []daemon {
	t.Helper()
	libs := filepath.Join(lab.Default().CacheDir, "kafka-"+labNodes(t)[lab.Kafka].Version, "libs")
	if home := os.Getenv("KAFKA_HOME"); home != "" && *kafkaVersion == "" {
		libs = filepath.Join(home, "libs")
	}
	return startKafkaFrom(t, libs, nodes, further, config...)
}

// startKafkaWithUsers starts a lone node that enforces ACLs. The users, whose password is x, log in with
// SASL PLAIN at loginAddress and have no rights at first. A client at adminAddress may do anything.
func startKafkaWithUsers(t *testing.T, users []string, config ...string) (adminAddress, loginAddress string) {
	t.Helper()
	jaas := "org.apache.kafka.common.security.plain.PlainLoginModule required"
	for _, user := range users {
		jaas += " user_" + user + `="x"`
	}
	security := []string{
		"sasl.enabled.mechanisms=PLAIN",
		"listener.name.login.plain.sasl.jaas.config=" + jaas + ";",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users=User:ANONYMOUS",
	}
	loginAddress = freeAddress(t)
	listeners := []listener{{name: "LOGIN", protocol: "SASL_PLAINTEXT", address: loginAddress}}
	node := startKafka(t, 1, listeners, slices.Concat(oneNode, shortKafkaTimers, config, security)...)[0]
	return node.address, loginAddress
}

// kafkaUserFlags returns the flags with which the program logs in as a user of startKafkaWithUsers.
func kafkaUserFlags(t *testing.T, loginAddress, user string) []string {
	properties := writeFile(t, "client.properties",
		"bootstrap.servers="+loginAddress,
		"security.protocol=SASL_PLAINTEXT",
		"sasl.mechanism=PLAIN",
		"sasl.username="+user,
		"sasl.password=x")
	return []string{"--kafka-config", properties}
}

// fetchKafka downloads the jars of any release, even one that is too old for the lab, and returns their folder.
func fetchKafka(t *testing.T, version string) (libs string) {
	t.Helper()
	cache := lab.Default().CacheDir
	libs = filepath.Join(cache, "kafka-"+version, "libs")
	fetch := exec.Command("mvn", "--batch-mode", "--quiet", "--file", "../brokers/kafka/labfiles/pom.xml",
		"-Dmaven.repo.local="+filepath.Join(cache, "maven"), "-Dserver.version="+version,
		"-DincludeScope=runtime", "-DoutputDirectory="+libs, "dependency:copy-dependencies")
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return libs
}

// startKafkaFrom is startKafka with the jars in libs. It returns once every node has joined.
// A line of config that begins with -D goes to the JVM.
func startKafkaFrom(t *testing.T, libs string, nodes int, further []listener, config ...string) (cluster []daemon) {
	t.Helper()
	forJVM := filtered(config, func(line string) bool { return strings.HasPrefix(line, "-D") })
	var controllers, voters []string
	for id := range nodes {
		controllers = append(controllers, freeAddress(t))
		voters = append(voters, fmt.Sprintf("%d@%s", id, controllers[id]))
	}
	for id := range nodes {
		address := freeAddress(t)
		listeners := []listener{
			{name: "PLAINTEXT", protocol: "PLAINTEXT", address: address},
			{name: "CONTROLLER", protocol: "PLAINTEXT", address: controllers[id]},
		}
		listeners = append(listeners, further...)
		node := []string{
			"process.roles=broker,controller",
			fmt.Sprint("node.id=", id),
			"log.dirs=" + t.TempDir(),
			"controller.listener.names=CONTROLLER",
			"inter.broker.listener.name=PLAINTEXT",
			"controller.quorum.voters=" + strings.Join(voters, ","),
		}
		properties := writeFile(t, "server.properties", slices.Concat(node, listenerProperties(listeners), config)...)

		const clusterID = "AAAAAAAAAAAAAAAAAAAe2g"
		format := javaCommand(libs, "kafka.tools.StorageTool", "format", "-t", clusterID, "-c", properties)
		if output, err := format.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		server := javaCommand(libs, slices.Concat(forJVM, []string{"kafka.Kafka", properties})...)
		cluster = append(cluster, startDaemon(t, server, address))
	}

	admin := kafkaAdmin(t, cluster[0].address)
	defer admin.Close()
	eventually(t, func() error {
		listed, err := admin.ListBrokers(t.Context())
		if err != nil {
			return err
		}
		if len(listed) < nodes {
			return fmt.Errorf("%d of %d nodes are up", len(listed), nodes)
		}
		return nil
	})
	return cluster
}

// listenerProperties returns the lines of server.properties that declare the listeners.
func listenerProperties(listeners []listener) []string {
	var bound, advertised, protocols []string
	for _, l := range listeners {
		bound = append(bound, l.name+"://"+l.address)
		advertised = append(advertised, l.name+"://"+cmp.Or(l.advertised, l.address))
		protocols = append(protocols, l.name+":"+l.protocol)
	}
	return []string{
		"listeners=" + strings.Join(bound, ","),
		"advertised.listeners=" + strings.Join(advertised, ","),
		"listener.security.protocol.map=" + strings.Join(protocols, ","),
	}
}

// javaCommand prepares a JVM with the jars in libs, tuned to be small and to start quickly.
func javaCommand(libs string, args ...string) *exec.Cmd {
	options := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-cp", filepath.Join(libs, "*"),
	}
	return exec.Command("java", append(options, args...)...)
}

func kafkaAdmin(t *testing.T, address string) *kadm.Client {
	t.Helper()
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(address))
	if err != nil {
		t.Fatal(err)
	}
	return admin
}

// rabbit is a RabbitMQ of one test's own.
type rabbit struct {
	lab.Node
	*os.Process
}

// startRabbit starts the version that the lab would. Each config is a further line of its configuration.
func startRabbit(t *testing.T, config ...string) rabbit {
	t.Helper()
	return startRabbitOf(t, "", config...)
}

// startRabbitOf is startRabbit for one version. An empty version leaves the choice to the lab.
func startRabbitOf(t *testing.T, version string, config ...string) rabbit {
	t.Helper()
	own := lab.Lab{StateDir: t.TempDir(), CacheDir: lab.Default().CacheDir}
	t.Cleanup(func() { _, _ = own.Down(cleanUpContext(t), lab.RabbitMQ) })
	options := lab.Options{Version: version, RabbitMQConfig: config, Progress: func(string) {}}
	node, err := own.Up(t.Context(), lab.RabbitMQ, options)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(own.StateDir, lab.RabbitMQ, "beam.pid"))
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil || pid <= 0 {
		t.Fatalf("beam.pid holds %q", text)
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		t.Fatal(err)
	}
	return rabbit{node, process}
}
