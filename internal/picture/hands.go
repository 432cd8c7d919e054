package picture

import (
	"slices"
	"time"

	"ackscope/runs"
)

// hands is what the tally does not keep: which consumer holds which message, and since when.
type hands struct {
	storage  runs.Storage
	requeues bool
	poison   map[int]bool
	rules    map[string]runs.Rules // by reader
	of       map[string]*hand      // by consumer
	// sentAt is when the broker last sent a message, and failedAt when a handler last gave it back.
	sentAt, failedAt map[copyOf]time.Duration
	publishedAt      map[int]time.Duration
	// leftBehind has the messages whose consumer has gone, until another gets them.
	leftBehind map[copyOf]*hand
	// lastTakeover is the latest time that one of those was sent again.
	lastTakeover takeover
	// lastOverlap is the latest time that a message was sent again while a handler still had it.
	lastOverlap takeover
}

// copyOf identifies a message as one reader has it.
type copyOf struct {
	reader  string
	message int
}

// hand is what one consumer holds.
type hand struct {
	name, reader string
	working      runs.OptInt
	attempt      int
	// prefetched also has the messages of its other handlers, where it runs several at once.
	prefetched    []int
	attempts      map[int]int // of those other handlers, by message
	unanswered    []int
	handled       []int
	left          string // why it is not attached; unlike the tally's, it stays "crashed"
	leftAt        time.Duration
	heldOnLeaving []int
	crashedAt     time.Duration // 0 if it never has, or if a rewind has since ended its session
	// gotAt is when it was sent each message that it has prefetched, and workingFrom that of the one in its handler.
	gotAt       map[int]time.Duration
	workingFrom time.Duration
	// inDoubt is what a consumer of a log had prefetched when it failed. It may have let that go.
	// At its next delivery it has that again, unless a prefetch event says otherwise.
	inDoubt []int
}

type takeover struct {
	event    int // its index; 0 if there has been none
	message  int
	from, to string
	after    time.Duration
}

func newHand(name, reader string) *hand {
	return &hand{name: name, reader: reader, gotAt: map[int]time.Duration{}, attempts: map[int]int{}}
}

func foldHands(run Run) *hands {
	h := &hands{
		storage:     run.Tally.Plan.Storage,
		requeues:    run.Tally.Plan.Requeues,
		poison:      map[int]bool{},
		rules:       map[string]runs.Rules{},
		of:          map[string]*hand{},
		sentAt:      map[copyOf]time.Duration{},
		failedAt:    map[copyOf]time.Duration{},
		publishedAt: map[int]time.Duration{},
		leftBehind:  map[copyOf]*hand{},
	}
	if first := run.Tally.Plan.FailOn; first.Set {
		h.poison[first.N] = true
	}
	for i, e := range run.Events {
		h.apply(i, e)
	}
	return h
}

func (h *hands) apply(index int, e runs.Event) {
	switch e.Kind {
	case runs.KindPoison:
		h.poison[e.Message.N] = true
	case runs.KindPublish:
		h.publishedAt[e.Message.N] = e.At()
	case runs.KindReader:
		if e.Rules != nil {
			h.rules[e.Reader] = *e.Rules
		}
	case runs.KindJoin:
		if h.of[e.Consumer] == nil {
			h.of[e.Consumer] = newHand(e.Consumer, e.Reader)
		}
	case runs.KindPass, runs.KindRewound:
		h.startAgain(e.Reader)
	}
	if c := h.of[e.Consumer]; c != nil {
		h.applyToHand(c, index, e)
	}
}

// startAgain forgets what the consumers of a reader have done, or those of all if it has no name.
func (h *hands) startAgain(reader string) {
	for _, c := range h.of {
		if reader == "" || reader == c.reader {
			c.handled = nil
			c.unanswered = nil
			c.crashedAt = 0
		}
	}
}

func (h *hands) applyToHand(c *hand, index int, e runs.Event) {
	message := e.Message.N
	if c.inDoubt != nil && (e.Kind == runs.KindDeliver || e.Kind == runs.KindRepeat) {
		c.prefetched = c.inDoubt
		c.inDoubt = nil
	}
	switch e.Kind {
	case runs.KindJoin:
		c.left = ""
	case runs.KindAssign:
		if h.rules[c.reader].Offsets {
			c.prefetched = nil // a rebalance makes what it has fetched stale
			c.inDoubt = nil
		}
	case runs.KindPrefetch:
		for _, fetched := range e.Held {
			h.noteSent(c, fetched, index, e.At())
		}
		c.prefetched = slices.Clone(e.Held)
	case runs.KindDeliver, runs.KindRepeat:
		h.noteDelivery(c, index, e)
	case runs.KindAck:
		h.endWork(c, message)
		c.handled = append(c.handled, message)
	case runs.KindFail:
		h.noteFailure(c, e)
	case runs.KindLeave:
		h.noteLeave(c, e)
	}
}

// noteDelivery also takes a loop, which is too quick to follow.
// Its message is drawn in the hands that it keeps coming to.
func (h *hands) noteDelivery(c *hand, index int, delivery runs.Event) {
	message := delivery.Message.N
	if h.rules[c.reader].Concurrency > 1 && c.working.Set && !c.working.Is(message) {
		h.noteSent(c, message, index, delivery.At())
		c.prefetched = append(without(c.prefetched, message), message)
		c.attempts[message] = delivery.Attempt
		return
	}
	c.working = runs.OptInt{}
	h.noteSent(c, message, index, delivery.At())
	c.take(delivery)
}

// endWork takes an answered message away. Of several handlers, the one that is drawn is the oldest.
func (h *hands) endWork(c *hand, message int) {
	if h.rules[c.reader].Concurrency <= 1 {
		c.working = runs.OptInt{}
		return
	}
	c.prefetched = without(c.prefetched, message)
	if c.working.Is(message) {
		c.working = runs.OptInt{}
	}
	if !c.working.Set && len(c.prefetched) > 0 {
		oldest := c.prefetched[0]
		c.take(runs.Event{Message: runs.Int(oldest), Attempt: c.attempts[oldest]})
	}
}

// take gives a message to the handler.
func (c *hand) take(delivery runs.Event) {
	c.prefetched = without(c.prefetched, delivery.Message.N)
	c.working = delivery.Message
	c.workingFrom = c.gotAt[delivery.Message.N]
	c.attempt = delivery.Attempt
}

// noteSent is called for each message that a consumer is seen to have. It does nothing if that was known.
func (h *hands) noteSent(c *hand, message, index int, now time.Duration) {
	if slices.Contains(c.prefetched, message) {
		return
	}
	sent := copyOf{c.reader, message}
	h.sentAt[sent] = now
	c.gotAt[message] = now
	delete(h.failedAt, sent)
	if from := h.leftBehind[sent]; from != nil {
		h.lastTakeover = takeover{event: index, from: from.name, to: c.name, after: now - from.leftAt}
		delete(h.leftBehind, sent)
	}
	for _, other := range h.of {
		if other.reader != c.reader {
			continue
		}
		other.unanswered = without(other.unanswered, message)
		if other.working.Is(message) {
			h.lastOverlap = takeover{event: index, message: message, from: other.name, to: c.name}
		}
	}
}

func (h *hands) noteFailure(c *hand, e runs.Event) {
	h.endWork(c, e.Message.N)
	if e.Verb == runs.VerbHang {
		c.unanswered = append(c.unanswered, e.Message.N)
		return
	}
	h.failedAt[copyOf{c.reader, e.Message.N}] = e.At()
	if h.rules[c.reader].Offsets {
		c.inDoubt = c.prefetched
		c.prefetched = nil
	}
}

func (h *hands) noteLeave(c *hand, e runs.Event) {
	if c.left == runs.LeftCrashed {
		return // this only says that it stays away
	}
	held := slices.Concat(c.unanswered, c.prefetched, e.Held)
	if c.working.Set {
		held = append(held, c.working.N)
	}
	slices.Sort(held)
	held = slices.Compact(held)

	c.working = runs.OptInt{}
	c.prefetched = nil
	c.unanswered = nil
	c.inDoubt = nil
	c.left = e.Name
	c.leftAt = e.At()
	c.heldOnLeaving = held
	if e.Name == runs.LeftCrashed {
		c.crashedAt = e.At()
	}
	if e.Name == "" {
		return // it only makes way for a rewind
	}
	for _, message := range held {
		h.leftBehind[copyOf{c.reader, message}] = c
	}
	if !h.requeues && !h.rules[c.reader].Offsets && h.storage != runs.PubSub {
		c.unanswered = slices.Clone(held) // the broker goes on waiting for its answers
	}
}

func (c *hand) holds(message int) bool {
	return c.working.Is(message) || slices.Contains(c.prefetched, message) || slices.Contains(c.unanswered, message)
}

// holderOf returns a consumer of a reader that holds a message, or nil. One whose handler has it comes first.
func (h *hands) holderOf(reader *runs.Reader, message int) (holder *hand) {
	for _, member := range reader.Members() {
		c := h.of[member.Name]
		if c != nil && (c.working.Is(message) || (holder == nil && c.holds(message))) {
			holder = c
		}
	}
	return holder
}

func without(numbers []int, unwanted int) []int {
	return slices.DeleteFunc(numbers, func(number int) bool { return number == unwanted })
}
