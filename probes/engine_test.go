package probes

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/brokers/nats"
	"ackscope/runs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newRunner(t *testing.T, choices connect.Choices) Runner {
	t.Helper()
	connector := connect.New(choices, lab.Lab{StateDir: t.TempDir()})
	return Runner{Connector: connector, Store: runs.Store{Dir: filepath.Join(t.TempDir(), "runs")}}
}

func start(t *testing.T, runner Runner, experiment, setup string, overrides runs.Knobs) *Live {
	t.Helper()
	plan, err := planFor(experiment, setup, overrides)
	if err != nil {
		t.Fatal(err)
	}
	live, err := runner.Start(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return live
}

// startLoop returns once the failing message is looping and all others are handled.
func startLoop(t *testing.T, runner Runner) *Live {
	t.Helper()
	live := start(t, runner, "poison", "nats-limits", runs.Knobs{"limit": "none", "in-flight": "10"})
	for tally := new(runs.Tally); ; {
		select {
		case <-live.Done():
			t.Fatalf("the run ended before it looped: %+v", live.Wait().Run.Result)
		case <-time.After(checkInterval):
		}
		tally.CatchUp(live)
		if r := tally.Pass().Reader("main"); r != nil && r.Resolved() == 99 && tally.Fate(r, 10) == runs.Looping {
			return live
		}
	}
}

func requireSaved(t *testing.T, outcome Outcome) {
	t.Helper()
	saved, err := runs.Load(outcome.Path)
	if err != nil {
		t.Fatal(err)
	}
	if again := runs.Fold(saved.Events).Result(); !reflect.DeepEqual(again, saved.Result) || !reflect.DeepEqual(again, outcome.Run.Result) {
		t.Errorf("the file stores\n%+v\nbut its events give\n%+v", saved.Result, again)
	}
}

func TestASavedResultFollowsFromTheSavedEvents(t *testing.T) {
	runner := newRunner(t, connect.Choices{})
	for _, scenario := range Catalog() {
		for _, setup := range setups() {
			t.Run(scenario.Name+" on "+setup.Name, func(t *testing.T) {
				t.Parallel()
				outcome := start(t, runner, scenario.Name, setup.Name, runs.Knobs{"messages": "30", "work": "1ms", "fail-times": "60"}).Wait()
				if outcome.Err != nil || outcome.Run.Ended != runs.Settled {
					t.Errorf("it ended as %s: %v", outcome.Run.Ended, outcome.Err)
				}
				requireSaved(t, outcome)
			})
		}
	}
}

func TestHandlersWaitForConsumersAndConfirmations(t *testing.T) {
	events := start(t, newRunner(t, connect.Choices{}), "parallel", "nats-workqueue", runs.Knobs{"work": "0s"}).Wait().Run.Events
	first := slices.IndexFunc(events, func(e runs.Event) bool { return e.Kind == runs.KindDeliver })
	if before := runs.Fold(events[:first]); before.Published != 120 || len(before.Consumers) != 6 {
		t.Errorf("a handler ran with %d messages confirmed and %d consumers attached", before.Published, len(before.Consumers))
	}
}

func TestAStoppedLoopIsJudgedAndSaved(t *testing.T) {
	live := startLoop(t, newRunner(t, connect.Choices{}))
	live.Stop()
	outcome := live.Wait()
	if want := (map[runs.Fate]int{runs.Handled: 99, runs.Looping: 1}); outcome.Err != nil || outcome.Run.Ended != runs.Cancelled || !maps.Equal(outcome.Run.Result.Fates, want) {
		t.Errorf("ended as %s with %v: %v", outcome.Run.Ended, outcome.Run.Result.Fates, outcome.Err)
	}
	requireSaved(t, outcome)
}

func TestARunStoppedAtOnceIsSaved(t *testing.T) {
	live := start(t, newRunner(t, connect.Choices{}), "order", "nats-limits", runs.Knobs{"work": "1h"})
	live.Stop()
	outcome := live.Wait()
	if outcome.Err != nil || outcome.Run.Ended != runs.Cancelled || outcome.Run.Result.Fates[runs.Pending] != 10 {
		t.Errorf("ended as %s with %v: %v", outcome.Run.Ended, outcome.Run.Result.Fates, outcome.Err)
	}
	requireSaved(t, outcome)
}

func TestTheBudgetCutsAHandlerShort(t *testing.T) {
	outcome := start(t, newRunner(t, connect.Choices{}), "order", "nats-limits", runs.Knobs{"work": "1h", "budget": "50ms"}).Wait()
	if outcome.Err != nil || outcome.Run.Ended != runs.Budget || outcome.Run.Result.Fates[runs.Pending] != 10 {
		t.Errorf("ended as %s with %v: %v", outcome.Run.Ended, outcome.Run.Result.Fates, outcome.Err)
	}
}

func TestALostBrokerGivesNoVerdict(t *testing.T) {
	server, err := nats.Embedded()[0].Start()
	if err != nil {
		t.Fatal(err)
	}
	live := startLoop(t, newRunner(t, connect.Choices{NATS: server.Address()}))
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	outcome := live.Wait()
	if run := outcome.Run; outcome.Err == nil || run.Ended != runs.Errored || run.Error == "" || run.Result.Failing.Fate != runs.Unknown {
		t.Errorf("ended as %s with %+v: %v", run.Ended, run.Result.Failing, outcome.Err)
	}
	requireSaved(t, outcome)
}

func TestARunOutlivesItsFolder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	runner := newRunner(t, connect.Choices{})
	live := startLoop(t, runner)
	if err := os.Remove(runner.Store.Dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(runner.Store.Dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	live.Stop()
	outcome := live.Wait()
	if outcome.Err == nil || !strings.Contains(outcome.Err.Error(), outcome.Path) {
		t.Errorf("the error does not say where the run is: %v", outcome.Err)
	}
	requireSaved(t, outcome)
}
