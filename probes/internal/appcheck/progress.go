package appcheck

import (
	"fmt"

	"ackscope/runs"
	"ackscope/runs/report"
)

// This file says what a check is waiting for.

// considerProgress replaces a text only once that has ceased to hold for a while, so that a short wait shows none.
func (c *Check) considerProgress(text string) {
	now := c.journal.Elapsed()
	if text == c.progress {
		c.progressHeldAt = now
	} else if now-c.progressHeldAt >= progressDelay {
		c.showProgress(text)
	}
}

func (c *Check) showProgress(text string) {
	c.progress = text
	c.progressHeldAt = c.journal.Elapsed()
	c.journal.Record(runs.Event{Kind: runs.KindStep, Text: text})
}

// progress says what the check is waiting for. It has no figure that changes with time alone.
func (e evidence) progress() string {
	subject := e.courses[min(e.poison().N, len(e.courses)-1)]
	name := fmt.Sprint("#", subject.number)
	if e.poison().Is(subject.number) {
		name = "the poison, " + name + ","
	}
	isQuick := len(subject.attempts) > 2 && e.now-subject.attempts[len(subject.attempts)-3].at < 5*progressDelay
	switch {
	case e.KillAfter > 0 && e.killedAt == 0:
		return fmt.Sprintf("Waiting to kill the app, %s after it has got %s.", e.KillAfter, name)
	case e.mayComeToRest():
		return fmt.Sprintf("The broker has nothing more for the app. Waiting %s, in case a copy is still to come.", linger)
	case subject.isOpen() && e.appIsAway && e.terms.Rules.Offsets && e.timeout() > 0:
		return fmt.Sprintf("The app has gone. If it did not leave its group, it gets its partition back only after "+
			"the session timeout of %s.", e.timeout())
	case !subject.isOpen() && e.foreignHeld > 0:
		return "The app holds a message that the check did not publish, which may be a changed copy."
	case !subject.isOpen():
		return "Waiting for the app to finish the good messages."
	case subject.place == waiting:
		return fmt.Sprintf("Waiting for %s to reach the app.", name)
	case subject.place == expiring:
		return fmt.Sprintf("%s is in %s, which deletes it after %s.",
			report.Capitalize(name), subject.stored.Queue, subject.stored.Expires)
	case isQuick:
		return fmt.Sprintf("%s keeps coming back. That is a loop from %d attempts, unless a limit ends it.",
			report.Capitalize(name), attemptsOfALoop)
	case subject.place == delayed && e.survey.Delays[0].For > 0:
		return fmt.Sprintf("A message waits in %s, for up to %s.", e.survey.Delays[0].Queue, e.survey.Delays[0].For)
	case subject.place == held && subject.last.side != "":
		return fmt.Sprintf("%s is with the app's consumer of %s, %s.",
			report.Capitalize(name), subject.last.side, afterAttempts(subject))
	case subject.place == held && e.terms.Rules.Offsets:
		return fmt.Sprintf("Waiting for the app to commit past %s or to go back to it.", name)
	case subject.place == held && e.timeout() > 0:
		return fmt.Sprintf("%s has no answer to attempt %d. The broker takes it back after %s.",
			report.Capitalize(name), len(subject.attempts), e.timeout())
	case subject.place == held:
		return fmt.Sprintf("Waiting for the app to answer %s which it holds.", name)
	}
	return fmt.Sprintf("Waiting for %s to come back, %s.", name, afterAttempts(subject))
}
