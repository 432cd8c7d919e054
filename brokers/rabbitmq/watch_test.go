package rabbitmq

import (
	"strings"
	"testing"
	"time"
)

// follow gives a trend a minute of readings, one a second. The broker's statistics move every five.
func follow(after func(updates int) reading) *trend {
	t := new(trend)
	for second := range 60 {
		r := after(second / 5)
		r.at = time.Unix(int64(second), 0)
		t.add(r, 10*time.Second)
	}
	return t
}

func TestALoopIsSuspectedAtAnyPatienceAndPaceButOneBurstIsNot(t *testing.T) {
	for _, pause := range []time.Duration{time.Second, time.Minute} {
		for _, patience := range []time.Duration{time.Second, 10 * time.Second} {
			var looping, restarted trend
			for poll := range 40 {
				elapsed := time.Duration(poll) * pause
				at, updates := time.Time{}.Add(elapsed), int(elapsed/(5*time.Second))
				looping.add(reading{at: at, counts: counts{redelivered: 5000 * updates}}, patience)
				if looping.redeliveryLoop() == "" && poll >= 10 {
					t.Fatalf("at %s, with a patience of %s, it suspects nothing", elapsed, patience)
				}
				restarted.add(reading{at: at, counts: counts{redelivered: 100 * min(updates, 1)}}, patience)
				if said := restarted.redeliveryLoop(); said != "" {
					t.Fatalf("at %s, with a patience of %s: %s", elapsed, patience, said)
				}
			}
		}
	}
}

func TestAFewRedeliveriesAreSuspectOnlyWithNoAck(t *testing.T) {
	for acks, want := range map[int]bool{0: true, 1: false} {
		said := follow(func(n int) reading { return reading{counts: counts{redelivered: 5 * n, acked: acks * n}} }).redeliveryLoop()
		if (said != "") != want {
			t.Errorf("with %d acks between readings it says %q", acks, said)
		}
	}
}

func TestQuietIsNotHealthy(t *testing.T) {
	for name, c := range map[string]struct {
		after func(n int) reading
		want  string
	}{
		"an idle queue": {func(int) reading { return reading{consumers: 1} }, ""},
		"a backlog that is being worked off": {func(n int) reading {
			return reading{counts: counts{delivered: 10 + 3*n, acked: 3 * n}, ready: 500, unacked: 10, consumers: 1}
		}, ""},
		"a few rejects among many acks": {func(n int) reading { return reading{counts: counts{delivered: 101 * n, acked: 100 * n}, consumers: 1} }, ""},
		"a restart of the broker":       {func(n int) reading { return reading{counts: counts{delivered: n % 6, acked: n % 6}, consumers: 1} }, ""},
		"a full prefetch": {func(int) reading {
			return reading{counts: counts{delivered: 3}, ready: 4, unacked: 3, consumers: 1}
		}, "stuck consumer: no ack for 59s, with 3 unacked and 4 ready"},
		"a hung consumer with no prefetch limit": {func(n int) reading {
			return reading{counts: counts{delivered: 1 + 5*n}, unacked: 1 + 5*n, consumers: 1}
		}, "stuck consumer: no ack for 59s, with 56 unacked"},
		"rejects behind a large prefetch": {func(n int) reading {
			return reading{counts: counts{delivered: 250 + 5*n}, ready: 900, unacked: 250, consumers: 1}
		}, "rejects everything"},
		"no consumer":                  {func(int) reading { return reading{ready: 4} }, "no consumer, and 4 ready"},
		"a cycle through a TTL":        {func(n int) reading { return reading{counts: counts{delivered: 50 * n}, consumers: 1} }, "retry cycle: 550 deliveries against 0 acks"},
		"a cycle of 25 s":              {func(n int) reading { return reading{counts: counts{delivered: n / 5}, consumers: 1} }, "retry cycle: 2 deliveries"},
		"a cycle beside other traffic": {func(n int) reading { return reading{counts: counts{delivered: 60 * n, acked: 10 * n}, consumers: 1} }, "retry cycle"},
		"one reject":                   {func(n int) reading { return reading{counts: counts{delivered: n / 10}, consumers: 1} }, "too few of them"},
	} {
		trend := follow(c.after)
		said := trend.redeliveryLoop() + trend.retryCycle(true) + trend.stall()
		if said == "" {
			said = trend.tooEarly()
		}
		if !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("of %s it says %q, want %q", name, said, c.want)
		}
	}
}
