package appcheck

import (
	"fmt"
	"slices"

	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/report"
)

// This file has the rules for an app that is killed while it handles a good message.

// afterKill is the message's course with only the attempts that began after the kill.
func (e evidence) afterKill() course {
	c := e.courses[firstGood]
	c.attempts = slices.DeleteFunc(slices.Clone(c.attempts), func(a attempt) bool {
		return e.killedAt == 0 || a.at < e.killedAt
	})
	return c
}

func (e evidence) theKill() string {
	return fmt.Sprintf("the app was killed %s after it got the message", e.KillAfter)
}

func (e evidence) cameAgain() string {
	wait := e.afterKill().attempts[0].at - e.killedAt
	return fmt.Sprintf("%s, and got it again %s later", e.theKill(), report.Seconds(wait))
}

func (e evidence) redone() *runs.Judgement {
	c := e.afterKill()
	switch {
	case len(c.attempts) == 0 || c.isOpen():
		return nil
	case c.isHandled() && c.last.side == "":
		return passed(runs.FindingRedone, e.cameAgain()+". It then acknowledged it. "+
			"The handler began twice, so it must be safe to repeat")
	}
	return unknown(e.cameAgain() + ". But it then " + e.describeEnd(c) + "; check that the app handles --good")
}

func (e evidence) lostToKill() *runs.Judgement {
	c := e.courses[firstGood]
	if e.killedAt == 0 || !e.isAtRest() {
		return nil
	}
	wasAnsweredBefore := c.last.Outcome != 0 && c.last.answeredAt < e.killedAt
	var reason string
	switch {
	case wasAnsweredBefore && c.last.Outcome.IsAck() && c.place != parked:
		const text = "%s, which %s, and did not come again. The wire cannot tell that from a handler that " +
			"had finished by then, so --good must take longer than %s"
		answered := describeAck(c.last.Answer)
		if c.last.Outcome == traffic.Acked {
			answered += " after " + report.Seconds(c.last.answeredAt-c.last.at)
		}
		reason = fmt.Sprintf(text, e.theKill(), answered, e.KillAfter)
	case wasAnsweredBefore && c.last.Outcome != traffic.Abandoned:
		return unknown("the good message " + e.describeEnd(c) + ", before the app was killed; check that it handles --good")
	case c.place == acked || c.place == forwarded:
		return unknown("the app acknowledged the message just as it was killed; choose another --kill-after")
	case c.place != gone:
		return unknown(e.theKill() + ", which was not redone: it " + e.describeEnd(c))
	case e.blindSpot(c) != "":
		return unknown(e.theKill() + ", which did not come again, but " + e.blindSpot(c))
	default:
		reason = e.theKill() + ", which did not come again: it " + e.describeLoss(c)
	}
	if e.AcceptsLost {
		return passed(runs.FindingLost, reason+"; --accept lost allows it")
	}
	return failed(runs.FindingLost, reason)
}

func (e evidence) outOfTimeAfterKill() *runs.Judgement {
	c := e.afterKill()
	loops := c.hasComeAgainAfterMany() || (e.isOver && c.isSteady(e.now))
	switch {
	case loops && !e.limitWillEnd(c):
		return failed(runs.FindingLoops, fmt.Sprintf("%s. Since then it loops: it came %s, and %s",
			e.cameAgain(), report.Count(len(c.attempts), "time"), describeReturn(c.lastAnswer())))
	case !e.isOver:
		return nil
	case c.place == waiting:
		return unknown("the good message never reached the app" + e.longerBudget())
	case e.killedAt == 0:
		return unknown("the app had not been killed yet" + e.longerBudget())
	case len(c.attempts) > 0:
		return unknown(e.cameAgain() + ", but has not acknowledged it" + e.longerBudget())
	}
	return unknown(e.theKill() + ", which has not come again yet" + e.longerBudget())
}
