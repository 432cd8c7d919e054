package standin

import (
	"container/list"
	"time"
)

// fifoOrder gives each group's messages in order, and none from behind one that is in flight. A receive gets as
// many as it can of one group, and then goes on to the next. The groups take turns, which AWS leaves open.
type fifoOrder struct {
	groups list.List // of *group, whose turn is next first
	byName map[string]*group
}

// group is a message group. It is never empty.
type group struct {
	messages list.List // of *message
	place    *list.Element
}

func (o *fifoOrder) add(m *message) {
	g := o.byName[m.group]
	if g == nil {
		g = &group{}
		g.place = o.groups.PushBack(g)
		o.byName[m.group] = g
	}
	m.inOrder = g.messages.PushBack(m)
}

func (o *fifoOrder) remove(m *message) {
	g := o.byName[m.group]
	g.messages.Remove(m.inOrder)
	if g.messages.Len() == 0 {
		o.groups.Remove(g.place)
		delete(o.byName, m.group)
	}
}

func (o *fifoOrder) next(most int, now time.Time) (batch []*message) {
	for place := o.groups.Front(); place != nil && len(batch) < most; place = place.Next() {
		batch = append(batch, place.Value.(*group).next(most-len(batch), now)...)
	}
	return batch
}

func (g *group) next(most int, now time.Time) (batch []*message) {
	for place := g.messages.Front(); place != nil && len(batch) < most; place = place.Next() {
		m := place.Value.(*message)
		if !m.isVisible(now) {
			break
		}
		batch = append(batch, m)
	}
	return batch
}

func (o *fifoOrder) noteReceive(m *message) { o.groups.MoveToBack(o.byName[m.group].place) }
