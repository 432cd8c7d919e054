package witness

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ackscope/runs"
)

var ack, nack = Answer{Verb: "ack"}, Answer{Verb: "nack", Failed: true}

func witnessed(act func(w *Witness)) (runs.Result, []runs.Event) {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Observed: true, Open: true}})
	w := New(journal, runs.Rules{})
	act(w)
	w.Close()
	journal.Record(runs.Event{Kind: runs.KindAudit, Reader: Reader})
	journal.Record(runs.Event{Kind: runs.KindEnd, Ended: runs.Cancelled})
	return runs.Fold(journal.Since(0)).Result(), journal.Since(0)
}

func nackIntoALoop(w *Witness, pane *Pane, key string) {
	for i := range 60 {
		w.Answer(w.Deliver(pane, Arrival{Key: key, Again: i > 0}), nack)
	}
}

func TestAFloodKeepsExactTotalsALateLoopAndTheLatestMessages(t *testing.T) {
	const messages, retriedEvery, loopFrom = 200_000, 10, 150_000
	result, events := witnessed(func(w *Witness) {
		pane := w.Join("orders")
		for i := range messages {
			key := fmt.Sprint("id ", i)
			if i%retriedEvery == 0 {
				w.Answer(w.Deliver(pane, Arrival{Key: key}), nack)
			}
			w.Answer(w.Deliver(pane, Arrival{Key: key, Again: i%retriedEvery == 0}), ack)
			if i >= loopFrom {
				w.Answer(w.Deliver(pane, Arrival{Key: "id poison", Again: i > loopFrom}), nack)
			}
			if i%1000 == 0 {
				w.Flush()
			}
		}
	})
	loops := messages - loopFrom
	if want := (runs.Counters{"ack": messages, "nack": messages/retriedEvery + loops}); !reflect.DeepEqual(result.Answers, want) ||
		!reflect.DeepEqual(result.Fates, map[runs.Fate]int{runs.Handled: messages, runs.Looping: 1}) || result.Failing.ID != "id poison" || result.Failing.Attempts != loops {
		t.Errorf("it gives %+v, and %+v", result, result.Failing)
	}
	latest := runs.Fold(events)
	if id := latest.Placement(latest.Plan.Messages - 1).ID; id != fmt.Sprint("id ", messages-1) || len(events) > messages/20 {
		t.Errorf("%d events, and the last message in detail has %s", len(events), id)
	}
}

func TestAConsumerThatKeepsReconnectingKeepsItsPane(t *testing.T) {
	result, events := witnessed(func(w *Witness) {
		for i := range 20_000 {
			pane := w.Join("orders")
			w.Answer(w.Deliver(pane, Arrival{Key: "id a", Again: i > 0}), nack)
			w.Leave(pane, "connection lost")
		}
	})
	if len(result.PerConsumer) != 1 || result.Answers["nack"] != 20_000 || len(events) > 1000 {
		t.Errorf("%d events give %+v", len(events), result)
	}
}

func TestALoopThatHasStoppedComingIsNotCalledOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for attached, want := range map[bool]runs.Fate{true: runs.Unknown, false: runs.Looping} {
			result, _ := witnessed(func(w *Witness) {
				pane := w.Join("orders")
				nackIntoALoop(w, pane, "id a")
				if !attached {
					w.Leave(pane, "closed")
				}
				time.Sleep(time.Minute)
			})
			if result.Failing.Fate != want {
				t.Errorf("with a consumer attached=%v it is %s", attached, result.Failing.Fate)
			}
		}
	})
}

func TestALoopIsWithdrawnWhileItStaysAwayAndRaisedWhenItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, _ := witnessed(func(w *Witness) {
			pane := w.Join("orders")
			nackIntoALoop(w, pane, "id a")
			time.Sleep(time.Minute)
			w.Flush()
			if live := runs.Fold(w.journal.Since(0)).Result(); live.Failing.Fate != runs.Unknown || len(runs.InForce(live.Warnings)) > 0 {
				t.Errorf("while it is away it is %s, with %v", live.Failing.Fate, live.Warnings)
			}
			w.Answer(w.Deliver(pane, Arrival{Key: "id a", Again: true}), nack)
		})
		if f := result.Failing; f.Fate != runs.Looping || !strings.Contains(f.Evidence, "61 times") || len(runs.InForce(result.Warnings)) != 1 {
			t.Errorf("once it is back it is %+v, with %v", f, result.Warnings)
		}
	})
}

func TestALoopWithADelayIsStillOneBetweenItsTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, _ := witnessed(func(w *Witness) {
			pane := w.Join("orders")
			for i := range 60 {
				w.Answer(w.Deliver(pane, Arrival{Key: "id a", Again: i > 0}), nack)
				time.Sleep(10 * time.Second)
			}
		})
		if result.Failing.Fate != runs.Looping || len(runs.InForce(result.Warnings)) != 1 {
			t.Errorf("it is %s, with %v", result.Failing.Fate, result.Warnings)
		}
	})
}

func TestTheWarningTurnsFromALoopThatIsOverToTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, _ := witnessed(func(w *Witness) {
			pane := w.Join("orders")
			for _, key := range []string{"id a", "id b"} {
				time.Sleep(time.Minute)
				nackIntoALoop(w, pane, key)
			}
		})
		if inForce := runs.InForce(result.Warnings); len(inForce) != 1 || !strings.Contains(inForce[0].Text, "id b") {
			t.Errorf("it says %v", result.Warnings)
		}
	})
}

func TestNoticesInALoopAreThinned(t *testing.T) {
	if _, events := witnessed(func(w *Witness) {
		for range 10_000 {
			w.Notice("closed")
		}
	}); len(events) < mostNotices || len(events) > 2*mostNotices {
		t.Errorf("%d events", len(events))
	}
}
