//go:build lab

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	"ackscope/runs/report"
)

func TestLabIsCleanAfterASignal(t *testing.T) {
	defer requireNoLeftovers(t)
	setups := []string{"kafka-group", "kafka-share", "rabbitmq-quorum", "rabbitmq-stream", superStream, bullMQ, sqsFIFO}
	productsSideBySide(setups, itself, func(setup string) {
		t.Run(setup, func(t *testing.T) {
			for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
				testInterrupt(t, signal, setup, onTheLab...)
			}
		})
	})
}

func TestLabCleansUpAfterAKilledRunOnEverySetup(t *testing.T) {
	defer requireNoLeftovers(t)
	// The settings add to what the runs create, so that clean meets more kinds of thing.
	for setup, settings := range map[string]string{
		"kafka-group":          "on-fail=set-aside",
		"kafka-share":          "limit=3 ack-timeout=40s",
		"rabbitmq-quorum":      "",
		"rabbitmq-stream":      "on-fail=set-aside",
		"rabbitmq-superstream": "on-fail=set-aside partitions=2",
		bullMQ:                 "",
		sqsFIFO:                "",
	} {
		kill(t, setup, slices.Concat(onTheLab, setFlags(settings))...)
	}
	assertCount(t, mustExit(t, 0, "clean"), "removed", 19)
}

// disposableBrokers are one of each product that a test may harm, all behind one network.
type disposableBrokers struct {
	addresses connect.Flags // through the network
	network   *network
	processes []*os.Process
	held      func() []string // lists all that they hold
}

func startDisposableBrokers(t *testing.T) disposableBrokers {
	kafka := startKafka(t, 1, nil, slices.Concat(oneNode, shortKafkaTimers)...)[0]
	rabbit := startRabbit(t)
	nats := startNATS(t)
	valkey, valkeyProcess := startInOwnLab(t, "bullmq", "valkey")
	elasticMQ, elasticMQProcess := startInOwnLab(t, "sqs", "elasticmq")
	network := newNetwork(t)
	return disposableBrokers{
		addresses: connect.Flags{
			"kafka":    network.forward(kafka.address),
			"rabbitmq": network.forwardRabbit(rabbit.Node),
			"nats":     network.forward(nats.address),
			"redis":    network.forwardURL(valkey.Address),
			"sqs":      network.forwardURL(elasticMQ.Address),
		},
		network:   network,
		processes: []*os.Process{kafka.Process, rabbit.Process, nats.Process, valkeyProcess, elasticMQProcess},
		held: func() []string {
			return slices.Concat(heldByKafka(t, kafka.address), heldByRabbitMQ(t, rabbit.Node), heldByNATS(t, nats.address),
				heldByValkey(valkey.Address), heldBySQS(t, elasticMQ.Address))
		},
	}
}

// startInOwnLab starts a broker in a lab that ends with the test, and finds its process of that name.
func startInOwnLab(t *testing.T, broker, process string) (lab.Node, *os.Process) {
	own := lab.Lab{StateDir: t.TempDir(), CacheDir: lab.Default().CacheDir}
	t.Cleanup(func() { must(own.Down(cleanUpContext(t), broker)) })
	node := must(own.Up(t.Context(), broker, lab.Options{Progress: func(string) {}}))
	pid := must(os.ReadFile(filepath.Join(own.StateDir, broker, process+".pid")))
	return node, must(os.FindProcess(must(strconv.Atoi(string(pid)))))
}

func (d disposableBrokers) flags() (flags []string) {
	for flag, address := range d.addresses {
		flags = append(flags, "--"+flag, address)
	}
	return flags
}

func (d disposableBrokers) signal(signal os.Signal) {
	for _, process := range d.processes {
		_ = process.Signal(signal)
	}
}

func TestLabALostBrokerGivesAnErrorAndNoVerdict(t *testing.T) {
	d := startDisposableBrokers(t)
	for _, fault := range []struct {
		name       string
		harm, mend func()
	}{
		{"cut off", d.network.cut, d.network.mend},
		{"stalled", func() { d.signal(syscall.SIGSTOP) }, func() { d.signal(syscall.SIGCONT) }},
		{"killed", func() { d.signal(syscall.SIGKILL) }, nil},
	} {
		t.Run(fault.name, func(t *testing.T) {
			goroutinesBefore := goleak.IgnoreCurrent()
			d.loseMidRun(t, fault.harm)
			if fault.mend != nil {
				fault.mend()
				mustExit(t, 0, append([]string{"clean"}, d.flags()...)...)
				requireEmpty(t, d.held)
			}
			http.DefaultClient.CloseIdleConnections()
			eventually(t, func() error { return goleak.Find(goroutinesBefore) })
		})
	}
	// What the runs left on the killed brokers can never be cleaned, and must not trouble a later test.
	if err := os.RemoveAll(sharedLedger()); err != nil {
		t.Fatal(err)
	}
}

// loseMidRun starts two runs on every setup, calls harm, and wants each run to report a lost broker.
// One of the two is the real program. The other is in this process, where its goroutines can be counted.
func (d disposableBrokers) loseMidRun(t *testing.T, harm func()) {
	// With the shared ledger, `ackscope clean` also knows the runs of this process.
	connector := connect.Open(connect.Config{Flags: d.addresses, Ledger: sharedLedger()})
	runner := probes.Runner{Connector: connector, Store: runs.Store{Dir: t.TempDir()}}
	poison := must(probes.FindExperiment("poison"))
	knobs := runs.Knobs{"messages": "3000", "work": "200ms", "fail-on": "none", "budget": "1h"}
	flags := slices.Concat(d.flags(), setFlags(report.Knobs(knobs)))

	var awaitEnds []func()
	for _, setup := range runner.Connector.Setups() {
		dir := t.TempDir()
		cmd, stdout := startSlowRun(t, setup.Name, dir, flags...)
		go func() { _, _ = io.Copy(io.Discard, stdout) }()
		awaitEnds = append(awaitEnds, func() {
			assertExitsWith(t, cmd, 3)
			requireLost(t, onlyRun(t, dir))
		})

		plan := must(poison.Plan(setup, knobs))
		live, err := runner.Start(t.Context(), plan)
		if err != nil {
			t.Fatal(err)
		}
		eventually(t, func() error {
			if runs.Fold(live.Since(0)).Result().Handled == 0 {
				return fmt.Errorf("%s handles nothing", setup.Name)
			}
			return nil
		})
		awaitEnds = append(awaitEnds, func() { requireLost(t, live.Wait().Run) })
	}

	harm()
	harmed := time.Now()
	var all sync.WaitGroup
	for _, awaitEnd := range awaitEnds {
		all.Go(awaitEnd)
	}
	all.Wait()
	t.Logf("the last run ended %s after the fault", time.Since(harmed).Round(time.Second))
}

// requireLost wants a run of loseMidRun to end in an error, with an unknown fate for all that it had not handled.
func requireLost(t *testing.T, run runs.Run) {
	assertEnded(t, run, runs.Errored)
	if !strings.Contains(run.Error, "lost ") {
		t.Errorf("the error of %s is %q", run.Setup, run.Error)
	}
	fates := run.Result.Fates
	if fates[runs.Unknown] == 0 || fates[runs.Handled]+fates[runs.Unknown] != 3000 {
		t.Errorf("%s ended with %v", run.Setup, fates)
	}
}
