//go:build lab

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"

	"golang.org/x/sync/errgroup"
)

var (
	scenarios = flag.Int("scenarios", 32, "how many scenarios the differential test draws for each broker")
	seed      = flag.Uint64("seed", 1, "the seed of the differential test and the campaign")
)

// Each random scenario runs on the real broker and on its stand-in, and the two must behave alike.
func TestLabAgreesWithTheStandIns(t *testing.T) {
	defer requireNoLeftovers(t)
	rabbitStandIn := byVersion(t, "embedded:4.2", "embedded:4.3")
	rabbitDelaysRetries := byVersion(t, false, true)
	store := runs.Store{Dir: t.TempDir()}
	onLab := probes.Runner{Connector: connectorWith(onTheLab...), Store: store}
	onStandIn := probes.Runner{
		Connector: connectorWith(append(slices.Clone(embedded), "--rabbitmq", rabbitStandIn)...),
		Store:     store,
	}

	byBroker := map[string]kinds{
		lab.Kafka: kafkaKinds(), lab.RabbitMQ: rabbitKinds(rabbitDelaysRetries), "bullmq": bullMQKinds(), "sqs": sqsKinds(),
	}
	productsSideBySide(slices.Sorted(maps.Keys(byBroker)), itself, func(broker string) {
		t.Run(broker, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, 0))
			var together errgroup.Group
			together.SetLimit(3)
			for n := range *scenarios {
				d := byBroker[broker].draw(random, n)
				together.Go(func() error {
					want := d.behaviour(t, onLab)
					got := d.behaviour(t, onStandIn)
					if got != want {
						t.Errorf("%s\nthe broker:   %s\nthe stand-in: %s", d, want, got)
					}
					return nil
				})
			}
			_ = together.Wait()
			t.Logf("compared %d scenarios with seed %d", *scenarios, *seed)
		})
	})
}

// behaviour runs the scenario, and describes all that must agree between a broker and its stand-in.
//
// A Kafka client sometimes fetches ahead of its poll. It has then asked the broker something else than
// in other runs, and the answers cannot be compared. So such a run is made again, up to five in all.
func (d drawn) behaviour(t *testing.T, runner probes.Runner) string {
	const mostTries = 5
	for try := 1; ; try++ {
		live, err := d.start(t, runner)
		if err != nil {
			t.Error(err)
			return ""
		}
		outcome := live.Wait()
		run := outcome.Run
		mustSettle := d.knobs["budget"] == "" // only those that cannot settle are drawn with a budget
		if outcome.Err != nil || (run.Ended == runs.Settled) != mustSettle {
			t.Errorf("%s ended as %s on %s: %v", d, run.Ended, run.Broker, outcome.Err)
		}

		earlyFetch := slices.IndexFunc(run.Events, func(e runs.Event) bool {
			return e.Kind == runs.KindNotice && strings.Contains(e.Text, "ahead of its poll")
		})
		if earlyFetch < 0 || try == mostTries {
			return d.describe(run)
		}
		t.Logf("on %s, %s: running it again", run.Broker, run.Events[earlyFetch].Text)
	}
}

func (d drawn) start(t *testing.T, runner probes.Runner) (*probes.Live, error) {
	setups := runner.Connector.Setups()
	path := filepath.Join(t.TempDir(), "drawn.toml")
	if err := os.WriteFile(path, []byte(d.steps), 0o600); err != nil {
		return nil, err
	}
	scenario, err := probes.Load(path, setups)
	if err != nil {
		return nil, err
	}
	setup, err := probes.FindSetup(d.setup, setups)
	if err != nil {
		return nil, err
	}
	plan, err := scenario.Plan(setup, d.knobs)
	if err != nil {
		return nil, err
	}
	return runner.Start(t.Context(), plan)
}

// describe returns a run's outcome, and every delivery with the broker's counters.
// Where the order among messages depends on timing, it sorts them by their numbers.
func (d drawn) describe(run runs.Run) string {
	r := run.Result
	deliveries := filtered(run.Events, ofKind(runs.KindDeliver))
	if d.unordered {
		slices.SortStableFunc(deliveries, func(a, b runs.Event) int { return a.Message.N - b.Message.N })
		r.Order = slices.Sorted(slices.Values(r.Order))
	}
	var calls []string
	for _, e := range deliveries {
		calls = append(calls, fmt.Sprintf("%d(%s)", e.Message.N, report.Counters(e.Counters)))
	}
	return fmt.Sprintf("fates %v %v, order %v, readers %v, stale %v, replayed %v\n\tcalls %s",
		r.Fates, r.Unhandled, r.Order, r.ByReader, r.StaleKeys, r.Replayed, strings.Join(calls, " "))
}
