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
	Team         string // the name that the scenario gave its reader, if any
	Attached     bool
	Left         string // why it is not attached, if there is a reason
	Assigned     bool   // whether the broker deals out partitions at all
	Partitions   []int
	Paused       []int
	Hung         bool
	Holding      OptInt        // the message that its handler is working on
	Since        time.Duration // when it last got a message or answered
	Deliveries   int
	LargestFetch int
	Answers      []Answer // in the pass under way
	Lines        []Line   // the most recent
	Status       string   // in the place of lines, where no delivery can be seen

	overlaps bool // whether it may be given a message before it has answered the last
}

// Answer counts how often a consumer sent one verb.
type Answer struct {
	Verb   string
	Failed bool
	Count  int
}

// Line is a delivery with its answer, or a note. Deliveries of one message that
// follow each other and fail in the same way share a line, which keeps the first one's time.
type Line struct {
	At       time.Duration
	Note     string
	Message  int
	Attempt  int
	Fetched  int    // how many messages came in the fetch that this one opened
	Verb     string // empty while the handler runs
	Failed   bool
	Overdue  bool // the broker gave the message to another before this answer
	Count    int
	Counters Counters
}

func (c *Consumer) apply(e Event) {
	switch e.Kind {
	case KindJoin:
		if c.Left != "" {
			c.note(e, "back")
		}
		c.Attached, c.Left, c.Since = true, "", e.At()
	case KindLeave:
		c.Attached, c.Left, c.Hung, c.Holding, c.Paused = false, e.Name, false, OptInt{}, nil
		c.note(e, e.Text)
	case KindAssign:
		c.Assigned, c.Partitions = true, e.Partitions
	case KindDeliver:
		c.Deliveries++
		c.LargestFetch, c.Holding, c.Since = max(c.LargestFetch, e.Count), e.Message, e.At()
		c.add(Line{At: e.At(), Message: e.Message.N, Attempt: e.Attempt, Fetched: e.Count, Count: 1, Counters: e.Counters})
	case KindRepeat:
		c.Deliveries += e.Count
		c.add(Line{Message: e.Message.N, Attempt: e.Attempt, Count: e.Count, Counters: e.Counters})
		c.answer(e, e.Count)
	case KindAck, KindFail:
		c.answer(e, 1)
	case KindTotals:
		c.Deliveries += e.Count
		c.count(e.Verb, e.Name == TotalsFailed, e.Count)
	case KindStatus:
		c.Status = e.Text
	case KindPause:
		c.Paused = append(c.Paused, e.Partition)
		c.note(e, e.Text)
	case KindResume:
		c.Paused = nil
		c.note(e, e.Text)
	case KindUnconfirmed:
		c.note(e, e.Text)
	}
}

func (c *Consumer) note(e Event, text string) {
	if text != "" {
		c.add(Line{At: e.At(), Note: text})
	}
}

// openLine is the line of the delivery that awaits its answer, or -1. Notes may have come since.
func (c *Consumer) openLine(message int) int {
	for i, line := range slices.Backward(c.Lines) {
		if line.Note != "" {
			continue
		}
		if line.Message == message && line.Verb == "" {
			return i
		}
		if !c.overlaps {
			break
		}
	}
	return -1
}

func (c *Consumer) add(line Line) { c.Lines = appendRecent(c.Lines, line, keptLines) }

func (c *Consumer) count(verb string, failed bool, count int) {
	i := slices.IndexFunc(c.Answers, func(a Answer) bool { return a.Verb == verb && a.Failed == failed })
	if i < 0 {
		i = len(c.Answers)
		c.Answers = append(c.Answers, Answer{Verb: verb, Failed: failed})
	}
	c.Answers[i].Count += count
}

func (c *Consumer) answer(e Event, count int) {
	failed := e.Kind != KindAck
	c.count(e.Verb, failed, count)
	c.Holding, c.Since = OptInt{}, e.At()

	last := c.openLine(e.Message.N)
	if last < 0 {
		return
	}
	line := &c.Lines[last]
	line.At, line.Verb, line.Failed = e.At(), e.Verb, failed
	if above := itemAt(c.Lines, last-1); failed && above.Failed && above.Message == line.Message && above.Verb == line.Verb {
		line.At, line.Count = above.At, line.Count+above.Count
		c.Lines = slices.Delete(c.Lines, last-1, last)
	}
}
