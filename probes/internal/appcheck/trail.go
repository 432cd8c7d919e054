package appcheck

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// trail is the observer of a check. It keeps each try of each message that the check has published, under whichever
// key and in whichever queue it comes, and has a witness journal them. Its unexported methods need mu to be held.
type trail struct {
	journal *runs.Journal
	app     App
	poison  runs.OptInt
	// isAlone is true if nobody but the check and the app publishes to the broker.
	isAlone bool

	mu        sync.Mutex
	consumers []*consumer // those that are attached
	// subscriptions has each one that the app has ever had, and lastSubscribed says when the latest was new.
	subscriptions  []traffic.Subscription
	lastSubscribed time.Duration
	warnings       map[string]string

	// These are set by begin.
	witness *witness.Witness
	work    traffic.Subscription
	offsets bool
	others  []traffic.Subscription // those that the app had then, apart from work
	// peers has the labels of the subscriptions that get good messages too, and so are no part of a failure's way.
	peers    map[string]bool
	messages []*message

	activity   int // counts deliveries, answers and publishes
	lastActive time.Duration
	// awaitsReturn is true if the work queue has lost its consumer since the last delivery, and has had none since.
	awaitsReturn         bool
	hasReturned          bool
	foreign, foreignHeld int // see evidence
	killedAt             time.Duration
	awaitsKill           bool
	isClosed             bool
}

// message is one that the check has published.
type message struct {
	number  int
	key     string // empty if its deliveries have none
	payload payload
	tries   []*try
}

// try is one delivery of a message, or of a copy of it.
type try struct {
	trail   *trail
	message *message
	by      *consumer
	arrival witness.Arrival

	at, answeredAt time.Duration
	run            int // of the app, from 0
	answer         traffic.Answer
	// counts is true if it is an attempt, and so in the journal.
	counts   bool
	delivery witness.Delivery
}

// consumer is one subscription of one of the app's connections.
type consumer struct {
	traffic.Subscription
	trail *trail
	pane  *witness.Pane // nil until it is in the journal
}

var _ traffic.Observer = (*trail)(nil)

func (t *trail) Attach(subscription traffic.Subscription) traffic.Consumer {
	t.mu.Lock()
	defer t.mu.Unlock()
	added := &consumer{Subscription: subscription, trail: t}
	t.consumers = append(t.consumers, added)
	if !slices.Contains(t.subscriptions, subscription) {
		t.subscriptions = append(t.subscriptions, subscription)
		t.lastSubscribed = t.journal.Elapsed()
	}
	if t.witness != nil && t.isWork(subscription) {
		added.join()
		if t.awaitsReturn {
			t.awaitsReturn = false
			t.hasReturned = true
			t.noteActivity()
		}
	}
	return added
}

func (t *trail) Warn(name, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.warnings[name] != text && !t.isClosed {
		t.warnings[name] = text
		t.journal.Record(runs.Event{Kind: runs.KindWarning, Name: name, Text: text})
	}
}

// Risk says nothing, since a check finds out what comes of each.
func (t *trail) Risk(string, string) {}

func (t *trail) Notice(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notice(text)
}

func (t *trail) notice(text string) {
	if t.witness != nil {
		t.witness.Notice(text)
	} else if !t.isClosed {
		t.journal.Record(runs.Event{Kind: runs.KindNotice, Text: text})
	}
}

// begin starts to follow messages, which are about to be published for that subscription.
func (t *trail) begin(work traffic.Subscription, rules runs.Rules, messages int) {
	t.witness = witness.New(t.journal, rules)
	for number := range messages {
		t.witness.Know(witnessKey(number), number)
	}
	t.work = work
	t.offsets = rules.Offsets
	t.others = slices.DeleteFunc(slices.Clone(t.subscriptions), func(s traffic.Subscription) bool { return s == work })
	for _, c := range t.consumers {
		if t.isWork(c.Subscription) {
			c.join()
		}
	}
}

func witnessKey(number int) string { return fmt.Sprint("number ", number) }

// isWork also holds of a new group on the same queue, since some apps make up a name for theirs at each start.
func (t *trail) isWork(s traffic.Subscription) bool {
	isNewGroup := s.Queue == t.work.Queue && !slices.Contains(t.others, s) && !t.isSide(s)
	return s.Label() == t.work.Label() || isNewGroup
}

// isSide reports whether a subscription is named as one for retries or dead letters.
func (t *trail) isSide(s traffic.Subscription) bool {
	return hasWord(s.Label(), t.work.Label(), sideWords)
}

func (t *trail) noteActivity() {
	t.activity++
	t.lastActive = t.journal.Elapsed()
}

func (c *consumer) join() {
	if c.pane == nil {
		c.pane = c.trail.witness.Join(c.Label())
	}
}

func (c *consumer) Detach(why string) {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	t.consumers = slices.DeleteFunc(t.consumers, func(other *consumer) bool { return other == c })
	if c.pane == nil || t.isClosed {
		return
	}
	t.witness.Leave(c.pane, why)
	isWorking := func(other *consumer) bool { return t.isWork(other.Subscription) }
	t.awaitsReturn = !t.hasReturned && !slices.ContainsFunc(t.consumers, isWorking)
}

// Count is never called, since a check's decoder follows every message.
func (c *consumer) Count(int, traffic.Answer) {}

func (c *consumer) Deliver(delivered traffic.Message) traffic.Delivery {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	isWork := t.witness != nil && t.isWork(c.Subscription)
	if len(t.messages) == 0 || t.isClosed || t.peers[c.Label()] || (c.Private && !isWork) {
		return unfollowed{}
	}
	m := t.identify(delivered.Key, delivered.Body)
	switch {
	case m == nil:
		return t.noteForeign(c)
	case !isWork && !t.isSide(c.Subscription) && !t.poison.Is(m.number) && len(t.messages) == 1:
		t.peers[c.Label()] = true
		return unfollowed{}
	case isWork && t.offsets && delivered.Again && m.number == firstGood && len(t.messages) > poisonNumber:
		// A group goes back to its last commit. The good message there did not send it back before the poison came.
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

// foreignDelivery is that of a message which the check cannot tell from a changed copy.
type foreignDelivery struct{ trail *trail }

func (d foreignDelivery) Answer(traffic.Answer) {
	d.trail.mu.Lock()
	defer d.trail.mu.Unlock()
	d.trail.foreignHeld--
	d.trail.noteActivity()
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

// countLastSideTry decides whether a delivery from a side queue was an attempt, which shows only in what follows it.
// It was not if the consumer only held the message for a while, or took it as a dead letter.
func (t *trail) countLastSideTry(m *message, isBackAtWork bool) {
	if len(m.tries) == 0 {
		return
	}
	last := m.tries[len(m.tries)-1]
	isFirstOfCopy := len(m.tries) < 2 || m.tries[len(m.tries)-2].arrival.Key != last.arrival.Key
	// On a log, a consumer that is too early for a retry seeks back to it and pauses.
	wasTooEarly := t.offsets && isFirstOfCopy && last.answer.Outcome == traffic.Requeued
	wasHeld := isBackAtWork || wasTooEarly || hasWord(last.by.Label(), t.work.Label(), delayWords)
	if last.counts || wasHeld || hasWord(last.by.Label(), t.work.Label(), deadLetterWords) {
		return
	}
	last.count()
	if last.isAnswered() {
		last.journalAnswer()
	}
}

// count journals a try as an attempt.
func (y *try) count() {
	y.counts = true
	arrival := y.arrival
	arrival.Key = witnessKey(y.message.number)
	arrival.Attempt = 0 // the broker's count may include deliveries that never reached the app
	y.delivery = y.trail.witness.Deliver(y.by.pane, arrival)
}

func (y *try) isAnswered() bool { return y.answer.Outcome != 0 }

func (y *try) Answer(answer traffic.Answer) {
	t := y.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isClosed {
		return
	}
	t.noteActivity()
	y.answer = answer
	y.answeredAt = t.lastActive
	if y.counts {
		y.journalAnswer()
	}
}

// journalAnswer takes no ack for a success where the user has said otherwise: the poison fails,
// and a handler that is to be killed is still at work.
func (y *try) journalAnswer() {
	t := y.trail
	failed := !y.answer.Outcome.IsAck() || t.poison.Is(y.message.number) || t.awaitsKill
	t.witness.Answer(y.delivery, witness.Answer{Verb: y.answer.Verb, Failed: failed})
}

// unfollowed is a delivery that the check has no interest in.
type unfollowed struct{}

func (unfollowed) Answer(traffic.Answer) {}

// subscribed gives all the subscriptions that the app has had, those that it has now, and when the latest was new.
// It takes the lock, as the methods below do.
func (t *trail) subscribed() (ever, attached []traffic.Subscription, latest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.consumers {
		if !slices.Contains(attached, c.Subscription) {
			attached = append(attached, c.Subscription)
		}
	}
	return slices.Clone(t.subscriptions), attached, t.lastSubscribed
}

func (t *trail) lastActivity() (count int, at time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.activity, t.lastActive
}
