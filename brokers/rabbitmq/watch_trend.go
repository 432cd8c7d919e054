package rabbitmq

import (
	"fmt"
	"time"
)

// fewestSuspect is how many failures it takes for a suspicion while there are acks. A restart or two of a consumer make fewer.
const fewestSuspect = 20

// counts are a queue's running totals. Deliveries with auto-ack are apart from the others.
type counts struct{ delivered, autoAcked, redelivered, acked int }

func (c counts) minus(earlier counts) counts {
	return counts{
		c.delivered - earlier.delivered, c.autoAcked - earlier.autoAcked,
		c.redelivered - earlier.redelivered, c.acked - earlier.acked,
	}
}

func (c counts) plus(more counts) counts {
	return counts{
		c.delivered + more.delivered, c.autoAcked + more.autoAcked,
		c.redelivered + more.redelivered, c.acked + more.acked,
	}
}

// reading is a queue's statistics at one moment.
type reading struct {
	counts
	at                        time.Time
	ready, unacked, consumers int
}

// trend follows a queue's readings, and words the suspicions that they raise.
type trend struct {
	// window is how long something must last: the patience, and at least two updates of the statistics.
	window time.Duration
	total  counts // since the watch began
	began  time.Time

	recent       []reading // those within the window, and the one before
	lastAck      reading   // the first that had the present count of acks
	risesUnacked int       // the readings since then that had more deliveries
	lastProgress time.Time // when something was last answered, or nothing waited
}

// interrupt forgets what was under way. Consumers may have been cut off as long as the watch was.
func (t *trend) interrupt() { t.recent = nil }

func (t *trend) now() reading { return t.recent[len(t.recent)-1] }

func (t *trend) add(now reading, patience time.Duration) {
	t.window = max(patience, statisticsPatience)
	if t.began.IsZero() {
		t.began = now.at
	}
	var step counts
	if len(t.recent) > 0 {
		step = now.minus(t.now().counts)
	}
	// The totals start again from 0 when the broker does.
	if len(t.recent) == 0 || min(step.delivered, step.autoAcked, step.redelivered, step.acked) < 0 {
		t.recent, t.lastAck, t.risesUnacked, t.lastProgress = []reading{now}, now, 0, now.at
		return
	}

	t.total = t.total.plus(step)
	if step.acked > 0 {
		t.lastAck, t.risesUnacked = now, 0
	} else if step.delivered > 0 {
		t.risesUnacked++
	}
	// More deliveries are no progress while earlier ones are unanswered: with no prefetch limit, a hung consumer gets them all.
	answered := step.acked > 0 || step.autoAcked > 0 || t.now().unacked == 0 && step.delivered > 0
	if answered || t.now().ready+t.now().unacked == 0 {
		t.lastProgress = now.at
	}
	t.recent = append(t.recent, now)
	for len(t.recent) > 3 && now.at.Sub(t.recent[1].at) >= t.window {
		t.recent = t.recent[1:]
	}
}

// rises counts the recent readings in which a total went up.
func (t *trend) rises(total func(counts) int) (n int) {
	for i, r := range t.recent[1:] {
		if total(r.counts) > total(t.recent[i].counts) {
			n++
		}
	}
	return n
}

func (t *trend) since(earlier time.Time) time.Duration {
	return t.now().at.Sub(earlier).Round(time.Second)
}

// redeliveryLoop needs redeliveries in two readings, since one lost connection gives a single burst.
func (t *trend) redeliveryLoop() string {
	first := t.recent[0]
	lately := t.now().minus(first.counts)
	if t.rises(func(c counts) int { return c.redelivered }) < 2 || lately.acked > 0 && !standsOut(lately.redelivered, lately.acked) {
		return ""
	}
	return fmt.Sprintf("Suspicion of a poison loop: %d redeliveries against %d acks in %s.", lately.redelivered, lately.acked, t.since(first.at))
}

func standsOut(failures, acks int) bool { return failures >= max(fewestSuspect, acks/2) }

// rejectedSince counts the deliveries that were not acknowledged, are not held, and did not come back as redeliveries.
func (t *trend) rejectedSince(earlier reading) int {
	lately := t.now().minus(earlier.counts)
	return lately.delivered - lately.acked - lately.redelivered - t.now().unacked
}

// rejections gives the reading since which messages keep being rejected without a requeue, if they do.
func (t *trend) rejections() (from reading, found bool) {
	from = t.lastAck
	goesOn := t.risesUnacked >= 2 && t.rejectedSince(from) > 0
	if !goesOn {
		from = t.recent[0]
		acks := t.now().acked - from.acked
		goesOn = t.rises(func(c counts) int { return c.delivered }) >= 2 && standsOut(t.rejectedSince(from), acks)
	}
	return from, goesOn && t.since(from.at) >= t.window
}

// retryCycle finds a loop through a dead-letter exchange and a queue with a TTL, which is never marked as a redelivery.
func (t *trend) retryCycle(deadLetters bool) string {
	from, found := t.rejections()
	if !found {
		return ""
	}
	lately := t.now().minus(from.counts)
	figures := fmt.Sprintf("%d deliveries against %d acks in %s", lately.delivered, lately.acked, t.since(from.at))
	if !deadLetters {
		return "Suspicion of lost messages: " + figures + ". They are rejected, and the queue has no dead-letter exchange."
	}
	return "Suspicion of a retry cycle: " + figures + ". Messages are rejected, and may keep coming back through the dead-letter exchange."
}

func (t *trend) keepsFailing() bool {
	_, rejects := t.rejections()
	return rejects || t.redeliveryLoop() != ""
}

// stall finds messages that wait while nothing is acknowledged, unless a loop explains that.
func (t *trend) stall() string {
	now, stood := t.now(), t.since(t.lastProgress)
	switch {
	case stood < t.window || now.ready+now.unacked == 0 || t.keepsFailing():
		return ""
	case now.consumers == 0 && now.unacked == 0:
		return fmt.Sprintf("The queue has had no delivery for %s: it has no consumer, and %d ready.", stood, now.ready)
	}
	return fmt.Sprintf("Suspicion of a stuck consumer: no ack for %s, with %d unacked and %d ready. "+
		"A handler hangs, rejects everything, has not answered a failure, or is slower than --patience.", stood, now.unacked, now.ready)
}

// tooEarly says why the readings so far back neither a suspicion nor an all-clear, or is empty.
func (t *trend) tooEarly() string {
	switch {
	case len(t.recent) == 0 || t.keepsFailing():
		return ""
	case t.since(t.began) < statisticsPatience:
		return fmt.Sprintf("it needs %s of the broker's statistics, and has had less", statisticsPatience)
	case t.rejectedSince(t.lastAck) > 0 || t.now().redelivered > t.lastAck.redelivered:
		return "the latest deliveries got no ack, and there are too few of them to show a loop"
	}
	return ""
}
