package sqs

import (
	"fmt"
	"time"

	"ackscope/internal/parse"
	"ackscope/runs/report"
)

// lagOnAWS is how old AWS says that its counts may be.
const lagOnAWS = time.Minute

// reading is a queue's attributes at one moment.
type reading struct {
	attributes
	deadLetters int
	at          time.Time
}

// backlog leaves out the delayed messages, which no consumer can have yet.
func (r reading) backlog() int { return r.visible + r.inFlight }

// trend follows a queue's readings. Counts cannot show one message that keeps coming back. They can show that there
// is none, since a queue with such a message is never empty.
type trend struct {
	patience time.Duration
	// lag is how old the server's counts may be.
	lag    time.Duration
	began  time.Time
	latest reading
	// hasGap is true if latest is too old to be compared with the next reading.
	hasGap bool

	deadLettered int // since the watch began
	lastEmpty    time.Time
	lastShrank   time.Time // or was empty
	// sawInFlight is true if a consumer has held a message at some reading since lastShrank.
	sawInFlight bool
}

// interrupt is for a reading that failed. The consumers may have been cut off for as long as the watch was.
func (t *trend) interrupt() { t.hasGap = true }

// add takes the next reading. patience is the user's --patience.
func (t *trend) add(next reading, patience time.Duration) {
	isFirst := t.latest.at.IsZero()
	if isFirst {
		t.began = next.at
	} else {
		t.deadLettered += max(next.deadLetters-t.latest.deadLetters, 0)
	}
	if isFirst || t.hasGap || t.latest.backlog() == 0 || next.backlog() < t.latest.backlog() {
		t.lastShrank = next.at
		t.sawInFlight = false
	}
	if next.backlog() == 0 {
		t.lastEmpty = next.at
	}
	t.sawInFlight = t.sawInFlight || next.inFlight > 0
	t.patience = patience
	t.latest = next
	t.hasGap = false
}

// newDeadLetters is the text of a warning, or empty if no message has been dead-lettered during the watch.
func (t *trend) newDeadLetters() string {
	if t.deadLettered == 0 {
		return ""
	}
	return fmt.Sprintf("Messages are being given up: %s reached %s during the watch. "+
		"This queue sends one there after %s, and others may share it.",
		report.Number(t.deadLettered), t.latest.deadLetterQueue, report.Count(t.latest.limit.N, "receive"))
}

// stall is the text of a warning, or empty unless the backlog has not shrunk for the user's patience.
func (t *trend) stall() string {
	stalledFor := t.latest.at.Sub(t.lastShrank)
	if stalledFor < t.lag+t.patience || t.latest.backlog() == 0 {
		return ""
	}
	figures := fmt.Sprintf("has not shrunk for %s, with %s", stalledFor.Round(time.Second), t.latest.counts())
	if !t.sawInFlight {
		return "The backlog " + figures + ": no consumer was seen to hold a message."
	}
	warning := "Suspicion of a poison message or a stuck consumer: the backlog " + figures + "."
	if t.latest.isFIFO && t.latest.visible > 0 {
		warning += " A message that fails holds up its whole group."
	}
	if !t.latest.limit.Set {
		warning += " With no dead-letter queue, it comes back until its retention ends."
	}
	return warning
}

// doubt says why the counts cannot rule out a loop, or is empty if they can.
func (t *trend) doubt() string {
	if needed := t.lag + t.patience; t.lag > 0 && t.latest.at.Sub(t.began) < needed {
		return fmt.Sprintf("the counts of AWS can be a minute old; watch for more than %s", parse.Spell(needed))
	}
	if !t.lastEmpty.IsZero() && t.latest.at.Sub(t.lastEmpty) < t.patience {
		return ""
	}
	return "the queue has not been empty lately, and counts cannot show whether one message keeps coming back; " +
		"look at ApproximateAgeOfOldestMessage in CloudWatch"
}
