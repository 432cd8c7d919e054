package appcheck

import (
	"fmt"
	"slices"
	"time"

	"ackscope/internal/parse"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/report"
)

const (
	attemptsOfALoop = 50
	// loopGrace is the time that the good messages get, once the poison has had that many attempts.
	loopGrace = 2 * time.Second
	// attemptsOfABadEnvelope is how often the first good message may fail.
	attemptsOfABadEnvelope = 3
)

// judge gives the first judgement that one of its rules has. It has one at the latest when the budget is over.
func (e evidence) judge() (_ runs.Judgement, knows bool) {
	rules := []func() *runs.Judgement{e.goodFails, e.crashLoop, e.longLoop, e.rest, e.outOfTime}
	if e.KillAfter > 0 {
		rules = []func() *runs.Judgement{e.redone, e.lostToKill, e.outOfTimeAfterKill}
	}
	for _, rule := range rules {
		if judgement := rule(); judgement != nil {
			return *judgement, true
		}
	}
	return runs.Judgement{}, false
}

func passed(finding, reason string) *runs.Judgement {
	return &runs.Judgement{Verdict: runs.Passed, Finding: finding, Reason: reason + "."}
}

func failed(finding, reason string) *runs.Judgement {
	return &runs.Judgement{Verdict: runs.Failed, Finding: finding, Reason: reason + "."}
}

func unknown(reason string) *runs.Judgement {
	return &runs.Judgement{Verdict: runs.Inconclusive, Finding: runs.FindingUnknown, Reason: reason + "."}
}

// poisonCourse is zero until the poison has been published.
func (e evidence) poisonCourse() course {
	if e.poison().N >= len(e.courses) {
		return course{}
	}
	return e.courses[e.poison().N]
}

// goodFails finds an app that fails on the good message too, before it has had the poison.
func (e evidence) goodFails() *runs.Judgement {
	first := e.courses[firstGood]
	if e.Good == nil || len(e.courses) > 1 || (first.isHandled() && first.last.side == "") {
		return nil
	}
	var what string
	switch {
	case first.place == parked:
		what = "put it in " + first.stored.Queue
	case first.last.side != "":
		what = "sent it on to " + first.last.side
	case first.last.Outcome == traffic.Refused || len(first.attempts) >= attemptsOfABadEnvelope:
		what = "answered it with " + first.lastAnswer().Verb
	case first.crashes > 0:
		what = "ended over it (" + e.exits[len(e.exits)-1].Text + ")"
	default:
		return nil
	}
	return unknown("the app failed on the good message too, and " + what + ", so the poison was not published. " +
		"Check --good, and give the envelope that the app expects with --header, --content-type and --key")
}

// crashLoop waits for a limit that the last crash has just reached.
func (e evidence) crashLoop() *runs.Judgement {
	poison := e.poisonCourse()
	if poison.crashes < traffic.CrashesOfALoop || !poison.isOpen() || (e.isAtLimit(poison) && e.limitWillEnd(poison)) {
		return nil
	}
	reason := fmt.Sprintf("the app crashed on the poison %s (%s), and gets it again at each start",
		report.Count(poison.crashes, "time"), e.exits[len(e.exits)-1].Text)
	if e.limitWillEnd(poison) {
		reason += fmt.Sprintf(". The queue's limit ends that only after %d crashes", e.terms.Rules.Deliveries)
	}
	return failed(runs.FindingCrashLoop, reason+e.aboutWaitingGoods())
}

// longLoop finds a poison that has come more often than any app that counts for itself would allow.
func (e evidence) longLoop() *runs.Judgement {
	poison := e.poisonCourse()
	if !poison.hasComeAgainAfterMany() || !poison.isOpen() || e.limitWillEnd(poison) {
		return nil
	}
	// A quick loop has to go on for a while, or the good messages may only be waiting for their turn.
	sinceMany := poison.last.at - poison.attempts[attemptsOfALoop-1].at
	if sinceMany < loopGrace && slices.ContainsFunc(e.goodsBehind(), course.isOpen) {
		return nil
	}
	return e.loop()
}

// loop is for a poison that keeps coming back. On a partition, nothing gets past one that is retried in place.
func (e evidence) loop() *runs.Judgement {
	poison := e.poisonCourse()
	came := fmt.Sprintf("it came %s in %s, and %s", report.Count(len(poison.attempts), "time"),
		report.Seconds(poison.last.at-poison.attempts[0].at), describeReturn(poison.lastAnswer()))
	if e.terms.Rules.Offsets && poison.lastAnswer().Outcome.ComesBack() && poison.last.side == "" {
		return failed(runs.FindingBlocks, "the poison blocks its partition: "+came+e.aboutWaitingGoods())
	}
	return failed(runs.FindingLoops, "the poison loops: "+came+e.aboutWaitingGoods())
}

// rest judges an app once every message stays where it is.
func (e evidence) rest() *runs.Judgement {
	poison := e.poisonCourse()
	if len(e.courses) <= e.poison().N || !e.isAtRest() {
		return nil
	}
	finding := findingOf(poison.place)
	what := "the poison " + e.describeEnd(poison)
	switch {
	case poison.place == forwarded:
		return unknown(what + ". Either the app does not fail on --poison, or it fails on --good too")
	case poison.doubt != "":
		return unknown("the poison is in " + poison.stored.Queue + ", " + afterAttempts(poison) + ", but " + poison.doubt)
	case finding == runs.FindingLost && e.blindSpot(poison) != "":
		return unknown("the poison " + e.describeLoss(poison) + ". The check found no copy, but " + e.blindSpot(poison))
	case finding == runs.FindingLost && e.unrecognisedIn != "":
		what += ". The app put a message in " + e.unrecognisedIn + ", but the poison's payload cannot be seen in that"
	case finding == runs.FindingLost && poison.last.Outcome.IsAck():
		what += ". The wire cannot tell that from a handler that succeeded"
	}

	unhandled := numbersOf(e.courses, func(c course) bool { return c.number != poison.number && !c.isHandled() })
	switch {
	case len(unhandled) > 0:
		const text = "%s. It took good messages with it, #%s: #%d %s"
		first := e.courses[unhandled[0]]
		return failed(finding, fmt.Sprintf(text, what, report.Ranges(unhandled), first.number, e.describeEnd(first)))
	case finding == runs.FindingLost && !e.AcceptsLost:
		return failed(finding, what+"; if the app keeps failed messages some other way, or may drop them, give --accept lost")
	case finding == runs.FindingLost:
		what += "; --accept lost allows it"
	}
	return e.passUnlessInDoubt(finding, what)
}

func findingOf(final place) string {
	switch final {
	case parked:
		return runs.FindingDeadLettered
	case exhausted:
		return runs.FindingExhausted
	case terminated:
		return runs.FindingTerminated
	}
	return runs.FindingLost
}

// blindSpot says where a message that seems to be gone could be. It is mostly empty.
func (e evidence) blindSpot(c course) string {
	if !c.last.Outcome.IsAck() && e.survey.BlindToDeadLetters != "" {
		return e.survey.BlindToDeadLetters
	}
	return e.survey.BlindToCopies
}

// mayBeLostInCrash is true of a message that the app had not answered by itself when it ended: one that needs
// no ack, or that a commit covered as the app failed.
func (e evidence) mayBeLostInCrash(c course) bool {
	run := c.last.answeredIn
	endedThen := run >= e.exitsBefore && run < len(e.exits)
	return endedThen && (c.last.Outcome == traffic.AutoAcked || (e.terms.Rules.Offsets && e.exits[run].Failed))
}

// passUnlessInDoubt is for a poison that is accounted for, beside good messages that were all acknowledged.
func (e evidence) passUnlessInDoubt(finding, what string) *runs.Judgement {
	poison := e.poisonCourse()
	exits := e.exits[e.exitsBefore:]
	if len(exits) > 0 && slices.ContainsFunc(e.goodsBehind(), e.mayBeLostInCrash) {
		return unknown(what + ". But the app " + describeExits(exits) + " with good messages that it had fetched, " +
			"and that count as acknowledged, so those may be lost too")
	}
	if e.terms.Caveat != nil && finding != runs.FindingLost {
		caveat := e.terms.Caveat(poison.verbs())
		if caveat.Unsafe {
			return failed(finding, what+", but "+caveat.Text)
		}
		if caveat.Text != "" {
			what += ". " + caveat.Text
		}
	}

	switch {
	case e.lacksLastGood():
		return nil
	case finding == runs.FindingDeadLettered && poison.stored.Consumed:
		what += ". Caution: the app consumes that too, and the wire does not show what it does with a dead letter"
	case finding != runs.FindingDeadLettered && e.terms.KeepsGivenUp && e.terms.Storage == runs.Queue:
		what += ". Caution: this stream does not keep such a message for good"
	}
	if e.Good == nil {
		what += ". With no --good, it had no neighbours to harm"
	} else {
		what += fmt.Sprintf(". All %d good messages were acknowledged", len(e.courses)-1)
	}
	if len(exits) > 0 {
		what += ". Caution: the app " + describeExits(exits) + ", and the check started it again"
	}
	return passed(finding, what)
}

// hasStopped is true if the last good message has waited for far longer than the first one took.
func (e evidence) hasStopped(last course) bool {
	first := e.courses[firstGood]
	return last.isOpen() && e.now-last.publishedAt > linger+2*(first.last.answeredAt-first.publishedAt)
}

// outOfTime judges by what has been seen when the budget is over. The check may linger beyond that.
func (e evidence) outOfTime() *runs.Judgement {
	if !e.isOver {
		return nil
	}
	poison := e.poisonCourse()
	behind := e.goodsBehind()
	switch {
	case e.Good != nil && e.courses[firstGood].place == waiting:
		return unknown("the good message never reached the app" + e.longerBudget())
	case e.Good != nil && e.courses[firstGood].isOpen():
		return unknown("the app never acknowledged the good message before the poison, " +
			"so the check cannot tell a failure from a success")
	case poison.place == waiting:
		return unknown("the poison never reached the app" + e.longerBudget())
	case len(behind) > 0 && !slices.ContainsFunc(behind, func(c course) bool { return !c.isOpen() }):
		const text = "the poison blocks: the %d good messages behind it waited for the whole budget of %s. It %s"
		return failed(runs.FindingBlocks, fmt.Sprintf(text, len(behind), parse.Spell(e.Budget), e.describeNow(poison)))
	case !poison.isOpen() && len(e.courses) > lastGood && e.hasStopped(e.courses[lastGood]):
		return failed(runs.FindingBlocks, "the poison "+e.describeEnd(poison)+", but then the app stopped: "+
			"it did not finish a good message that was published after that")
	case poison.isOpen() && poison.isSteady(e.now) && !e.limitWillEnd(poison):
		return e.loop()
	case poison.place == due && poison.last.Outcome.IsAck() && e.foreign > 0:
		return unknown("the poison " + e.describeNow(poison) + ", but " + e.aboutForeign() + e.longerBudget())
	case poison.isHeld && e.terms.Requeues:
		return unknown("the poison " + e.describeNow(poison) + ". A failed message needs an ack or a reject; " +
			"if the handler is only slow, give it longer with --set budget=TIME")
	case poison.isOpen():
		return unknown("the poison " + e.describeNow(poison) + e.longerBudget())
	case findingOf(poison.place) == runs.FindingLost:
		return unknown("the poison " + e.describeLoss(poison) + ", but " + e.whyNotAtRest() + e.longerBudget())
	}
	return unknown("the poison " + e.describeEnd(poison) + ", but " + e.whyNotAtRest() + e.longerBudget())
}
