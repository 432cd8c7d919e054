package appcheck

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ackscope/internal/traffic"
)

// This file decides which of the check's messages a delivery is, and whether its consumer is on that one's way.

// Count is never called, since a check's decoder follows every message.
func (c *consumer) Count(int, traffic.Answer) {}

func (c *consumer) Deliver(delivered traffic.Message) traffic.Delivery {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	isWork := t.witness != nil && t.isWork(c.Subscription)
	if len(t.messages) == 0 || t.isClosed || (c.Private && !isWork) {
		return unfollowed{}
	}
	m := t.identify(delivered.Key, delivered.Body)
	if m != nil && !isWork {
		t.notePeer(c, m)
	}
	switch {
	case t.peers[c.Label()]:
		return unfollowed{}
	case m == nil:
		return t.noteForeign(c)
	case isWork && t.terms.Rules.Offsets && delivered.Again && m.number == firstGood && len(t.messages) > poisonNumber:
		// A group that has not committed the good message goes back to that one. It is the poison that sends it back.
		m = t.messages[poisonNumber]
	}

	t.noteActivity()
	t.awaitsReturn = false
	t.hasReturned = false
	c.join()
	t.countLastSideTry(m, isWork)
	added := &try{trail: t, message: m, by: c, arrival: delivered.Arrival, at: t.lastActive, run: len(t.app.Exits())}
	m.tries = append(m.tries, added)
	if isWork {
		added.count()
	} else {
		t.notice(fmt.Sprintf("#%d comes to the app's consumer of %s", m.number, c.Label()))
	}
	return added
}

// notePeer is for a consumer of another queue than the work queue. One that gets the first good message is a peer.
// With no good message that cannot be known, and one that gets the poison may be.
func (t *trail) notePeer(c *consumer, m *message) {
	mayBePeer := len(t.messages) == 1 && !t.isSide(c.Subscription) && !t.isSideQueue(c.Queue, t.work.Queue)
	switch {
	case t.poison.Is(m.number) && (mayBePeer || t.peers[c.Label()]):
		t.sharedWith = c.Label()
	case mayBePeer:
		t.peers[c.Label()] = true
	}
}

// noteForeign keeps the check from concluding while the app may be retrying with copies that it has changed.
func (t *trail) noteForeign(c *consumer) traffic.Delivery {
	mayBeOthersWork := !t.isAlone || !t.isWork(c.Subscription)
	if mayBeOthersWork && !t.isSide(c.Subscription) {
		return unfollowed{}
	}
	t.foreign++
	t.foreignHeld++
	t.noteActivity()
	return foreignDelivery{t}
}

// identify goes by the key, and else by the body. Among messages with one payload it takes the first
// that has not come yet, or else the one that came last.
func (t *trail) identify(key string, body []byte) *message {
	if i := slices.IndexFunc(t.messages, func(m *message) bool { return m.key != "" && m.key == key }); i >= 0 {
		return t.messages[i]
	}
	carried := t.carriedBy(body)
	if i := slices.IndexFunc(carried, func(m *message) bool { return m.key == "" && len(m.tries) == 0 }); i >= 0 {
		return carried[i]
	}
	if len(carried) == 0 {
		return nil
	}
	lastCame := func(m *message) time.Duration {
		if len(m.tries) == 0 {
			return 0
		}
		return m.tries[len(m.tries)-1].at
	}
	return slices.MaxFunc(carried, func(a, b *message) int { return cmp.Compare(lastCame(a), lastCame(b)) })
}

// carriedBy lists the messages whose payloads a body has. It leaves out one whose payload is only part of another's,
// as a poison that lacks a field is part of each good message.
func (t *trail) carriedBy(body []byte) []*message {
	all := slices.DeleteFunc(slices.Clone(t.messages), func(m *message) bool { return !m.payload.isIn(body) })
	return slices.DeleteFunc(slices.Clone(all), func(m *message) bool {
		return slices.ContainsFunc(all, func(other *message) bool {
			return m.payload.isIn(other.payload.text) && !other.payload.isIn(m.payload.text)
		})
	})
}
