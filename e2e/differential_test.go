//go:build lab

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

var (
	scenarios = flag.Int("scenarios", 32, "how many scenarios the differential test draws for each broker")
	seed      = flag.Uint64("seed", 1, "the seed of the differential test and the campaign")
)

func (d drawn) plan(dir string, setups []brokers.Setup) (probes.Plan, error) {
	path := filepath.Join(dir, "drawn.toml")
	writeErr := os.WriteFile(path, []byte(d.steps), 0o600)
	scenario, loadErr := probes.Load(path, setups)
	setup, setupErr := probes.FindSetup(d.setup, setups)
	if err := errors.Join(writeErr, loadErr, setupErr); err != nil {
		return probes.Plan{}, err
	}
	return scenario.Plan(setup, d.knobs)
}

// behaviour is all that must agree: the outcome, and every delivery with the broker's counters.
func behaviour(t *testing.T, runner probes.Runner, d drawn, tries int) string {
	plan, err := d.plan(t.TempDir(), runner.Connector.Setups())
	var live *probes.Live
	if err == nil {
		live, err = runner.Start(t.Context(), plan)
	}
	if err != nil {
		t.Error(err)
		return ""
	}
	outcome := live.Wait()
	if outcome.Err != nil || (outcome.Run.Ended == runs.Settled) != (d.knobs["budget"] == "") {
		t.Errorf("%s ended as %s on %s: %v", d, outcome.Run.Ended, outcome.Run.Broker, outcome.Err)
	}
	r := outcome.Run.Result
	var deliveries []runs.Event
	for _, e := range outcome.Run.Events {
		// The client then asked something else than it does in other runs, so the answers cannot be compared.
		if e.Kind == runs.KindNotice && strings.Contains(e.Text, "ahead of its poll") && tries > 1 {
			t.Logf("on %s, %s: running it again", outcome.Run.Broker, e.Text)
			return behaviour(t, runner, d, tries-1)
		}
		if e.Kind == runs.KindDeliver {
			deliveries = append(deliveries, e)
		}
	}
	if d.unordered {
		slices.SortStableFunc(deliveries, func(a, b runs.Event) int { return a.Message.N - b.Message.N })
		r.Order = slices.Sorted(slices.Values(r.Order))
	}
	var calls []string
	for _, e := range deliveries {
		calls = append(calls, fmt.Sprintf("%d(%s)", e.Message.N, report.Counters(e.Counters)))
	}
	return fmt.Sprintf("fates %v %v, order %v, readers %v, stale %v\n\tcalls %s", r.Fates, r.Unhandled, r.Order, r.ByReader, r.StaleKeys, strings.Join(calls, " "))
}

func TestLabAgreesWithTheStandIns(t *testing.T) {
	defer requireNoLeftovers(t)
	sameRules, since43 := "embedded:4.3", labNodes(t)[lab.RabbitMQ].Version >= "4.3"
	if !since43 {
		sameRules = "embedded:4.2"
	}
	store := runs.Store{Dir: t.TempDir()}
	onLab := probes.Runner{Connector: connectorFor(connect.Choices{Kafka: "lab", RabbitMQ: "lab"}), Store: store}
	onStandIn := probes.Runner{Connector: connectorFor(connect.Choices{Kafka: "embedded", RabbitMQ: sameRules}), Store: store}

	for broker, kinds := range map[string]kinds{lab.Kafka: kafkaKinds(), lab.RabbitMQ: rabbitKinds(since43)} {
		t.Run(broker, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, 0))
			var together errgroup.Group
			together.SetLimit(4)
			for n := range *scenarios {
				d := kinds.draw(random, n)
				together.Go(func() error {
					if want, got := behaviour(t, onLab, d, 5), behaviour(t, onStandIn, d, 5); got != want {
						t.Errorf("%s\nthe broker:   %s\nthe stand-in: %s", d, want, got)
					}
					return nil
				})
			}
			_ = together.Wait()
			t.Logf("compared %d scenarios with seed %d", *scenarios, *seed)
		})
	}
}
