package appcheck

import (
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

// gather needs the trail's lock. outputs names the queues that a good message reaches when all goes well.
func (t *trail) gather(e evidence, outputs []string) evidence {
	e.now = t.journal.Elapsed()
	e.quietFor = e.now - t.lastActive
	e.appIsAway = t.awaitsReturn
	e.foreign = t.foreign
	e.killedAt = t.killedAt
	e.exits = t.app.Exits()
	copies := t.sortCopies(e.survey.Stored, outputs)
	for _, m := range t.messages {
		c := t.courseOf(m, e.exits)
		c.place = e.placeOf(c, copies[m.number])
		if c.place == parked {
			c.stored = *copies[m.number].parked
		} else if c.place == forwarded {
			c.stored = *copies[m.number].forwarded
		}
		e.courses = append(e.courses, c)
	}
	return e
}

func (t *trail) courseOf(m *message, exits []Exit) course {
	c := course{number: m.number}
	for i, y := range m.tries {
		c.last = attempt{Answer: y.answer, at: y.at, answeredAt: y.answeredAt}
		if !t.isWork(y.by.Subscription) {
			c.last.side = y.by.Label()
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

// isCrash goes by a message's last answer in a run of the app. Some clients exit with 0 after an error,
// and some apps end after each message by design.
func isCrash(answer traffic.Answer, exit Exit) bool {
	return exit.Failed || answer.Outcome == 0 || answer.Outcome == traffic.Abandoned
}

// sortCopies finds the message of each stored one, and what that copy means.
func (t *trail) sortCopies(all []hosting.Stored, outputs []string) map[int]copiesOnBroker {
	found := map[int]copiesOnBroker{}
	var poisonQueues []string
	for _, stored := range all {
		if slices.ContainsFunc(t.carriedBy(stored.Body), func(m *message) bool { return t.poison.Is(m.number) }) {
			poisonQueues = append(poisonQueues, stored.Queue)
		}
	}
	for _, stored := range all {
		m := t.ownerOf(stored, found)
		if m == nil {
			continue
		}
		copies := found[m.number]
		isDeadLetterQueue := hasWord(stored.Queue, t.work.Label(), deadLetterWords)
		switch {
		case slices.Contains(outputs, stored.Queue):
			copies.forwarded = &stored
		case stored.Consumed && !t.wasDelivered(stored.Key):
			copies.awaitsApp = true
		case stored.Consumed && !isDeadLetterQueue:
			// A log keeps a retry that the app has taken, which makes it no dead letter.
		case isDeadLetterQueue || slices.Contains(poisonQueues, stored.Queue) || m.wasRefused():
			copies.parked = &stored
		}
		found[m.number] = copies
	}
	return found
}

// ownerOf finds the message whose payload a stored one has. Of several with that payload it takes the one with
// the same key, or else the last that has no dead letter yet.
func (t *trail) ownerOf(stored hosting.Stored, found map[int]copiesOnBroker) *message {
	carried := t.carriedBy(stored.Body)
	if i := slices.IndexFunc(carried, func(m *message) bool { return m.key == stored.Key }); i >= 0 {
		if stored.Consumed {
			return nil // it is the message itself, in its log
		}
		return carried[i]
	}
	for _, m := range slices.Backward(carried) {
		if found[m.number].parked == nil {
			return m
		}
	}
	return nil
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

// outputs names the queues with a copy of a good message that the app has handled. It takes the lock.
func (t *trail) outputs(survey hosting.Survey) (queues []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, stored := range survey.Stored {
		if t.ownerOf(stored, nil) != nil && !hasWord(stored.Queue, t.work.Label(), sideWords) {
			queues = append(queues, stored.Queue)
		}
	}
	return queues
}
