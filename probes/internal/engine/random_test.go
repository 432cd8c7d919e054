package engine_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/internal/checker"
	"ackscope/probes/internal/engine"
	"ackscope/probes/internal/knobs"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
	"ackscope/runs/cause"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first randomly steered run on each setup")
	seeds     = flag.Uint64("steered", 4, "how many randomly steered runs to make on each setup")
)

func TestRandomStepsAtRandomMomentsKeepTheInvariants(t *testing.T) {
	runner := embeddedRunner(t)
	steerEachAtRandom(t, runner, embeddedSetups(runner))
}

// steerEachAtRandom works on all the setups at once, since the runs mostly wait.
func steerEachAtRandom(t *testing.T, runner engine.Runner, setups []brokers.Setup) {
	var together sync.WaitGroup
	for i, setup := range setups {
		together.Go(func() {
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				t.Run(fmt.Sprintf("%s seed %d", setup.Name, seed), func(t *testing.T) {
					steerAtRandom(t, runner, setup, dice{rand.New(rand.NewPCG(seed, uint64(i)))})
				})
			}
		})
	}
	together.Wait()
	if left, err := runner.Connector.(*connect.Connector).Leftovers(); len(left) > 0 || err != nil {
		t.Errorf("the ledger has %+v, %v", left, err)
	}
}

func steerAtRandom(t *testing.T, runner engine.Runner, setup brokers.Setup, d dice) {
	knobs := d.compatibleKnobs(t, setup)
	plan := planOn(t, runner, setup.Name, knobs)
	policy := engine.KnobPolicy(plan.Settings)
	if d.chance(50) {
		policy = erraticPolicy(plan, d.Uint64())
	}
	run := steer(t, runner, plan, policy)

	var story []string
	var circumstances checker.Circumstances
	for range 10 + d.IntN(20) {
		time.Sleep(oneOf[time.Duration](d, 0, 0, 1, 5, 30, 120) * time.Millisecond) // the random moment
		step := d.step()
		waiting, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		err := run.Do(waiting, step)
		cancel()
		story = append(story, fmt.Sprintf("%s %s%s: %v", step.Do, step.Reader, step.Consumer, err))
		if err != nil && !errors.As(err, new(*engine.Refusal)) && !errors.Is(err, engine.ErrInterrupted) {
			t.Errorf("%s was neither taken nor refused: %v", step.Do, err)
		}
		if err == nil && step.Consumer != "" {
			circumstances.SingleDepartures++
		}
	}
	if d.chance(25) {
		run.stop()
	}
	run.Finish()
	<-run.done

	for _, broken := range brokenInvariants(run, circumstances) {
		t.Error(broken)
	}
	if t.Failed() {
		t.Logf("with %v, the steps were:\n%s", knobs, strings.Join(story, "\n"))
		keepForReading(t, run.outcome.Path)
	}
}

// brokenInvariants holds the run to those of the campaign, and its result to its saved events.
func brokenInvariants(run *steered, circumstances checker.Circumstances) (broken []string) {
	if run.outcome.Err != nil {
		broken = append(broken, run.outcome.Err.Error())
	}
	file, readErr := os.ReadFile(run.outcome.Path)
	saved, loadErr := runs.Load(run.outcome.Path)
	if readErr != nil || loadErr != nil {
		return append(broken, fmt.Sprint("the run was not saved: ", errors.Join(readErr, loadErr)))
	}
	saved.Result = runs.Fold(saved.Events).Result()
	cause.Fill(&saved)
	if !reflect.DeepEqual(saved.Result, run.outcome.Run.Result) {
		broken = append(broken, "the saved events give another result")
	}
	return append(broken, checker.Check(file, circumstances)...)
}

// keepForReading copies a failed run's file to where `go test -artifacts` keeps it.
func keepForReading(t *testing.T, path string) {
	if data, err := os.ReadFile(path); err == nil {
		_ = os.WriteFile(t.ArtifactDir()+"/run.json", data, 0o600)
	}
}

// erraticPolicy fails a quarter of all deliveries, each with any verb that the run can give.
// Its answer depends only on the message and the attempt, and not on the order of the calls.
func erraticPolicy(plan scenario.Plan, seed uint64) engine.Policy {
	var verbs []string
	for _, verb := range plan.Setup.Verbs {
		if verb.Name != runs.VerbSetAside || plan.Settings.OnFail == verb.Name {
			verbs = append(verbs, verb.Name)
		}
	}
	return func(_ context.Context, delivery engine.Delivery) engine.Answer {
		d := dice{rand.New(rand.NewPCG(seed+uint64(delivery.Message), uint64(delivery.Attempt)))}
		answer := engine.Answer{Work: oneOf[time.Duration](d, 0, 0, 2, 40) * time.Millisecond}
		if !delivery.Fixed && d.chance(25) {
			answer.Verb = oneOf(d, verbs...)
		}
		return answer
	}
}

// dice draws the parts of a run.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// compatibleKnobs draws knobs until the setup has no conflict between them. A value that it cannot read fails the test.
func (d dice) compatibleKnobs(t *testing.T, setup brokers.Setup) runs.Knobs {
	for {
		drawn := d.knobs(setup)
		var settings knobs.Settings
		for _, knob := range knobs.Of(setup) {
			if _, err := knob.Read(&settings, cmp.Or(drawn[knob.Name], knob.Default)); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := scenario.Blank("steered").Plan(setup, scenario.LayerOf(drawn)); err == nil {
			return drawn
		}
	}
}

// rareValues are for the knobs that most runs leave at their default. Each is drawn in a third of the runs.
var rareValues = map[string][]runs.KnobValue{
	"ack":              {"before", "auto"},
	"in-progress":      {"10ms", "300ms"},
	"durable":          {"false"},
	"pending-limit":    {"1", "3"},
	"commit":           {"3", "50ms"},
	"commit-on-revoke": {"true"},
	"poll-interval":    {"2s"},
	"heartbeat":        {"1s"},
	"ttl":              {"100ms", "1s"},
	"max-length":       {"1", "5"},
	"overflow":         {"drop-head", "reject-publish"},
	"retry-queue":      {"50ms"},
	"segment-bytes":    {"200"},
	"max-stalled":      {"0", "3"},
	"handler":          {"blocking"},
}

func (d dice) knobs(setup brokers.Setup) runs.Knobs {
	choices := map[string][]runs.KnobValue{
		"limit":            {"default", "2", "3"},
		"in-flight":        {"1", "2", "5", "50"},
		"ack-timeout":      {"default", "1s"},
		"session-timeout":  {"2s"},
		"stalled-interval": {"200ms"},
		"partitions":       {"1", "2", "3"},
		"max-ack-pending":  {"1", "3", "1000"},
		"offset-reset":     {"earliest", "earliest", "latest"},
		"retention":        {"keep", "keep", "1s"},
	}
	if setup.Compacts {
		choices["retention"] = append(choices["retention"], "compact")
	}
	// From RabbitMQ 4.3, only the queues that have a limit have a consumer timeout.
	if !setup.HasKnob("limit") {
		delete(choices, "ack-timeout")
	}
	if setup.Product == "SQS" {
		choices["ttl"] = []runs.KnobValue{"default"} // it takes none that is under a minute
	}
	// A share group has a dead-letter topic only from Kafka 4.4.
	if !setup.Keeps {
		choices["dead-letter"] = []runs.KnobValue{"false", "true"}
	}
	drawn := runs.Knobs{
		"budget":     "4s",
		"work":       oneOf[runs.KnobValue](d, "0s", "5ms", "40ms"),
		"keys":       oneOf[runs.KnobValue](d, "1", "3"),
		"fail-times": oneOf[runs.KnobValue](d, "always", "1", "3"),
		"fail-after": oneOf[runs.KnobValue](d, "0s", "0s", "30ms"),
		"on-fail":    runs.KnobValue(oneOf(d, setup.Verbs...).Name),
	}
	for _, knob := range setup.Knobs {
		if values := choices[knob.Name]; values != nil {
			drawn[knob.Name] = oneOf(d, values...)
		} else if values := rareValues[knob.Name]; values != nil && d.chance(33) {
			drawn[knob.Name] = oneOf(d, values...)
		}
	}
	// Only some setups take these values of knobs that others have too.
	for _, knob := range knobs.Of(setup) {
		value := map[string]string{"keys": "none", "in-flight": "unlimited"}[knob.Name]
		if slices.Contains(knob.Choices, value) && d.chance(20) {
			drawn[knob.Name] = runs.KnobValue(value)
		}
	}
	return drawn
}

// step draws any step, whether or not it makes sense at this moment.
func (d dice) step() scenario.Step {
	consumer := oneOf(d, "c1", "c1", "c2", "c3")
	reader := oneOf(d, "", "", "", "other")
	weighted := []struct {
		weight int
		step   scenario.Step
	}{
		{18, scenario.Step{Do: scenario.Start, Reader: reader, Consumers: oneOf(d, 1, 1, 2)}},
		{20, publish(1 + d.IntN(8))},
		{5, publishPoison},
		{3, scenario.Step{Do: scenario.Publish, Count: 1, Key: oneOf(d, "a", "k1"), Tombstone: d.chance(50)}},
		{15, crash(consumer)},
		{8, scenario.Step{Do: scenario.Stop, Consumer: consumer}},
		{4, scenario.Step{Do: scenario.Stop, Reader: reader}},
		{8, scenario.Step{Do: scenario.Settle, Reader: reader}},
		{4, scenario.Step{Do: scenario.Wait, Length: 50 * time.Millisecond}},
		{4, scenario.Step{Do: scenario.Trim, Through: runs.OptInt{N: d.IntN(10), Set: d.chance(80)}}},
		{3, scenario.Step{Do: scenario.Compact, KeepTombstones: d.chance(50)}},
		{2, scenario.Step{Do: scenario.Fix}},
		{3, scenario.Step{Do: scenario.Resume}},
		{2, scenario.Step{Do: scenario.Rewind}},
	}
	var urn []scenario.Step
	for _, entry := range weighted {
		for range entry.weight {
			urn = append(urn, entry.step)
		}
	}
	return oneOf(d, urn...)
}
