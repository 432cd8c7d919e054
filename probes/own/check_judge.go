package own

import (
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/runs/witness"
)

// evidence is all that a check's verdict rests on.
type evidence struct {
	budget    time.Duration
	goods     int // how many good messages were published
	tolerated int // the attempts past which a message counts as looping

	// settled is true if the broker had nothing left, and nothing more came for a while.
	settled bool
	closing string // what the broker had left
	doubt   string // why the result cannot back a pass

	attached bool   // whether a consumer ever came
	restarts int    // how often the command ended
	lastExit string // how it last did
	atWork   bool   // whether the consumer was still answering at the end

	// These are about the poison.
	fate            runs.Fate
	fateEvidence    string
	attempts        int
	verbs           []string // never empty
	deliveredUnseen bool     // it was delivered, by a broker that reports no deliveries
	caveat          brokers.Caveat

	copies  int  // deliveries of the check's messages that the consumer had published again
	revived bool // whether such a copy came after the broker had given up on the message
	foreign int  // deliveries of messages that the check did not publish

	// These are about the good messages.
	lost            []int     // the broker is done with them, unhandled
	waiting         []int     // the broker still has them
	lostTo          runs.Fate // the fate of the first that was lost
	lostWithChannel bool      // whether that one was held when the consumer lost its channel
}

// judge is a pure function of the evidence. It applies its rules in order, and the first that gives a reason
// decides the verdict. A consumer passes only if no rule finds a failure, nor a reason why the check cannot tell.
func (e evidence) judge() (verdict, reason string) {
	if !e.attached {
		return runs.Inconclusive, e.whyNotAttached()
	}
	rules := []struct {
		verdict string
		reason  func() string // empty if the rule does not apply
	}{
		{runs.Failed, e.loop},
		{runs.Failed, e.loss},
		{runs.Inconclusive, e.untested},
		{runs.Failed, e.block},
		{runs.Inconclusive, e.unsettled},
		{runs.Failed, e.unsafeAfterUpgrade},
	}
	for _, rule := range rules {
		if reason := rule.reason(); reason != "" {
			return rule.verdict, reason
		}
	}
	return runs.Passed, e.whyPassed()
}

// finding says in one word what became of the poison.
func (e evidence) finding(verdict string) string {
	switch {
	case verdict == runs.Inconclusive:
		return runs.FindingUnknown
	case e.loop() != "":
		return runs.FindingLoops
	case e.gaveUp():
		return string(e.fate) // those three fates are findings too
	case e.loss() != "":
		return runs.FindingLost
	}
	return runs.FindingBlocks
}

func (e evidence) whyNotAttached() string {
	reason := "the consumer never attached"
	if e.restarts > 0 {
		reason += ", and its command " + e.endings()
	}
	return reason + "; it must read the queue ACKSCOPE_QUEUE at ACKSCOPE_URL, and not declare it"
}

// endings says how often the command ended, and how it last did.
func (e evidence) endings() string {
	return fmt.Sprintf("ended %s (%s)", report.Count(e.restarts, "time"), e.lastExit)
}

// gaveUp is true if the broker is done with the poison, and has left a trace of that.
func (e evidence) gaveUp() bool {
	return e.fate == runs.DeadLettered || e.fate == runs.Exhausted || e.fate == runs.Terminated
}

func (e evidence) lastVerb() string { return e.verbs[len(e.verbs)-1] }

func (e evidence) afterAttempts() string { return "after " + report.Count(e.attempts, "attempt") }

// loop finds a poison that keeps coming back. That includes one which the consumer publishes
// again and again, whatever becomes of each copy.
func (e evidence) loop() string {
	came := "the poison loops: it came " + report.Count(e.attempts, "time")
	switch {
	case e.copies > 0 && e.attempts > e.tolerated && !e.settled:
		return came + ", because the consumer publishes copies of it, which no limit counts"
	case e.fate != runs.Looping:
		return ""
	case e.lastVerb() == witness.VerbTakenBack:
		return came + ", and the handler did not answer before the consumer timeout, which this broker does not count " +
			"toward the limit. Give the handler a deadline, and send reject"
	}
	return came + ", and was answered with " + e.lastVerb()
}

// loss finds a message that is gone with no trace, or a good one that shared the poison's fate.
func (e evidence) loss() string {
	switch {
	case e.fate == runs.Dropped:
		return "the poison was silently dropped " + e.afterAttempts()
	case e.verbs[0] == witness.VerbAutoAck:
		return "the poison was silently dropped: " +
			"with auto-ack, the broker forgets each message before the handler has seen it"
	case len(e.lost) == 0:
		return ""
	}
	reason := fmt.Sprintf("good messages were lost with the poison: #%s ended %s", report.Ranges(e.lost), e.lostTo)
	if e.lostWithChannel {
		reason += ", as they were prefetched each time that the consumer lost its channel"
	}
	return reason
}

// untested says why the check has not seen what the consumer finally does with the poison.
func (e evidence) untested() string {
	switch {
	case e.foreign > 0:
		return fmt.Sprintf("the poison was %s, and the consumer got %s that the check did not publish: "+
			"it may be retrying with copies, which no limit counts", e.fate, report.Count(e.foreign, "message"))
	case e.revived:
		return fmt.Sprintf("the poison was %s, and the consumer published it again after that: "+
			"it may be retrying with copies at growing intervals, which no limit counts", e.fate)
	case e.fate == runs.Handled && e.attempts == 1:
		return fmt.Sprintf("the consumer never failed on the poison, and answered it with %s; "+
			"give it one that fails, or stop it from swallowing the error", e.verbs[0])
	case e.fate == runs.Handled:
		return fmt.Sprintf("the consumer acknowledged the poison %s, and nobody can see what it did with it",
			e.afterAttempts())
	case e.fate == runs.Unknown:
		return "the poison's fate is unknown: " + e.fateEvidence
	case !e.gaveUp() && e.attempts == 0 && !e.deliveredUnseen:
		return "the consumer never got to the poison within the budget, so it never failed on it"
	case (!e.gaveUp() || len(e.waiting) > 0) && e.atWork:
		return fmt.Sprintf("the consumer was still at work when the budget of %s ran out; "+
			"give it longer with --set budget=TIME", e.budget)
	}
	return ""
}

// block finds a poison that the broker still holds, or good messages that did not get past it.
func (e evidence) block() string {
	const blocks = "the poison blocks: it was neither handled nor given up on within the budget"
	switch {
	case !e.gaveUp() && len(e.waiting) == 0:
		return blocks + "; a consumer must answer a message that has failed"
	case !e.gaveUp():
		return fmt.Sprintf("%s, and %s waited", blocks, report.Count(len(e.waiting), "good message"))
	case len(e.waiting) > 0:
		return fmt.Sprintf("the poison was %s, but the good messages #%s were not handled within the budget",
			e.fate, report.Ranges(e.waiting))
	case !e.settled && e.copies == 0 && e.doubt != "":
		return fmt.Sprintf("the poison was %s, but the broker did not take every ack, or holds a copy: %s",
			e.fate, e.closing)
	}
	return ""
}

// unsettled keeps a pass from resting on a queue that had not come to rest, or whose count differs.
func (e evidence) unsettled() string {
	switch {
	case e.doubt != "":
		return fmt.Sprintf("the poison was %s, but %s", e.fate, e.doubt)
	case !e.settled:
		return fmt.Sprintf("the poison was %s, but the queue had not come to rest when the budget of %s ran out; "+
			"give it longer with --set budget=TIME", e.fate, e.budget)
	}
	return ""
}

// unsafeAfterUpgrade finds a consumer that is safe only on this release of the broker.
func (e evidence) unsafeAfterUpgrade() string {
	if !e.caveat.Unsafe {
		return ""
	}
	return fmt.Sprintf("the poison was %s %s %s", e.fate, e.afterAttempts(), e.caveat.Text)
}

func (e evidence) whyPassed() string {
	reason := fmt.Sprintf("the poison was %s %s", e.fate, e.afterAttempts())
	if e.goods > 0 {
		reason += fmt.Sprintf(", and all %d good messages were handled", e.goods)
	} else {
		reason += "; with no --good, it had no neighbours to harm"
	}
	reason += fmt.Sprintf(". Nothing more came for %s", linger)
	if e.caveat.Text != "" {
		reason += ". " + e.caveat.Text
	}
	if e.lastVerb() == witness.VerbLost {
		reason += ". The consumer lost its channel over it, " +
			"which counts against every message that it has prefetched too"
	} else if e.restarts > 0 {
		reason += ". Caution: its command " + e.endings() + ", and the check started it again"
	}
	return reason
}
