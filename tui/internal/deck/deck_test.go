package deck

import (
	"flag"
	"os"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"ackscope/runs"
	"ackscope/runs/recorded"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func drawRun(t *rapid.T, label string) *runs.Run {
	entries := recorded.List()
	run, err := entries[rapid.IntRange(0, len(entries)-1).Draw(t, label)].Open()
	if err != nil {
		t.Fatal(err)
	}
	return &run
}

// visible is all that a screen can get from a tally, without the caches that a clone may have in another state.
func visible(tally *runs.Tally) []any {
	return []any{tally.Applied(), tally.Result(), tally.Consumers, tally.Pass(), tally.Notices, tally.Failures, tally.Batches, tally.Now}
}

func TestAnyWayToAPlaceGivesTheStateOfPlayingStraightThere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sources := []runs.Source{drawRun(t, "a"), drawRun(t, "b")}[:rapid.IntRange(1, 2).Draw(t, "tracks")]
		d, direction := New(sources...), rapid.SampledFrom([]int{-1, 1})
		t.Repeat(map[string]func(*rapid.T){
			"step": func(t *rapid.T) { d.Step(direction.Draw(t, "direction")) },
			"jump": func(t *rapid.T) { d.JumpToFailure(direction.Draw(t, "direction")) },
			"scrub": func(t *rapid.T) {
				d.SeekTime(d.Length() / 100 * time.Duration(rapid.IntRange(-5, 105).Draw(t, "percent")))
			},
			"play": func(*rapid.T) {
				d.Toggle()
				d.Advance(100 * time.Millisecond)
			},
			"there and back": func(t *rapid.T) {
				d.Step(+1)
				before, steps := d.place, 0
				for ; steps < 5 && d.place > 0; steps++ {
					d.Step(-1)
				}
				for range steps {
					d.Step(+1)
				}
				if d.place != before {
					t.Fatalf("%d steps back and forward lead from %d to %d", steps, before, d.place)
				}
			},
			"": func(t *rapid.T) {
				applied := 0
				for track, source := range sources {
					got := d.Tally(track)
					applied += got.Applied()
					if !reflect.DeepEqual(visible(got), visible(runs.Fold(source.Since(0)[:got.Applied()]))) {
						t.Fatalf("track %d differs after %d events", track, got.Applied())
					}
					if later := source.Since(got.Applied()); got.Begun && (got.Now-got.Began > d.Clock() || len(later) > 0 && later[0].At()-got.Began < d.Clock()) {
						t.Fatalf("track %d is off the clock at %s", track, d.Clock())
					}
				}
				if applied != d.place {
					t.Fatalf("%d events are applied at place %d", applied, d.place)
				}
			},
		})
	})
}

func TestTheClockWaitsForTheSlowerStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quick, slow := runs.NewJournal(), runs.NewJournal()
		d := New(quick, slow)
		pass := func(elapsed time.Duration) {
			time.Sleep(elapsed)
			d.Advance(elapsed)
		}
		quick.Record(runs.Event{Kind: runs.KindBegin})
		pass(time.Second)
		quick.Record(runs.Event{Kind: runs.KindEnd, Ended: runs.Settled})
		if pass(time.Second); d.Clock() != 0 || d.Tally(0).Ended != "" {
			t.Fatalf("the clock is at %s before both have begun", d.Clock())
		}
		slow.Record(runs.Event{Kind: runs.KindBegin})
		if pass(500 * time.Millisecond); d.Clock() != 500*time.Millisecond || d.Tally(0).Ended != "" {
			t.Fatalf("the quick run is ahead at %s", d.Clock())
		}
		slow.Record(runs.Event{Kind: runs.KindEnd, Ended: runs.Settled})
		if pass(time.Second); !d.AtEnd() || d.Playing || d.Clock() != time.Second || d.Tally(0).Ended == "" {
			t.Fatalf("it is not over at %s", d.Clock())
		}
	})
}

func TestAFileWithNoEventsOrWithTimeGoingBackPlays(t *testing.T) {
	for _, events := range [][]runs.Event{nil, {{Micros: 9, Kind: runs.KindBegin}, {Micros: 1e15, Kind: runs.KindFail}, {Micros: -5, Kind: runs.KindAck}}} {
		d := New(&runs.Run{Events: events})
		d.Step(-1)
		d.SeekTime(d.Length())
		if !d.AtEnd() || d.Tally(0).Applied() != len(events) {
			t.Errorf("it stops after %d of %d events", d.Tally(0).Applied(), len(events))
		}
	}
}
