package standin

import (
	"container/list"
	"time"
)

// receivesInPlace is the number of receives after which AWS moves a message to the back of a standard queue.
const receivesInPlace = 3

// standardOrder gives the oldest messages first. AWS promises no order at all.
type standardOrder struct {
	messages list.List // of *message
}

func (o *standardOrder) add(m *message)    { m.inOrder = o.messages.PushBack(m) }
func (o *standardOrder) remove(m *message) { o.messages.Remove(m.inOrder) }

func (o *standardOrder) next(most int, now time.Time) (batch []*message) {
	for place := o.messages.Front(); place != nil && len(batch) < most; place = place.Next() {
		if m := place.Value.(*message); m.isVisible(now) {
			batch = append(batch, m)
		}
	}
	return batch
}

func (o *standardOrder) noteReceive(m *message) {
	if m.receives >= receivesInPlace {
		o.messages.MoveToBack(m.inOrder)
	}
}
