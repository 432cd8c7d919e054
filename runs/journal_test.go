package runs

import (
	"flag"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func count(events []Event, kind Kind) (n int) {
	for _, e := range events {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

func TestALoopIsCompactedAndStaysExact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStory(3, Rules{})
		for range 10_000 {
			s.fail("c1", 1)
			time.Sleep(time.Millisecond)
		}
		s.handle("c1", 1)
		events := s.end(Settled, true)

		if got := count(events, KindDeliver); got != DetailedAttempts+1 {
			t.Errorf("%d deliveries in full, want the first %d and the success", got, DetailedAttempts)
		}
		if got := count(events, KindRepeat); got < 90 || got > 110 {
			t.Errorf("%d slices for ten seconds, want about 100", got)
		}
		tally := Fold(events)
		if failing := tally.Result().Failing; failing.Attempts != 10_001 || failing.Fate != Handled {
			t.Errorf("got %+v", failing)
		}
		if lines := tally.Consumers[0].Lines; len(lines) != 2 || lines[0].Count != 10_000 || lines[1].Failed {
			t.Errorf("the pane has %+v, want one counting line and the success", lines)
		}
		for _, got := range tally.Failures.History(9*time.Second, 8) {
			if got < 245 || got > 255 {
				t.Errorf("a steady 1,000 a second shows as %d in a quarter second", got)
			}
		}
	})
}

func TestAViewerSeesASlowDeliveryPastTheDetailedOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStory(2, Rules{})
		s.failTimes(DetailedAttempts + 5)
		s.deliver("c1", 1)
		time.Sleep(sliceLength)
		progress := Fold(s.journal.Since(0)).Pass().Readers[0].Progress(1)
		if !progress.InHand || progress.Attempts != DetailedAttempts+6 {
			t.Errorf("got %+v", progress)
		}
	})
}

func TestUnchangedReadingsAreDropped(t *testing.T) {
	j := NewJournal()
	for _, value := range []int{0, 0, 1, 1, 0} {
		j.Record(Event{Kind: KindGauge, Name: "ready", Value: Int(value)})
		j.Record(Event{Kind: KindPosition, Reader: "main", Offset: Int(7)})
	}
	if events := j.Since(0); count(events, KindGauge) != 3 || count(events, KindPosition) != 1 {
		t.Errorf("got %+v", events)
	}
}

func TestTotalsSurviveAnyInterleaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(3, Rules{})
		for range rapid.IntRange(0, 30).Draw(t, "bursts") {
			consumer, message := rapid.SampledFrom([]string{"c1", "c2"}).Draw(t, "consumer"), rapid.IntRange(0, 2).Draw(t, "message")
			for range rapid.IntRange(1, 40).Draw(t, "failures") {
				s.fail(consumer, message)
			}
			if rapid.Bool().Draw(t, "notice") {
				s.journal.Record(Event{Kind: KindNotice, Text: "something else"})
			}
		}
		events := s.end(Budget, false)
		tally := Fold(events)
		for message, want := range s.attempts {
			if got := tally.Pass().Readers[0].Progress(message); got.Attempts != want || got.Failures != want {
				t.Fatalf("message %d has %+v after %d failures", message, got, want)
			}
		}
		if !slices.IsSortedFunc(events, func(a, b Event) int { return int(a.Micros - b.Micros) }) {
			t.Fatal("time runs backwards")
		}
	})
}
