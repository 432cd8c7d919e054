package engine

import (
	"cmp"
	"slices"
	"sync"
)

// turns holds the handlers of a stepped run, each until it is let answer. It is safe for concurrent use.
type turns struct {
	mu      sync.Mutex
	waiting []*turn // in the order in which they are let answer
	step    int     // counts the steps that have been begun
	free    bool    // whether handlers answer without waiting, as during a settle
}

// turn is one handler's wait with one message.
type turn struct {
	consumer *consumer
	message  int
	step     int           // the one after which the wait began
	granted  chan struct{} // closed when the handler may answer
	over     chan struct{} // closed when it is about to, or has been stopped
}

// join adds a handler to those that wait. Of those that came after the same step, the consumer that
// was started first goes first, with its lowest message, so that the order does not depend on a race.
func (t *turns) join(c *consumer, message int) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	joined := &turn{consumer: c, message: message, step: t.step}
	joined.granted = make(chan struct{})
	joined.over = make(chan struct{})
	if t.free {
		close(joined.granted)
		return joined
	}
	t.waiting = append(t.waiting, joined)
	slices.SortStableFunc(t.waiting, func(a, b *turn) int {
		byConsumer := cmp.Compare(a.consumer.number, b.consumer.number)
		return cmp.Or(cmp.Compare(a.step, b.step), byConsumer, cmp.Compare(a.message, b.message))
	})
	return joined
}

func (t *turns) leave(left *turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = slices.DeleteFunc(t.waiting, func(other *turn) bool { return other == left })
	close(left.over)
}

// take removes the first turn that is wanted, for the caller to grant. It returns nil if there is none.
func (t *turns) take(wanted func(*turn) bool) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.waiting, wanted)
	if i < 0 {
		return nil
	}
	taken := t.waiting[i]
	t.waiting = slices.Delete(t.waiting, i, i+1)
	return taken
}

func (t *turns) beginStep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.step++
}

// setFree lets every handler answer at its own pace, or makes each wait again at its next delivery.
func (t *turns) setFree(free bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free = free
	if !free {
		return
	}
	for _, waiting := range t.waiting {
		close(waiting.granted)
	}
	t.waiting = nil
}
