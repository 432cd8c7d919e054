//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
)

// With six partitions on three nodes, each node leads some. Which one has a group's coordinator is chance, so there are several groups.
func TestLongRunsAndWatchesOutlastAKafkaNode(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"that is stopped": syscall.SIGTERM, "that is killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			cluster := startKafka(t, 3, nil, append([]string{"min.insync.replicas=2"}, brisk...)...)
			flags := []string{"--kafka", strings.Join([]string{cluster[0].address, cluster[1].address, cluster[2].address}, ",")}
			knobs := setFlags("messages=240 partitions=6 consumers=2 work=200ms in-flight=5 producer-batch=single budget=5m")
			var experiments, watches []observer
			var groups []string
			for _, setup := range []string{"kafka-group", "kafka-share", "kafka-group", "kafka-share"} {
				run := startObserver(t, slices.Concat([]string{"run", "parallel", setup}, knobs, flags)...)
				experiments = append(experiments, run)
			}
			for _, run := range experiments {
				group := "ackscope-" + run.await(t, func(run runs.Run) bool { return run.Result.Handled > 0 }).ID + "-main"
				groups, watches = append(groups, group), append(watches, startObserver(t, append([]string{"watch", "kafka", group}, flags...)...))
			}

			must(0, cluster[0].Signal(signal))
			watches = append(watches, startObserver(t, append([]string{"watch", "kafka", groups[0]}, flags...)...))
			for _, watch := range watches {
				watch.await(t, func(run runs.Run) bool {
					lag, read := run.Result.Gauges["lag"]
					return read && lag < 40
				})
			}
			for _, run := range experiments {
				_ = run.cmd.Wait()
				requireAll(t, onlyRun(t, run.dir), outlasted(run.cmd.ProcessState.ExitCode()))
			}
		})
	}
}

// outlasted allows an unknown fate for an ack that the node took with it.
func outlasted(code int) check {
	return func(run runs.Run) string {
		fates := run.Result.Fates
		return unless(code == 0 && run.Ended == runs.Settled && fates[runs.Handled] >= 236 && fates[runs.Handled]+fates[runs.Unknown] == 240,
			"%s exits %d, and ended as %s with %v: %s", run.Setup, code, run.Ended, fates, run.Error)
	}
}

func TestLongAWatchOutlastsARestartOfNATS(t *testing.T) {
	address := freeAddress(t)
	config := []string{"listen: " + address, fmt.Sprintf("jetstream {store_dir: %q}", t.TempDir())}
	server := startNATSAt(t, address, config...)
	natsConsumer(t, address, "orders", "poison", gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy})
	watch := startObserver(t, "watch", "nats", "orders", "orders", "--nats", address, "--patience", "1h")
	must(0, server.Signal(syscall.SIGTERM))
	watch.await(t, warns("keeps trying"))
	must(server.Wait())

	startNATSAt(t, address, config...)
	watch.await(t, hasGap)
	startConsumer(t, natsWorker("nak"), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE=orders", "ACKSCOPE_DURABLE=orders")
	watch.await(t, warns("is looping"))
}
