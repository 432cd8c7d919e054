package rabbitmq

import (
	"testing"
	"time"
)

// The broker's statistics move every five seconds, however often they are read.
func TestALoopIsSuspectedAtAnyPatienceAndPaceButOneBurstIsNot(t *testing.T) {
	for _, pause := range []time.Duration{time.Second, time.Minute} {
		for _, patience := range []time.Duration{time.Second, 10 * time.Second} {
			var looping, restarted queueWatcher
			for poll := range 40 {
				elapsed := time.Duration(poll) * pause
				at, updates := time.Time{}.Add(elapsed), int(elapsed/(5*time.Second))
				if said := looping.suspicion(reading{at, 5000 * updates, 0}, patience); said == "" && poll >= 10 {
					t.Fatalf("at %s, with a patience of %s, it suspects nothing", elapsed, patience)
				}
				if said := restarted.suspicion(reading{at, 100 * min(updates, 1), 0}, patience); said != "" {
					t.Fatalf("at %s, with a patience of %s: %s", elapsed, patience, said)
				}
			}
		}
	}
}

func TestAFewRedeliveriesAreSuspectOnlyWithNoAck(t *testing.T) {
	for acks, want := range map[int]bool{0: true, 1: false} {
		var q queueWatcher
		said := ""
		for update := range 5 {
			said = q.suspicion(reading{time.Time{}.Add(time.Duration(update) * 5 * time.Second), 5 * update, acks * update}, 10*time.Second)
		}
		if (said != "") != want {
			t.Errorf("with %d acks between readings it says %q", acks, said)
		}
	}
}
