package runs

import (
	"hash/maphash"
	"iter"
	"reflect"
)

// EventList is a sequence of events that does not change. That of a journal, or of a run from LoadPacked, is packed:
// it takes a tenth of the memory of a slice. The zero value is empty.
type EventList struct {
	plain []Event // the events, if they are not packed

	entries []entry
	shapes  []Event
}

// entry is a packed event. Most events of a large run differ only in these numbers. All else is the event's shape,
// which many share.
type entry struct {
	micros          int64
	message, offset int
	shape           int // an index into EventList.shapes
}

// EventsOf gives the events that a source has so far, and unpacks none.
func EventsOf(source Source) EventList { return eventsFrom(source, 0) }

// eventsFrom goes by the exact type, since a type that embeds a journal or a run may have a Since of its own.
func eventsFrom(source Source, n int) EventList {
	var all EventList
	switch source := source.(type) {
	case *Journal:
		all = source.EventList()
	case *Run:
		all = source.EventList()
	case interface{ Unwrap() Source }:
		return eventsFrom(source.Unwrap(), n)
	default:
		return EventList{plain: source.Since(n)}
	}
	return all.Part(n, all.Len())
}

// Len counts the events.
func (l EventList) Len() int { return len(l.plain) + len(l.entries) }

// At gives the event at an index, or the zero event if the index is out of range.
func (l EventList) At(i int) Event {
	if i < 0 || i >= len(l.entries) {
		return itemAt(l.plain, i)
	}
	packed := l.entries[i]
	e := l.shapes[packed.shape]
	e.Micros = packed.micros
	e.Message.N = packed.message
	e.Offset.N = packed.offset
	return e
}

// Part gives the events from one index up to another.
func (l EventList) Part(from, to int) EventList {
	if l.entries == nil {
		return EventList{plain: l.plain[from:to:to]}
	}
	return EventList{entries: l.entries[from:to], shapes: l.shapes}
}

// All goes through the events in order, with their indexes.
func (l EventList) All() iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for i := range l.Len() {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Backward is All, from the last event to the first.
func (l EventList) Backward() iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for i := l.Len() - 1; i >= 0; i-- {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Index finds the first event of a kind, or gives -1.
func (l EventList) Index(kind Kind) int {
	for i, e := range l.All() {
		if e.Kind == kind {
			return i
		}
	}
	return -1
}

// Fold applies the events to a new tally.
func (l EventList) Fold() *Tally {
	tally := new(Tally)
	tally.applyAll(l)
	return tally
}

// Unpack gives the events as a slice, which the caller must not change.
func (l EventList) Unpack() []Event {
	if len(l.entries) == 0 {
		return l.plain
	}
	events := make([]Event, l.Len())
	for i, e := range l.All() {
		events[i] = e
	}
	return events
}

func (l EventList) since(n int) []Event { return l.Part(n, l.Len()).Unpack() }

// packer builds a packed list. It only appends, so a copy of its list stays as it was. The zero value is ready.
type packer struct {
	list EventList
	// likelyShape finds the latest shape with a hash. That only saves a search: shapes are compared in full.
	likelyShape map[uint64]int
}

var shapeSeed = maphash.MakeSeed()

func (p *packer) add(e Event) {
	packed := entry{micros: e.Micros, message: e.Message.N, offset: e.Offset.N}
	e.Micros, e.Message.N, e.Offset.N = 0, 0, 0
	packed.shape = p.indexOf(e)
	p.list.entries = append(p.list.entries, packed)
}

// indexOf adds the shape unless it is known.
func (p *packer) indexOf(shape Event) int {
	type likelyToDiffer struct {
		kind                              Kind
		reader, consumer, verb, name, key string
		attempt, partition, count         int
	}
	hash := maphash.Comparable(shapeSeed, likelyToDiffer{
		shape.Kind, shape.Reader, shape.Consumer, shape.Verb, shape.Name, shape.Key,
		shape.Attempt, shape.Partition, shape.Count,
	})
	// The shape is compared in its place in the list, so that it need not be copied to the heap.
	p.list.shapes = append(p.list.shapes, shape)
	shapes := p.list.shapes
	added := len(shapes) - 1
	if known, isLikely := p.likelyShape[hash]; isLikely && reflect.DeepEqual(&shapes[known], &shapes[added]) {
		p.list.shapes = shapes[:added]
		return known
	}
	put(&p.likelyShape, hash, added)
	return added
}
