//go:build lab

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
)

func rowsOn(product string, rows ...[]row) []row {
	return slices.DeleteFunc(slices.Concat(rows...), func(r row) bool { return !strings.HasPrefix(r.setup, product) })
}

// testSideBySide runs the rows at once, since on these brokers they mostly wait.
func testSideBySide(t *testing.T, rows []row, brokerFlags ...string) {
	t.Run("rows", func(t *testing.T) {
		for _, r := range rows {
			t.Run(r.String(), func(t *testing.T) {
				t.Parallel()
				r.verify(t, runJSON(t, slices.Concat([]string{"run", r.experiment, r.setup, "--repeat", fmt.Sprint(r.repeats())}, setFlags(r.settings), brokerFlags)...))
			})
		}
	})
}

// A stock Kafka looks for expired records every five minutes, so there retention is the one experiment that cannot agree.
func TestLongAStockKafkaGivesTheSameOutcomes(t *testing.T) {
	address := startKafka(t, 1, nil, oneNode...)[0].address
	defer requireEmpty(t, func() []string { return heldByKafka(t, address) })
	testSideBySide(t, slices.DeleteFunc(rowsOn("kafka", published, further), func(r row) bool { return r.experiment == "retention" }), "--kafka", address)

	run := runJSON(t, "run", "retention", "kafka-group", "--kafka", address)[0]
	if !warns("only every 5m")(run) {
		t.Error("the run does not say why nothing expired")
	}
}

func TestLongThreeKafkaNodes(t *testing.T) {
	// Left to this cluster, a topic would have one copy, where it wants two to confirm a write.
	cluster := startKafka(t, 3, nil, append([]string{"min.insync.replicas=2"}, brisk...)...)
	defer requireEmpty(t, func() []string { return heldByKafka(t, cluster[0].address) })
	flags := []string{"--kafka", strings.Join([]string{freeAddress(t), cluster[0].address, cluster[1].address, cluster[2].address}, ",")}

	admin := kafkaAdmin(t, cluster[0].address)
	defer admin.Close()
	for setting, want := range map[string]int{"": 3, "replicas=2": 2} {
		during(t, "kafka-share", slices.Concat(flags, setFlags(setting)), func(name string) {
			if topics, err := admin.ListTopics(t.Context(), name); err != nil || len(topics[name].Partitions[0].Replicas) != want {
				t.Errorf("%q gives %+v, %v", setting, topics, err)
			}
		})
	}
	mustExit(t, 2, append([]string{"run", "order", "kafka-group", "--set", "replicas=4", "--runs-dir", t.TempDir()}, flags...)...)
	testRows(t, rowsOn("kafka", published), flags...)
}

func TestLongThreeNATSNodes(t *testing.T) {
	routes, addresses := []string{freeAddress(t), freeAddress(t), freeAddress(t)}, []string{freeAddress(t)}
	for i, route := range routes {
		addresses = append(addresses, startNATS(t, fmt.Sprint("server_name: n", i),
			fmt.Sprintf("cluster {name: three, listen: %s, routes: [nats://%s]}", route, strings.Join(routes, ", nats://"))).address)
	}
	flags := []string{"--nats", strings.Join(addresses, ",")}
	js, disconnect := jetStream(t, addresses[1])
	defer disconnect()
	eventually(t, func() error {
		_, err := js.AddStream(&gonats.StreamConfig{Name: "ready", Replicas: 3})
		return cmp.Or(err, js.DeleteStream("ready"))
	})
	defer requireEmpty(t, func() []string { return heldByNATS(t, addresses[1]) })

	for setting, want := range map[string]int{"": 3, "replicas=1": 1} {
		during(t, "nats-workqueue", slices.Concat(flags, setFlags(setting)), func(name string) {
			if stream, err := js.StreamInfo(name); err != nil || stream.Config.Replicas != want {
				t.Errorf("%q gives %+v, %v", setting, stream, err)
			}
		})
	}
	testRows(t, rowsOn("nats", published, further), flags...)
}

// during looks at the broker while a run has its resources there.
func during(t *testing.T, setup string, flags []string, look func(name string)) {
	t.Helper()
	dir := t.TempDir()
	cmd, stdout := startSlowRun(t, setup, dir, flags...)
	partial, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	run, err := runs.Load(strings.Join(partial, ""))
	if err != nil {
		t.Error(err)
	}
	look("ackscope-" + run.ID)
	_ = cmd.Process.Signal(os.Interrupt)
	_, _ = io.Copy(io.Discard, stdout)
	_ = cmd.Wait()
}
