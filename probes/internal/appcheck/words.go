package appcheck

import (
	"fmt"
	"slices"

	"ackscope/internal/parse"
	"ackscope/internal/traffic"
	"ackscope/runs/report"
)

// This file words the evidence. What a function says of a message continues a sentence that begins with its name.

func describeExits(exits []Exit) string {
	return fmt.Sprintf("ended %s (%s)", report.Count(len(exits), "time"), exits[len(exits)-1].Text)
}

func afterAttempts(c course) string { return "after " + report.Count(len(c.attempts), "attempt") }

// describeReturn says how a message that loops gets back to the app.
func describeReturn(answer traffic.Answer) string {
	switch answer.Outcome {
	case traffic.Acked, traffic.AutoAcked:
		return "the app publishes a copy of it each time"
	case traffic.Refused:
		return "each time the app refuses it, it is routed back to its queue"
	case traffic.Requeued:
		return "the app answers it with " + answer.Verb
	case traffic.Abandoned:
		return "the app's consumer goes away over it (" + answer.Verb + ")"
	}
	return "the app does not answer it in time"
}

func describeAck(answer traffic.Answer) string {
	switch {
	case answer.Outcome == traffic.AutoAcked:
		return "was sent with no ack to follow"
	case answer.Verb == "commit":
		return "was committed past"
	}
	return "was acknowledged"
}

// describeEnd is for a message that stays where it is.
func (e evidence) describeEnd(c course) string {
	switch c.place {
	case parked:
		text := fmt.Sprintf("was dead-lettered %s, and read back from %s", afterAttempts(c), c.stored.Queue)
		if c.stored.Expires > 0 {
			text += fmt.Sprint(", which keeps it for ", parse.Spell(c.stored.Expires))
		}
		return text
	case forwarded:
		return fmt.Sprintf("%s, and is in %s, as the good messages are", describeAck(c.last.Answer), c.stored.Queue)
	case exhausted:
		return "was exhausted " + afterAttempts(c) + ", which is the limit"
	case terminated:
		return fmt.Sprintf("was terminated %s: the app answered it with %s", afterAttempts(c), c.last.Verb)
	}
	return "is lost: it " + e.describeLoss(c) + ", and no copy is kept"
}

func (e evidence) describeLoss(c course) string {
	switch {
	case c.last.Outcome.IsAck() && c.last.side != "":
		return fmt.Sprintf("%s by the app's consumer of %s, %s", describeAck(c.last.Answer), c.last.side, afterAttempts(c))
	case c.last.Outcome == traffic.AutoAcked:
		return describeAck(c.last.Answer)
	case c.last.Outcome.IsAck():
		return describeAck(c.last.Answer) + " " + afterAttempts(c)
	case c.last.Outcome == traffic.Refused:
		return fmt.Sprintf("was refused (%s) %s", c.last.Verb, afterAttempts(c))
	case c.last.Outcome == traffic.Skipped:
		return "was never committed, but the restarted app began after it"
	case e.isAtLimit(c):
		return "was dropped at the delivery limit, " + afterAttempts(c)
	}
	return "was never answered, but the broker no longer has it for the app"
}

// describeNow is for any message that has been delivered.
func (e evidence) describeNow(c course) string {
	attempts := report.Count(len(c.attempts), "attempt")
	if e.limitWillEnd(c) {
		attempts = fmt.Sprintf("%d of the %d attempts that its limit allows", len(c.attempts), e.terms.Rules.Deliveries)
	}
	switch {
	case c.place == held && c.last.side != "":
		return fmt.Sprintf("has had %s, and is with the app's consumer of %s", attempts, c.last.side)
	case c.place == held && c.last.Outcome != 0:
		return fmt.Sprintf("has had %s, and the app has never answered an earlier one", attempts)
	case c.place == held:
		return fmt.Sprintf("has had %s, and no answer to the last for %s", attempts, report.Seconds(e.now-c.last.at))
	case c.place == delayed:
		return fmt.Sprintf("has had %s, and a retry is still due from %s", attempts, e.survey.Delays[0].Queue)
	case c.place == expiring:
		return fmt.Sprintf("has had %s, and is in %s, which deletes it after %s", attempts, c.stored.Queue, c.stored.Expires)
	case c.place == missing:
		return fmt.Sprintf("has had %s, and after a %s it has not come back, nor is it in any queue", attempts, c.last.Verb)
	case c.place == due && c.last.Outcome.IsAck():
		return fmt.Sprintf("has had %s, and %s", attempts, describeAck(c.last.Answer))
	case c.place == due:
		return fmt.Sprintf("has had %s, and a retry is still due", attempts)
	}
	return e.describeEnd(c)
}

// aboutWaitingGoods is a further sentence, or empty if there are no good messages behind the poison.
func (e evidence) aboutWaitingGoods() string {
	waiting := numbersOf(e.goodsBehind(), course.isOpen)
	switch {
	case len(e.goodsBehind()) == 0:
		return ""
	case len(waiting) == 0 && !slices.ContainsFunc(e.goodsBehind(), func(c course) bool { return !c.isHandled() }):
		return ". The good messages got past it"
	case len(waiting) == 0:
		return ". It took good messages with it"
	}
	return fmt.Sprintf(". It blocks %s behind it", report.Count(len(waiting), "good message"))
}

func (e evidence) whyNotAtRest() string {
	switch open := numbersOf(e.courses, course.isOpen); {
	case len(open) > 0:
		return fmt.Sprintf("the app had not finished the good messages #%s", report.Ranges(open))
	case e.foreign > 0:
		return e.aboutForeign()
	case e.survey.Backlog.N > 0:
		return fmt.Sprintf("the broker still had %s for the app", report.Count(e.survey.Backlog.N, "message"))
	case e.appIsAway:
		return "the app had not come back to its queue"
	}
	return "the app was still at work"
}

func (e evidence) aboutForeign() string {
	return fmt.Sprintf("the app got %s that the check did not publish, which may be changed copies of it",
		report.Count(e.foreign, "message"))
}

func (e evidence) longerBudget() string {
	return fmt.Sprintf(". The budget of %s ran out; give it longer with --set budget=TIME", parse.Spell(e.Budget))
}

// closingState is the evidence of the audit.
func (e evidence) closingState() string {
	if !e.isSurveyed || !e.survey.Backlog.Set {
		return "the proxy saw each delivery and each answer"
	}
	return fmt.Sprintf("the broker had %s left for the app", report.Count(e.survey.Backlog.N, "message"))
}
