package probes

import (
	"sync"
	"time"

	"ackscope/brokers"
)

// crew is a reader, and what the handlers of its consumers are up to.
type crew struct {
	name   string
	reader brokers.Reader

	// These are the engine's own.
	lastAudit time.Time
	drained   bool // as the last recorded audit found it

	mu       sync.Mutex
	attempts map[int]int // by message, in this pass
	activity activity
}

// activity changes whenever a handler does anything.
type activity struct {
	busy       int
	begun      int
	lastAnswer time.Time
}

func (c *crew) startPass() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attempts = map[int]int{}
}

func (c *crew) countAttempt(message int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attempts[message]++
	return c.attempts[message]
}

func (c *crew) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.busy++
	c.activity.begun++
}

func (c *crew) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.busy--
	c.activity.lastAnswer = time.Now()
}

func (c *crew) currentActivity() activity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.activity
}
