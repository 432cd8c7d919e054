package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"ackscope/brokers"
)

// reader is one independent position in the data, such as a consumer group, with what its handlers are doing.
type reader struct {
	name   string
	broker brokers.Reader
	// ackWord is what the journal calls a success.
	ackWord string
	// isConcurrent is true if each of its consumers runs several handlers at once.
	isConcurrent bool
	// membersChanged is true from a join or an orderly leave until the engine waits for the rebalance.
	membersChanged atomic.Bool

	// These two belong to the goroutine that takes the steps.
	lastAudit time.Time
	drained   bool // as the last journalled audit found it

	mu       sync.Mutex
	attempts map[int]int // by message, in this pass
	activity activity
}

// activity changes whenever a handler starts or ends a piece of work. An audit holds only if it is
// the same before and after.
type activity struct {
	busy    int // how many handlers are at work
	started int // how many pieces of work have ever been started
	lastEnd time.Time
}

// resetAttempts starts the count again, for a new pass.
func (r *reader) resetAttempts() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts = map[int]int{}
}

// countAttempt returns the number of this attempt at a message, from 1.
func (r *reader) countAttempt(message int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts[message]++
	return r.attempts[message]
}

func (r *reader) beginWork() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.busy++
	r.activity.started++
}

func (r *reader) endWork() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.busy--
	r.activity.lastEnd = time.Now()
}

func (r *reader) currentActivity() activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.activity
}
