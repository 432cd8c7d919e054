package cause

import (
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// reader is the history of one reader in the first pass.
type reader struct {
	*history
	state *runs.Reader
	rules runs.Rules

	consumers  []*consumer
	departures []runs.Event // the leave events that give a reason
	// attempts has those at each message that was not simply handled at the first.
	attempts map[int][]*attempt
	// heldInCrashes counts, for each message, the consumers that crashed while they had it.
	heldInCrashes map[int]int
	// returnedUnhandled has the messages that a quorum queue had taken back before their first handler call.
	returnedUnhandled map[int]bool

	handled        int           // how many handlers have succeeded
	busy           int           // how many handlers are running
	everOverlapped bool          // whether two ever ran at once
	busyTime       time.Duration // of all handlers together
	longestWork    time.Duration // of any one attempt
	slowest        int           // the message of that attempt
	lastAnswerAt   time.Duration

	order    orderTracker
	waits    waitTracker
	blockers map[int]subject // see blockerOf
}

// consumer is the history of one member of a reader.
type consumer struct {
	name, team   string
	attached     bool
	deliveries   int
	passedOver   int   // how many new messages went to other members while it was attached
	partitions   []int // those that it held at such a time
	newlyHeld    []int // its assignment, until that is added to partitions
	largestFetch int
	idleSince    time.Duration
	working      *attempt // nil while it is idle
	// alsoWorking has the earlier attempts that are still under way, where it runs several handlers at once.
	alsoWorking []*attempt
}

// attempt is a call of a handler or, in a loop, several that failed alike.
type attempt struct {
	consumer string
	message  int
	count    int
	start    time.Duration
	work     time.Duration // until the answer, or until the consumer left
	verb     string        // empty if there was no answer
	failed   bool
}

func newReader(h *history, state *runs.Reader) *reader {
	return &reader{
		history:           h,
		state:             state,
		rules:             state.Rules,
		attempts:          map[int][]*attempt{},
		heldInCrashes:     map[int]int{},
		returnedUnhandled: map[int]bool{},
		order:             newOrderTracker(),
		waits:             newWaitTracker(),
		blockers:          map[int]subject{},
	}
}

// apply takes an event of one of the reader's consumers.
func (r *reader) apply(e runs.Event) {
	c := r.consumerNamed(e.Consumer)
	switch e.Kind {
	case runs.KindJoin:
		c.team = e.Name
		c.attached = true
		c.idleSince = e.At()
	case runs.KindAssign:
		c.newlyHeld = e.Partitions
		r.waits.noteAssignment(r, c, e.At())
	case runs.KindLeave:
		r.applyLeave(c, e)
	case runs.KindDeliver:
		r.applyDelivery(c, e)
	case runs.KindRepeat:
		c.deliveries += e.Count
		r.lastAnswerAt = e.At()
		r.keep(&attempt{consumer: c.name, message: e.Message.N, count: e.Count, start: e.At(), verb: e.Verb, failed: true})
	case runs.KindAck, runs.KindFail:
		r.applyAnswer(c, e)
	}
}

// consumerNamed adds the consumer if it is new.
func (r *reader) consumerNamed(name string) *consumer {
	for _, c := range r.consumers {
		if c.name == name {
			return c
		}
	}
	c := &consumer{name: name}
	r.consumers = append(r.consumers, c)
	return c
}

func (r *reader) applyDelivery(c *consumer, e runs.Event) {
	r.waits.noteDelivery(r, c, e)
	c.deliveries++
	c.largestFetch = max(c.largestFetch, e.Count)
	if e.Attempt == 1 && e.Counters[allReturns]+e.Counters[countedFailures] > 0 {
		r.returnedUnhandled[e.Message.N] = true
	}
	for _, other := range r.consumers {
		if other != c && other.attached && e.Attempt <= 1 {
			other.passOver()
		}
	}
	if c.working == nil { // the user's own consumers may hold many messages at once
		r.busy++
	}
	if c.working != nil && r.rules.Concurrency > 1 {
		c.alsoWorking = append(c.alsoWorking, c.working)
	}
	r.everOverlapped = r.everOverlapped || r.busy > 1 || len(c.alsoWorking) > 0
	c.working = &attempt{consumer: c.name, message: e.Message.N, count: 1, start: e.At()}
	r.keep(c.working)
}

// passOver notes that a new message went to another member. Only now does the consumer's assignment count, since
// the first member of a group that is forming holds every partition for a moment.
func (c *consumer) passOver() {
	c.passedOver++
	c.partitions = append(c.partitions, c.newlyHeld...)
	c.newlyHeld = nil
}

// keep adds an attempt to the history, unless it is the only one at a message, and succeeds.
func (r *reader) keep(a *attempt) {
	progress := r.state.Progress(a.message)
	isPlain := progress.Attempts == 1 && r.tally.Fate(r.state, a.message) == runs.Handled
	if !isPlain {
		r.attempts[a.message] = append(r.attempts[a.message], a)
	}
}

func (r *reader) applyAnswer(c *consumer, e runs.Event) {
	message := e.Message.N
	isRepeat := slices.ContainsFunc(r.attempts[message], (*attempt).succeeded)
	if e.Kind == runs.KindAck && !isRepeat {
		r.order.noteHandling(message, r.tally.Placement(message).Key, c.name)
	}
	if e.Kind == runs.KindAck {
		r.handled++
	}
	answered := r.unansweredAttempt(c, message)
	if answered == nil { // a watch sees answers, and no deliveries
		answered = &attempt{consumer: c.name, message: message, count: 1, start: e.At()}
		r.keep(answered)
	}
	answered.verb = e.Verb
	answered.failed = e.Kind == runs.KindFail
	r.waits.noteAnswer(r, e)
	if i := slices.Index(c.alsoWorking, answered); i >= 0 {
		c.alsoWorking = slices.Delete(c.alsoWorking, i, i+1)
		r.timeAttempt(answered, e.At())
	} else {
		r.endWork(c, e.At())
	}
	r.lastAnswerAt = e.At()
}

// unansweredAttempt finds the consumer's attempt at a message that still awaits its answer, or returns nil.
func (r *reader) unansweredAttempt(c *consumer, message int) *attempt {
	if c.working != nil && c.working.message == message {
		return c.working
	}
	if i := slices.IndexFunc(c.alsoWorking, func(a *attempt) bool { return a.message == message }); i >= 0 {
		return c.alsoWorking[i]
	}
	for _, a := range slices.Backward(r.attempts[message]) {
		if a.consumer == c.name && a.verb == "" {
			return a
		}
	}
	return nil
}

func (r *reader) applyLeave(c *consumer, e runs.Event) {
	r.waits.noteLeave(c, e)
	for _, cutShort := range c.alsoWorking {
		r.timeAttempt(cutShort, e.At())
	}
	c.alsoWorking = nil
	r.endWork(c, e.At())
	c.attached = false
	if e.Name != "" {
		r.departures = append(r.departures, e)
	}
	for _, message := range e.Held {
		r.heldInCrashes[message]++
	}
}

func (r *reader) endWork(c *consumer, now time.Duration) {
	c.idleSince = now
	if c.working == nil {
		return
	}
	r.timeAttempt(c.working, now)
	if last := len(c.alsoWorking) - 1; last >= 0 {
		c.working = c.alsoWorking[last]
		c.alsoWorking = c.alsoWorking[:last]
		return
	}
	c.working = nil
	r.busy--
}

// timeAttempt notes how long an attempt has taken, at its end.
func (r *reader) timeAttempt(a *attempt, end time.Duration) {
	a.work = end - a.start
	r.busyTime += a.work
	if a.work > r.longestWork {
		r.longestWork = a.work
		r.slowest = a.message
	}
}

func (r *reader) applyVerdict(e runs.Event) {
	r.waits.noteVerdict(e)
	if e.Verb == runs.VerbSetAside {
		r.order.noteSetAside(e.Message.N, r.tally.Placement(e.Message.N).Key)
	}
}

func (a *attempt) succeeded() bool { return a.verb != "" && !a.failed }

// departed counts the consumers that left for a reason, such as runs.LeftCrashed.
func (r *reader) departed(reason string) (count int) {
	for _, leave := range r.departures {
		if leave.Name == reason {
			count++
		}
	}
	return count
}

// evictedFor counts the consumers that the broker put out, with these words in its reason.
func (r *reader) evictedFor(words string) (count int) {
	for _, leave := range r.departures {
		if leave.Name == runs.LeftEvicted && strings.Contains(leave.Text, words) {
			count++
		}
	}
	return count
}
