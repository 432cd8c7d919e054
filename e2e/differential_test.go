//go:build lab

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

var (
	scenarios = flag.Int("scenarios", 20, "how many scenarios the differential test draws for each broker")
	seed      = flag.Uint64("seed", 1, "the seed of the differential test")
)

// drawn is a scenario for one consumer and one partition that is sure to settle.
type drawn struct {
	setup string
	knobs runs.Knobs
}

func oneOf(r *rand.Rand, values ...runs.KnobValue) runs.KnobValue { return values[r.IntN(len(values))] }

func between(r *rand.Rand, least, most int) runs.KnobValue {
	return runs.KnobValue(fmt.Sprint(least + r.IntN(most-least+1)))
}

// drawWorkload stays under 32 messages. With that many answers pending, a real
// RabbitMQ channel regroups them, and the order then depends on timing.
func drawWorkload(r *rand.Rand) runs.Knobs {
	messages := 1 + r.IntN(24)
	return runs.Knobs{
		"messages": between(r, messages, messages), "fail-on": between(r, 0, messages-1), "fail-times": between(r, 1, 12),
		"in-flight": oneOf(r, "1", "2", "3", "5", "10", "100"),
	}
}

func drawKafka(r *rand.Rand) drawn {
	knobs := drawWorkload(r)
	knobs["producer-batch"] = oneOf(r, "whole", "single", "single")
	if r.IntN(5) == 0 {
		return drawn{"kafka-group", knobs}
	}
	knobs["on-fail"], knobs["limit"] = oneOf(r, "release", "release", "release", "reject"), oneOf(r, "default", between(r, 2, 10), between(r, 2, 10))
	knobs["fail-times"] = oneOf(r, knobs["fail-times"], "always")
	return drawn{"kafka-share", knobs}
}

func drawRabbitMQ(r *rand.Rand) drawn {
	knobs := drawWorkload(r)
	if r.IntN(5) == 0 {
		return drawn{"rabbitmq-stream", knobs}
	}
	knobs["on-fail"], knobs["dead-letter"] = oneOf(r, "nack", "nack", "reject", "reject", "discard"), oneOf(r, "true", "false")
	knobs["limit"] = oneOf(r, "default", "none", between(r, 0, 6), between(r, 0, 6))
	knobs["fail-times"] = oneOf(r, knobs["fail-times"], knobs["fail-times"], "25")
	return drawn{"rabbitmq-quorum", knobs}
}

// behaviour is all that must agree: the outcome, and every delivery with the broker's counters.
func behaviour(t *testing.T, runner probes.Runner, d drawn, tries int) string {
	scenario, _ := probes.FindExperiment("poison")
	setup, _ := probes.FindSetup(d.setup, runner.Connector.Setups())
	plan, err := scenario.Plan(setup, d.knobs)
	var live *probes.Live
	if err == nil {
		live, err = runner.Start(t.Context(), plan)
	}
	if err != nil {
		t.Error(err)
		return ""
	}
	outcome := live.Wait()
	if outcome.Err != nil || outcome.Run.Ended != runs.Settled {
		t.Errorf("%s %s ended as %s on %s: %v", d.setup, report.Knobs(d.knobs), outcome.Run.Ended, outcome.Run.Broker, outcome.Err)
	}
	var calls []string
	for _, e := range outcome.Run.Events {
		// The client then asked something else than it does in other runs, so the answers cannot be compared.
		if e.Kind == runs.KindNotice && strings.Contains(e.Text, "ahead of its poll") && tries > 1 {
			t.Logf("on %s, %s: running it again", outcome.Run.Broker, e.Text)
			return behaviour(t, runner, d, tries-1)
		}
		if e.Kind == runs.KindDeliver {
			calls = append(calls, fmt.Sprintf("%d(%s)", e.Message.N, report.Counters(e.Counters)))
		}
	}
	r := outcome.Run.Result
	return fmt.Sprintf("%d attempts, fates %v, order %v\n\tcalls %s", r.Failing.Attempts, r.Fates, r.Order, strings.Join(calls, " "))
}

func TestLabAgreesWithTheStandIns(t *testing.T) {
	defer requireNoLeftovers(t)
	sameRules := "embedded:4.3"
	if labNodes(t)[lab.RabbitMQ].Version < "4.3" {
		sameRules = "embedded:4.2"
	}
	store := runs.Store{Dir: t.TempDir()}
	onLab := probes.Runner{Connector: connectorFor(connect.Choices{Kafka: "lab", RabbitMQ: "lab"}), Store: store}
	onStandIn := probes.Runner{Connector: connectorFor(connect.Choices{Kafka: "embedded", RabbitMQ: sameRules}), Store: store}

	for broker, draw := range map[string]func(*rand.Rand) drawn{lab.Kafka: drawKafka, lab.RabbitMQ: drawRabbitMQ} {
		t.Run(broker, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, 0))
			var together errgroup.Group
			together.SetLimit(4)
			for range *scenarios {
				d := draw(random)
				together.Go(func() error {
					if want, got := behaviour(t, onLab, d, 5), behaviour(t, onStandIn, d, 5); got != want {
						t.Errorf("%s %s\nthe broker:   %s\nthe stand-in: %s", d.setup, report.Knobs(d.knobs), want, got)
					}
					return nil
				})
			}
			_ = together.Wait()
			t.Logf("compared %d scenarios with seed %d", *scenarios, *seed)
		})
	}
}
