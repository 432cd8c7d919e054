package runs

import (
	"slices"
	"time"
)

// keptLines is the least that a consumer's pane can scroll back.
const keptLines = 2000

// Consumer is one member of a reader, and what its pane shows.
type Consumer struct {
	Name, Reader string
	Attached     bool
	Assigned     bool // whether the broker deals out partitions at all
	Partitions   []int
	Deliveries   int
	LargestFetch int
	Answers      []Answer // in the pass under way
	Lines        []Line   // the most recent
}

// Answer counts how often a consumer sent one verb.
type Answer struct {
	Verb   string
	Failed bool
	Count  int
}

// Line is a delivery with its answer, or a note. Deliveries of one message that
// follow each other and fail in the same way share a line.
type Line struct {
	At       time.Duration
	Note     string
	Message  int
	Attempt  int
	Fetched  int    // how many messages came in the fetch that this one opened
	Verb     string // empty while the handler runs
	Failed   bool
	Count    int
	Counters Counters
}

func (c *Consumer) apply(e Event) {
	switch e.Kind {
	case KindJoin:
		c.Attached = true
	case KindLeave:
		c.Attached = false
	case KindAssign:
		c.Assigned, c.Partitions = true, e.Partitions
	case KindDeliver:
		c.Deliveries++
		c.LargestFetch = max(c.LargestFetch, e.Count)
		c.add(Line{At: e.At(), Message: e.Message.N, Attempt: e.Attempt, Fetched: e.Count, Count: 1, Counters: e.Counters})
	case KindRepeat:
		c.Deliveries += e.Count
		c.add(Line{Message: e.Message.N, Attempt: e.Attempt, Count: e.Count, Counters: e.Counters})
		c.answer(e, e.Count)
	case KindAck, KindFail:
		c.answer(e, 1)
	case KindUnconfirmed:
		c.add(Line{At: e.At(), Note: e.Text})
	}
}

func (c *Consumer) add(line Line) { c.Lines = appendRecent(c.Lines, line, keptLines) }

func (c *Consumer) answer(e Event, count int) {
	failed := e.Kind != KindAck
	i := slices.IndexFunc(c.Answers, func(a Answer) bool { return a.Verb == e.Verb && a.Failed == failed })
	if i < 0 {
		i = len(c.Answers)
		c.Answers = append(c.Answers, Answer{Verb: e.Verb, Failed: failed})
	}
	c.Answers[i].Count += count

	last := len(c.Lines) - 1
	if last < 0 || c.Lines[last].Message != e.Message.N {
		return
	}
	line := &c.Lines[last]
	line.At, line.Verb, line.Failed = e.At(), e.Verb, failed
	if above := itemAt(c.Lines, last-1); failed && above.Failed && above.Message == line.Message && above.Verb == line.Verb {
		line.Count += above.Count
		c.Lines = slices.Delete(c.Lines, last-1, last)
	}
}
