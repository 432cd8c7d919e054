package sandbox

import (
	"time"

	"ackscope/runs"
)

// A journal tells nobody that it has grown, so that watching cannot slow a run. AwaitChange looks often just after
// a step, when its effects arrive, and seldom otherwise.
const (
	quickLook    = 2 * time.Millisecond
	slowLook     = 100 * time.Millisecond
	quickLookFor = 500 * time.Millisecond
	longestAwait = time.Second
)

// Events counts those of all the runs.
func (s *Sandbox) Events() (count int) {
	for _, side := range s.Sides {
		count += runs.EventsOf(side).Len()
	}
	return count
}

// AwaitChange returns once there are more events than were seen, or after a second, in which a clock may have
// come close. It reports false once the sandbox is closed. Only one goroutine may call it at a time.
func (s *Sandbox) AwaitChange(seen int) (isOpen bool) {
	deadline := time.Now().Add(longestAwait)
	for s.Events() == seen && time.Now().Before(deadline) {
		if s.Backlog() > 0 {
			s.lastBusy = time.Now()
		}
		pause := slowLook
		if time.Since(s.lastBusy) < quickLookFor {
			pause = quickLook
		}
		select {
		case <-time.After(pause):
		case <-s.wake:
			s.lastBusy = time.Now()
		case <-s.ctx.Done():
			return false
		}
	}
	return s.ctx.Err() == nil
}
