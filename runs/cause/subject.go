package cause

import (
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// subject is what shows a symptom: a message with one reader, a consumer, or a reader as a whole.
type subject struct {
	*reader
	symptom symptom
	// size says how bad it is, in a unit that suits the symptom. A trial compares the sums.
	size int

	message  runs.OptInt
	consumer *consumer    // set for an idle consumer, and for one that got nothing
	refusal  runs.Refusal // set for a reader that the broker would not make
	warning  runs.Warning // set for a watch's suspicion, which is about no single message
}

// about makes the subject for a message.
func (r *reader) about(message int, symptom symptom) subject {
	return subject{reader: r, symptom: symptom, size: 1, message: runs.Int(message)}
}

func (s subject) fate() runs.Fate {
	if !s.message.Set {
		return ""
	}
	return s.tally.Fate(s.state, s.message.N)
}

func (s subject) progress() runs.Progress {
	if !s.message.Set {
		return runs.Progress{}
	}
	return s.state.Progress(s.message.N)
}

func (s subject) placement() runs.Placement { return s.tally.Placement(s.message.N) }

// evidenceSays reports whether the evidence for an unhandled message's fate has any of these phrases.
// The journal has the broker's own reasons, such as maxlen, only there.
func (s subject) evidenceSays(phrases ...string) bool {
	if !s.message.Set || s.fate() == runs.Handled {
		return false
	}
	evidence := s.tally.Evidence(s.state, s.message.N)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(evidence, phrase) })
}

// counter returns a figure that the broker sent with the message's last redelivery.
func (s subject) counter(name string) (value int, sent bool) {
	if !s.message.Set {
		return 0, false
	}
	value, sent = s.state.Counters(s.message.N)[name]
	return value, sent
}

func (s subject) ownAttempts() []*attempt {
	if !s.message.Set {
		return nil
	}
	return s.attempts[s.message.N]
}

// failuresWith counts the attempts that failed with one of the verbs.
func (s subject) failuresWith(verbs ...string) (count int) {
	for _, a := range s.ownAttempts() {
		if a.failed && slices.Contains(verbs, a.verb) {
			count += a.count
		}
	}
	return count
}

// lastFailure is the verb of the message's latest failed attempt, or empty if it never failed.
func (s subject) lastFailure() string {
	for _, a := range slices.Backward(s.ownAttempts()) {
		if a.failed {
			return a.verb
		}
	}
	return ""
}

// failedToTheEnd reports whether the message itself failed on its last answered attempt. In a check, good
// messages also count as failed when their consumer loses its channel, and that is not their own doing.
func (s subject) failedToTheEnd() bool {
	isGoodInACheck := s.tally.Plan.Observed && !s.tally.Plan.Open && !s.tally.Plan.FailOn.Is(s.message.N)
	if isGoodInACheck && slices.Contains([]string{verbLost, verbTakenBack}, s.lastFailure()) {
		return false
	}
	for _, a := range slices.Backward(s.ownAttempts()) {
		if a.verb != "" {
			return a.failed
		}
	}
	return false
}

// openFailures lists the failed messages that were open while this one waited, or else at the end. It may be empty.
func (s subject) openFailures() (open group) {
	if s.symptom == wait {
		return s.waitedBehind()
	}
	for _, number := range s.state.Troubled {
		if !s.state.Progress(number).Resolved() {
			open = append(open, s.about(number, block))
		}
	}
	return open
}

// longestAttempt is the most time that a handler spent on the message.
func (s subject) longestAttempt() (longest time.Duration) {
	for _, a := range s.ownAttempts() {
		longest = max(longest, a.work)
	}
	return longest
}

// cameAgainUnasked reports whether the symptom comes from deliveries that the message's own failures do not
// account for. Timeouts, evictions and other consumers' crashes are then what to look at.
func (s subject) cameAgainUnasked() bool {
	switch s.symptom {
	case duplicate:
		return true
	case order:
		return s.progress().Failures == 0 && (s.progress().Attempts > 1 || s.waitedInEvictedConsumer())
	case loop:
		return s.message.Set && s.progress().Failures < s.progress().Attempts/2
	}
	return s.reachedLimit() && !s.failedToTheEnd()
}

// waitedInEvictedConsumer reports whether the message came back before any handler had it, and only an
// eviction can have returned it.
func (s subject) waitedInEvictedConsumer() bool {
	hasOtherReason := s.heldInCrashes[s.message.N] > 0 || s.departed(runs.LeftAway) > 0
	return s.returnedUnhandled[s.message.N] && s.departed(runs.LeftEvicted) > 0 && !hasOtherReason
}

// reachedLimit reports whether the broker has given the message up, and for no reason other than its limit.
func (s subject) reachedLimit() bool {
	switch s.fate() {
	case runs.Exhausted:
		return !s.isBullMQ() || (s.rules.Limit.Set && !s.hasStalledOut())
	case runs.Archived, runs.DeadLettered, runs.Dropped:
		hasOtherReason := s.wasGivenUpByConsumer() || s.outlastedTTL() || s.overflowed() || s.wasLostToEarlyAck()
		return s.rules.Limit.Set && !hasOtherReason
	}
	return false
}
