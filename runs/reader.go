package runs

import (
	"slices"
	"time"
)

// Reader is the state, in one pass, of one independent position in the data: a Kafka consumer group, a
// RabbitMQ queue or a JetStream consumer. Each reader gets every message, and its members share them.
type Reader struct {
	Name         string
	Rules        Rules
	Positions    map[int]int    // the next offset, by partition
	PositionName string         // the broker's word for a position, if it is not an offset
	Troubled     []int          // the messages that have failed, timed out or lost an ack, as they first did so
	Table        map[string]int // the message that set each key's row; nil unless the plan has tables
	Duplicates   int            // handlings of a message that was handled before

	plan     Plan
	members  []*Consumer
	progress paged[Progress] // indexed by the message's number minus plan.FirstMessage
	order    []int           // the messages, in the order in which they were handled

	// Totals over progress. updateProgress keeps them in step, so that no one has to count.
	resolved         int // messages that were handled, or that the broker is done with
	lost             int // resolved, and not handled
	begun            int // delivered at least once, or resolved
	inFlight         int // in a handler at the moment
	troubledInFlight int // the same, of those that have failed before

	lastDelivered    int // the message that was delivered last
	deliveriesInARow int // of lastDelivered, with none between them but of messages that have failed too

	lastHandled     map[string]int     // the message that was handled last, by key
	setAside        map[string]int     // the message that waits elsewhere for a retry, by key
	abandoned       map[int]unanswered // the deliveries that will never be answered, by message
	verdictEvidence map[int]string     // by message
	counters        map[int]Counters   // those of the latest redelivery, by message
	audit           *audit             // nil unless the broker was asked after the last delivery

	attemptTimes map[int]attemptTimes // of each message that is set to fail

	// See applyRewound for these.
	owedAgain        map[int]bool
	replayed         map[int]bool
	attemptsAtRewind map[int]int

	idleTime         time.Duration // see countIdleTime
	idleCountedUntil time.Duration // the time up to which idleTime is counted
}

// attemptTimes say when a message was first and last delivered.
type attemptTimes struct{ first, last time.Duration }

// Progress is how far one reader has got with one message.
type Progress struct {
	Attempts int  // handler calls
	Failures int  // attempts that failed
	Handles  int  // attempts that succeeded
	InHand   bool // whether a handler is working on it

	removed bool // whether the broker's storage has lost it
	failed  bool // whether it is listed in Reader.Troubled
	ignored bool // whether its latest failure was answered with VerbIgnore
	acks    int  // the Handles whose ack the broker accepted
	verdict Fate // set once the broker is done with it, unhandled
}

// Resolved reports whether the message was handled or the broker is done with it. A published message
// that is not resolved is called open.
func (p Progress) Resolved() bool { return p.acks > 0 || p.verdict != "" || p.removed }

// newReader returns a reader with no members and no progress.
func newReader(name string, rules Rules, plan Plan) *Reader {
	reader := &Reader{
		Name:            name,
		Rules:           rules,
		Positions:       map[int]int{},
		plan:            plan,
		lastHandled:     map[string]int{},
		setAside:        map[string]int{},
		abandoned:       map[int]unanswered{},
		verdictEvidence: map[int]string{},
		counters:        map[int]Counters{},
	}
	if plan.Tables {
		reader.Table = map[string]int{}
	}
	return reader
}

// Progress says how far the reader has got with a message.
func (r *Reader) Progress(message int) Progress {
	return r.progress.at(message - r.plan.FirstMessage)
}

// Counters returns what the broker sent with the latest redelivery of a message.
func (r *Reader) Counters(message int) Counters { return r.counters[message] }

// Resolved counts the messages that were handled or that the broker is done with.
func (r *Reader) Resolved() int { return r.resolved }

// Lost counts the messages that are resolved and were not handled.
func (r *Reader) Lost() int { return r.lost }

// IdleTime adds up the time that its consumers sat idle beside a busy one while messages waited.
func (r *Reader) IdleTime() time.Duration { return r.idleTime }

// Members lists the reader's consumers, in the order in which they first joined.
func (r *Reader) Members() []*Consumer { return r.members }

// Waiting counts the messages that are still to reach one of a reader's handlers for the first time.
func (t *Tally) Waiting(r *Reader) int { return max(t.Published-r.begun, 0) }

// Halted reports whether a failure has left a partition with nobody to read it:
// its consumer has paused it or hangs, or every consumer has stopped.
func (r *Reader) Halted(partition int) bool {
	anyWorking := false
	anyHalted := false
	for _, member := range r.members {
		owns := slices.Contains(member.Partitions, partition)
		if owns && (member.Hung || slices.Contains(member.Paused, partition)) {
			return true
		}
		// A crash halts nothing: the consumer is restarted, unless a further event says that it is away.
		if (member.Attached && !member.Hung) || member.Left == LeftCrashed {
			anyWorking = true
		}
		if member.Hung || member.Left == LeftStopped {
			anyHalted = true
		}
	}
	return anyHalted && !anyWorking
}
