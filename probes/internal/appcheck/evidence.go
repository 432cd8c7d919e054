package appcheck

import (
	"slices"
	"time"

	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// linger is how long nothing must happen before a message counts as staying where it is.
// An app may yet publish a copy, and a dead letter may still be on its way.
const linger = 5 * time.Second

// evidence is all that a judgement rests on. Its times count from the start of the run.
type evidence struct {
	Config
	terms hosting.Terms
	now   time.Duration
	// isOver is true once the budget has run out.
	isOver bool
	// courses has one for each message that has been published, by its number.
	courses []course
	exits   []Exit
	// exitsBefore counts those from before the poison was published.
	exitsBefore int
	killedAt    time.Duration // 0 until then

	// survey is the broker's state after the latest activity. It is zero unless isSurveyed.
	survey     hosting.Survey
	isSurveyed bool
	quietFor   time.Duration
	// appIsAway is true if the app has left its queue, and has yet to show whether it gets anything when it is back.
	appIsAway bool
	// unrecognisedIn names a dead-letter queue that has got something other than a copy. It is mostly empty.
	unrecognisedIn string
	// foreign counts the deliveries of messages that are not the check's, and carry none of its payloads.
	// foreignHeld counts those of them that await an answer.
	foreign, foreignHeld int
}

// course is what has happened to one message so far.
type course struct {
	number      int
	publishedAt time.Duration
	// attempts has those that count, oldest first.
	attempts []attempt
	// last is its latest delivery, from any queue. It is zero if there has been none.
	last attempt
	// crashes counts the runs of the app that ended over it.
	crashes int
	// isHeld is true if the app has left a delivery of it unanswered, even if a copy has gone on.
	isHeld bool

	place place
	// stored is its copy on the broker, for the places expiring, parked and forwarded.
	stored hosting.Stored
	// doubt says why a parked copy proves nothing. It is mostly empty.
	doubt string
}

// attempt is one delivery. Its answer is zero while it has none.
type attempt struct {
	traffic.Answer
	at, answeredAt time.Duration
	// answeredIn is the run of the app that answered it.
	answeredIn int
	// side names the queue that it came from, unless that is the work queue.
	side string
	// isDeadLetter is true if that is a dead-letter queue.
	isDeadLetter bool
}

// place is where a message is.
type place int

const (
	waiting  place = iota // it has not been delivered
	held                  // a consumer has it
	due                   // it is on its way back to the app, or the broker has not been asked yet
	delayed               // it waits in a queue with a TTL
	expiring              // it is in a queue that will delete it within the budget
	missing               // the app has asked for it again, and the broker shows it nowhere
	// From here on it stays where it is.
	acked      // it was acknowledged, and no copy is kept
	forwarded  // it was acknowledged, and its only copy is where those of good messages go too
	parked     // it is kept as a dead letter
	exhausted  // it has reached the limit, on a broker that keeps it
	terminated // the app has given it up, on a broker that keeps it
	gone       // it was never acknowledged, and no copy is kept
)

func (c course) isOpen() bool { return c.place < acked }

// isHandled is for a good message.
func (c course) isHandled() bool {
	return (c.place == acked || c.place == forwarded) && !c.last.isDeadLetter
}

// verbs lists the answers to its attempts.
func (c course) verbs() (verbs []string) {
	for _, a := range c.attempts {
		if a.Verb != "" {
			verbs = append(verbs, a.Verb)
		}
	}
	return verbs
}

// lastAnswer is that of its latest attempt that has one, or zero.
func (c course) lastAnswer() traffic.Answer {
	for _, a := range slices.Backward(c.attempts) {
		if a.Verb != "" {
			return a.Answer
		}
	}
	return traffic.Answer{}
}

// hasComeAgainAfterMany is true once a message has had the attempts of a loop, and the last did not end them.
func (c course) hasComeAgainAfterMany() bool {
	return len(c.attempts) >= attemptsOfALoop && c.last.at > c.attempts[attemptsOfALoop-1].at
}

// isSteady reports whether a message keeps coming back, with pauses that have stopped growing.
func (c course) isSteady(now time.Duration) bool {
	const fewestAttempts, slack = 3, 500 * time.Millisecond
	if len(c.attempts) < fewestAttempts {
		return false
	}
	half := (len(c.attempts) - 1) / 2
	var earlier time.Duration
	later := now - c.attempts[len(c.attempts)-1].at
	for i := range c.attempts[1:] {
		pause := c.attempts[i+1].at - c.attempts[i].at
		if i < half {
			earlier = max(earlier, pause)
		} else {
			later = max(later, pause)
		}
	}
	return later <= earlier+earlier/8+slack
}

// isAtLimit reports whether a message has had all the deliveries that its queue allows.
func (e evidence) isAtLimit(c course) bool {
	return e.terms.Rules.Limit.Set && len(c.attempts) >= e.terms.Rules.Deliveries
}

// limitWillEnd reports whether the queue's limit counts a message's attempts, and has yet to end them.
// It does not count those of a copy, nor the rounds of a retry cycle.
func (e evidence) limitWillEnd(c course) bool {
	rules := e.terms.Rules
	outcome := c.lastAnswer().Outcome
	return rules.Limit.Set && len(c.attempts) <= rules.Deliveries && (outcome == 0 || outcome.ComesBack())
}

// placeOf decides by a message's latest delivery and by the survey.
func (e evidence) placeOf(c course, copies copiesOnBroker) place {
	outcome := c.last.Outcome
	isGood := !e.poison().Is(c.number) && e.KillAfter == 0
	// Where the broker gives up by itself, only the work queue's limit is known.
	isDrained := e.survey.Backlog.Is(0) && (e.terms.Requeues || c.last.side == "")
	switch {
	case c.last.at == 0 && (!isDrained || copies.parked == nil):
		return waiting
	case c.isHeld, c.last.at != 0 && outcome == 0 && (e.terms.Requeues || !isDrained):
		return held
	case isGood && outcome.IsAck() && copies.parked == nil && !copies.awaitsApp:
		return acked
	case !e.isSurveyed, copies.awaitsApp:
		return due
	case len(e.survey.Delays) > 0:
		return delayed
	case outcome.ComesBack() && !isDrained:
		return due
	case copies.parked != nil && copies.parked.Expires > 0 && copies.parked.Expires <= e.Budget:
		return expiring
	case copies.parked != nil:
		return parked
	case outcome.IsAck() && copies.forwarded != nil:
		return forwarded
	case outcome.IsAck():
		return acked
	case e.terms.KeepsGivenUp && outcome == traffic.Refused:
		return terminated
	case e.terms.KeepsGivenUp && e.isAtLimit(c):
		return exhausted
	case outcome == traffic.Requeued && e.terms.Requeues && !e.isAtLimit(c):
		return missing
	}
	return gone
}

// mayComeToRest is true if every message has a place to stay, and the broker has nothing more for the app.
func (e evidence) mayComeToRest() bool {
	hasMore := e.survey.Backlog.N > 0 || len(e.survey.Delays) > 0 || e.foreignHeld > 0
	return e.isSurveyed && !hasMore && !slices.ContainsFunc(e.courses, course.isOpen)
}

// isAtRest is true once nothing more is going to happen. A message that the broker was not told about may come
// to a restarted app, so for that the app must be back.
func (e evidence) isAtRest() bool {
	isTold := func(c course) bool { return c.last.Outcome == traffic.Acked || c.last.Outcome == traffic.Refused }
	awaitsApp := e.appIsAway && slices.ContainsFunc(e.courses, func(c course) bool { return !isTold(c) })
	return e.mayComeToRest() && !awaitsApp && e.quietFor >= linger
}

// goodsBehind gives the courses of the good messages that follow the poison.
func (e evidence) goodsBehind() []course {
	return e.courses[min(e.poison().N+1, len(e.courses)):min(lastGood, len(e.courses))]
}

// lacksLastGood is true until that one has been published, in a check that has one.
func (e evidence) lacksLastGood() bool {
	return e.Good != nil && e.KillAfter == 0 && len(e.courses) <= lastGood
}

// isTimeForLastGood is true once nothing else stands between the app and a pass.
func (e evidence) isTimeForLastGood() bool {
	if !e.lacksLastGood() || len(e.courses) < lastGood || !e.mayComeToRest() {
		return false
	}
	mayPass := e.AcceptsLost || findingOf(e.poisonCourse().place) != runs.FindingLost
	return mayPass && !slices.ContainsFunc(e.goodsBehind(), func(c course) bool { return !c.isHandled() })
}

// numbersOf lists the messages that meet a condition.
func numbersOf(courses []course, condition func(course) bool) (numbers []int) {
	for _, c := range courses {
		if condition(c) {
			numbers = append(numbers, c.number)
		}
	}
	return numbers
}

// timeout is how long the broker waits for an answer, or 0 if that is not known.
func (e evidence) timeout() time.Duration {
	return time.Duration(e.terms.Rules.TimeoutMillis) * time.Millisecond
}

// fate is the journal's word for where a message is to stay. It is empty for one that was handled, or is open.
func (e evidence) fate(c course) runs.Fate {
	isLost := c.place == gone || (c.place == acked && (e.poison().Is(c.number) || e.KillAfter > 0 || c.last.isDeadLetter))
	switch {
	case c.place == parked:
		return runs.DeadLettered
	case c.place == exhausted:
		return runs.Exhausted
	case c.place == terminated:
		return runs.Terminated
	case isLost && e.terms.Storage == runs.Log:
		return runs.Skipped
	case isLost:
		return runs.Dropped
	}
	return ""
}

// openFate is the journal's word for a message that the finding has left open. It may be empty.
func (e evidence) openFate(c course, finding string) runs.Fate {
	isStuck := finding == runs.FindingLoops || finding == runs.FindingBlocks || finding == runs.FindingCrashLoop
	isSubject := c.number == e.poison().N
	switch {
	case !isStuck:
		return ""
	case isSubject && (finding == runs.FindingBlocks || (finding == runs.FindingCrashLoop && e.terms.Rules.Offsets)):
		return runs.Blocking
	case isSubject:
		return runs.Looping
	}
	return runs.Blocked
}
