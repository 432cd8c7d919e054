package appcheck

import (
	"bytes"
	"slices"

	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// This file turns the trail and a survey into evidence.

// copiesOnBroker is what a survey has found of one message.
type copiesOnBroker struct {
	parked    *hosting.Stored // a dead letter
	forwarded *hosting.Stored // a copy in a queue that the first good message reached too
	awaitsApp bool            // whether there is a copy that the app has subscribed to, and has not got yet
}

// storedCopy is a message on the broker that has the payload of some of the check's.
type storedCopy struct {
	hosting.Stored
	carried []*message
}

// copiesIn picks those out of a survey. It takes the lock.
func (t *trail) copiesIn(survey hosting.Survey) (copies []storedCopy) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, stored := range survey.Stored {
		carried := t.carriedBy(stored.Body)
		if len(carried) > 0 && !t.isOriginal(stored) {
			copies = append(copies, storedCopy{Stored: stored, carried: carried})
		}
	}
	return copies
}

// isOriginal is true of a message of the check's where it was published. A broker that requeues is surveyed
// only elsewhere, and its dead letters keep their keys.
func (t *trail) isOriginal(stored hosting.Stored) bool {
	return !t.terms.Requeues && slices.ContainsFunc(t.messages, func(m *message) bool { return m.key == stored.Key })
}

// gather needs the trail's lock. outputs names the queues that a good message reaches when all goes well.
func (t *trail) gather(e evidence, stored []storedCopy, outputs []string) evidence {
	e.now = t.journal.Elapsed()
	e.quietFor = e.now - t.lastActive
	e.appIsAway = t.awaitsReturn
	e.foreign = t.foreign
	e.foreignHeld = t.foreignHeld
	e.killedAt = t.killedAt
	e.exits = t.app.Exits()
	copies := t.sortCopies(stored, outputs)
	for _, m := range t.messages {
		c := t.courseOf(m, e.exits)
		c.place = e.placeOf(c, copies[m.number])
		switch c.place {
		case parked, expiring:
			c.stored = *copies[m.number].parked
			c.doubt = t.doubtAbout(c)
		case forwarded:
			c.stored = *copies[m.number].forwarded
		}
		e.courses = append(e.courses, c)
	}

	// A queue that the app consumes is only counted. What the other messages do not explain there may be the poison.
	isLost := e.poisonCourse().place == gone || e.poisonCourse().place == acked
	if isLost && e.survey.Backlog.N > len(numbersOf(e.courses, course.isOpen)) {
		e.courses[e.poison().N].place = due
	}
	for _, other := range e.survey.Stored {
		if t.isNamedWith(other.Queue, deadLetterWords) && len(stored) == 0 {
			e.unrecognisedIn = other.Queue
		}
	}
	return e
}

func (t *trail) courseOf(m *message, exits []Exit) course {
	c := course{number: m.number, publishedAt: m.publishedAt}
	for i, y := range m.tries {
		c.last = attempt{Answer: y.answer, at: y.at, answeredAt: y.answeredAt, answeredIn: y.answeredIn}
		if !t.isWork(y.by.Subscription) {
			c.last.side = y.by.Label()
			c.last.isDeadLetter = t.holdsDeadLetters(y.by.Label())
		}
		// A broker with a timeout counts an earlier delivery in its backlog, for as long as that is open.
		isInCurrentRun := y.run == len(exits)
		if !y.isAnswered() && isInCurrentRun && (t.terms.Requeues || t.terms.Rules.Offsets) {
			c.isHeld = true
		}
		// Once there are many, the journal has an attempt only with its answer.
		if y.counts && (y.isAnswered() || len(c.attempts) < runs.DetailedAttempts) {
			c.attempts = append(c.attempts, c.last)
		}
		isLastOfRun := i == len(m.tries)-1 || m.tries[i+1].run != y.run
		if isLastOfRun && y.run < len(exits) && isCrash(y.answer, exits[y.run]) {
			c.crashes++
		}
	}
	return c
}

// isNamedWith reports whether a queue's name has one of the words, which the work queue's name does not.
func (t *trail) isNamedWith(queue string, words []string) bool {
	return hasWord(queue, t.work.Label(), words)
}

// holdsDeadLetters goes by a queue's name, or by what the wire shows.
func (t *trail) holdsDeadLetters(queue string) bool {
	isForRetries := t.isNamedWith(queue, retryWords)
	return t.isNamedWith(queue, deadLetterWords) || (!isForRetries && t.isSideQueue(queue, t.work.Queue))
}

// doubtAbout says why a copy on the broker may not be where the work queue's message has ended. It is mostly empty.
func (t *trail) doubtAbout(c course) string {
	queue := c.stored.Queue
	isFromWork := !c.last.Outcome.IsAck() && t.isSideQueue(queue, t.work.Queue)
	switch {
	case t.isNamedWith(queue, retryWords) && !t.isNamedWith(queue, deadLetterWords):
		return "by its name that is for retries, and the app does not consume it. Start what does in the same command"
	case t.sharedWith != "" && !isFromWork:
		return "the app's consumer of " + t.sharedWith + " got the poison too, and the copy may be that one's. " +
			"Check the app without that consumer"
	}
	return ""
}

// isCrash goes by a message's last answer in a run of the app. Some clients exit with 0 after an error,
// and some apps end after each message by design.
func isCrash(answer traffic.Answer, exit Exit) bool {
	return exit.Failed || answer.Outcome == 0 || answer.Outcome == traffic.Abandoned
}

// sortCopies finds the message of each stored one, and what that copy means.
func (t *trail) sortCopies(all []storedCopy, outputs []string) map[int]copiesOnBroker {
	found := map[int]copiesOnBroker{}
	var poisonQueues []string
	for _, stored := range all {
		if slices.ContainsFunc(stored.carried, func(m *message) bool { return t.poison.Is(m.number) }) {
			poisonQueues = append(poisonQueues, stored.Queue)
		}
	}
	for _, stored := range all {
		isDeadLetterQueue := t.isNamedWith(stored.Queue, deadLetterWords)
		for _, m := range stored.owners(found) {
			copies := found[m.number]
			switch {
			case slices.Contains(outputs, stored.Queue):
				copies.forwarded = &stored.Stored
			case stored.Consumed && !t.wasDelivered(stored.Key):
				copies.awaitsApp = true
			case stored.Consumed && !isDeadLetterQueue:
				// A log keeps a retry that the app has taken, which makes it no dead letter.
			case isDeadLetterQueue || slices.Contains(poisonQueues, stored.Queue) || m.wasRefused():
				copies.parked = &stored.Stored
			}
			found[m.number] = copies
		}
	}
	return found
}

// owners gives the message with the copy's key, or else one for each payload that it carries, as a failed batch
// does several. Among messages with one payload, that is the last which has no dead letter yet.
func (s storedCopy) owners(found map[int]copiesOnBroker) (owners []*message) {
	if i := slices.IndexFunc(s.carried, func(m *message) bool { return m.key == s.Key }); i >= 0 {
		return s.carried[i : i+1]
	}
	for _, m := range slices.Backward(s.carried) {
		hasSamePayload := func(owner *message) bool { return bytes.Equal(owner.payload.text, m.payload.text) }
		if found[m.number].parked == nil && !slices.ContainsFunc(owners, hasSamePayload) {
			owners = append(owners, m)
		}
	}
	return owners
}

func (t *trail) wasDelivered(key string) bool {
	return slices.ContainsFunc(t.messages, func(m *message) bool {
		return slices.ContainsFunc(m.tries, func(y *try) bool { return y.arrival.Key == key })
	})
}

// wasRefused reports whether its latest delivery has had an answer other than an ack.
func (m *message) wasRefused() bool {
	if len(m.tries) == 0 {
		return false
	}
	last := m.tries[len(m.tries)-1]
	return last.isAnswered() && !last.answer.Outcome.IsAck()
}

// outputs names the queues that anything has reached before the poison is published. It takes the lock.
func (t *trail) outputs(survey hosting.Survey) (queues []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, stored := range survey.Stored {
		if !t.isOriginal(stored) && !t.isNamedWith(stored.Queue, sideWords) {
			queues = append(queues, stored.Queue)
		}
	}
	return queues
}
