package appcheck

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// trail is the observer of a check. It keeps each try of each message that the check has published, under whichever
// key and in whichever queue it comes, and has a witness journal them.
// Its unexported methods need mu to be held, unless they say that they take it.
type trail struct {
	journal *runs.Journal
	app     App
	poison  runs.OptInt
	// isAlone is true if nobody but the check and the app publishes to the broker.
	isAlone bool
	// isSideQueue is that of the host.
	isSideQueue func(queue, of string) bool

	hasConnected atomic.Bool

	mu        sync.Mutex
	consumers []*consumer // those that are attached
	// subscriptions has each one that the app has ever had, and lastSubscribed says when it last had a new one
	// that is not private.
	subscriptions  []traffic.Subscription
	lastSubscribed time.Duration
	warnings       map[string]string

	// These are set by begin.
	witness *witness.Witness
	work    traffic.Subscription
	terms   hosting.Terms
	others  []traffic.Subscription // those that the app had then, apart from work
	// peers has the labels of the subscriptions that get good messages too, and so are no part of a failure's way.
	peers map[string]bool
	// sharedWith is the label of a peer that has got the poison, or empty.
	sharedWith string
	messages   []*message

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
	number      int
	key         string // empty if its deliveries have none
	payload     payload
	publishedAt time.Duration
	tries       []*try
}

// consumer is one subscription of one of the app's connections.
type consumer struct {
	traffic.Subscription
	trail *trail
	pane  *witness.Pane // nil until it is in the journal
}

var _ traffic.Observer = (*trail)(nil)

func (t *trail) Connect() { t.hasConnected.Store(true) }

func (t *trail) Attach(subscription traffic.Subscription) traffic.Consumer {
	t.mu.Lock()
	defer t.mu.Unlock()
	added := &consumer{Subscription: subscription, trail: t}
	t.consumers = append(t.consumers, added)
	if !slices.Contains(t.subscriptions, subscription) {
		t.subscriptions = append(t.subscriptions, subscription)
		if !subscription.Private {
			t.lastSubscribed = t.journal.Elapsed()
		}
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
func (t *trail) begin(work traffic.Subscription, terms hosting.Terms, messages int) {
	t.witness = witness.New(t.journal, terms.Rules)
	for number := range messages {
		t.witness.Know(witnessKey(number), number)
	}
	t.work = work
	t.terms = terms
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
	return t.isNamedWith(s.Label(), sideWords)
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

// subscribed gives all the subscriptions that the app has had, those that it has now, and when the latest was new.
// It takes the lock.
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

// lastActivity takes the lock.
func (t *trail) lastActivity() (count int, at time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.activity, t.lastActive
}
