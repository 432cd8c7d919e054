package runs

import (
	"slices"
	"time"
)

// keptLines is the least number of a consumer's lines that are kept, and so how far its pane scrolls back.
const keptLines = 2000

// Consumer is one member of a reader: its state, and the log that its pane on the screen shows.
type Consumer struct {
	Name         string        // such as "c1"
	Reader       string        // the name of its reader
	Team         string        // an optional label: the scenario's name for its reader, or its queue's name
	Attached     bool          // whether it has joined and not left
	Left         string        // why it is not attached, if there is a reason, such as LeftCrashed
	Assigned     bool          // whether the broker assigns partitions to it at all
	Partitions   []int         // its assignment
	Paused       []int         // the partitions that it has paused
	Hung         bool          // whether its handler hangs and so stalls its partitions; needs Rules.Offsets
	Holding      OptInt        // the message that its handler is working on; of several, the latest
	Since        time.Duration // when it last joined, got a message or answered
	Deliveries   int           // calls of its handler, in all passes
	LargestFetch int           // the most messages that it got in one fetch
	Answers      []Answer      // in the pass under way
	Lines        []Line        // its log; only the most recent lines are kept
	Status       string        // shown instead of Lines if no delivery can be seen

	hungOn     int  // how many deliveries it has chosen never to answer, since it last joined
	concurrent bool // whether it may be given a message before it has answered the last
	// hasHandlers is true if it runs several handlers at once. running then has their messages, the oldest first.
	hasHandlers bool
	running     []int
}

// Answer counts how often a consumer sent one verb.
type Answer struct {
	Verb   string
	Failed bool // whether the verb reported a failure
	Count  int
}

// Line is an entry of a consumer's log: a delivery with its answer, or else a note. Consecutive
// deliveries of one message that fail in the same way share a line, which keeps the first one's time.
type Line struct {
	At       time.Duration // the time of the answer or, until there is one, of the delivery
	Note     string        // if it is set, the line is a note, and the fields below are not set
	Message  int
	Attempt  int      // the latest, if the line stands for several
	Fetched  int      // how many messages came in the fetch that this one opened
	Verb     string   // the answer; empty while the handler runs
	Failed   bool     // whether the answer reported a failure
	Overdue  bool     // the broker delivered the message again before this answer
	Count    int      // how many deliveries the line stands for
	Counters Counters // what the broker sent with the latest of them
}

// Busy reports whether the consumer is working on a message, or has hung on one.
func (c *Consumer) Busy() bool { return c.Holding.Set || c.hungOn > 0 }

// inHand lists the messages that its handlers are working on.
func (c *Consumer) inHand() []int {
	if !c.hasHandlers && c.Holding.Set {
		return []int{c.Holding.N}
	}
	return c.running
}

// isWorkingOn reports whether one of its handlers has the message.
func (c *Consumer) isWorkingOn(message int) bool {
	return c.Holding.Is(message) || slices.Contains(c.running, message)
}

// endWork notes that a handler is done with a message.
func (c *Consumer) endWork(message int) {
	if i := slices.Index(c.running, message); i >= 0 {
		c.running = slices.Delete(c.running, i, i+1)
	}
	c.Holding = OptInt{}
	if len(c.running) > 0 {
		c.Holding = Int(c.running[len(c.running)-1])
	}
}

// apply updates the consumer with one of its own events.
func (c *Consumer) apply(e Event) {
	switch e.Kind {
	case KindJoin:
		if c.Left != "" {
			c.addNote(e.At(), "back")
		}
		c.Attached = true
		c.Left = ""
		c.Since = e.At()
	case KindLeave:
		c.Attached = false
		c.Left = e.Name
		c.Hung = false
		c.hungOn = 0
		c.Holding = OptInt{}
		c.running = nil
		c.Paused = nil
		c.addNote(e.At(), e.Text)
	case KindAssign:
		c.Assigned = true
		c.Partitions = e.Partitions
	case KindDeliver:
		c.Deliveries++
		c.LargestFetch = max(c.LargestFetch, e.Count)
		c.Holding = e.Message
		if c.hasHandlers {
			c.running = append(c.running, e.Message.N)
		}
		c.Since = e.At()
		c.addLine(Line{
			At:       e.At(),
			Message:  e.Message.N,
			Attempt:  e.Attempt,
			Fetched:  e.Count,
			Count:    1,
			Counters: e.Counters,
		})
	case KindRepeat:
		c.Deliveries += e.Count
		c.addLine(Line{Message: e.Message.N, Attempt: e.Attempt, Count: e.Count, Counters: e.Counters})
		c.applyAnswer(e, e.Count)
	case KindAck, KindFail:
		c.applyAnswer(e, 1)
	case KindTotals:
		c.Deliveries += e.Count
		c.countAnswers(e.Verb, e.Name == TotalsFailed, e.Count)
	case KindStatus:
		c.Status = e.Text
	case KindPause:
		c.Paused = append(c.Paused, e.Partition)
		c.addNote(e.At(), e.Text)
	case KindResume:
		c.Paused = nil
		c.addNote(e.At(), e.Text)
	case KindUnconfirmed:
		c.addNote(e.At(), e.Text)
	}
}

// applyAnswer counts an ack, a fail or a repeat event as count answers, and completes the line of its delivery.
func (c *Consumer) applyAnswer(e Event, count int) {
	failed := e.Kind != KindAck
	c.countAnswers(e.Verb, failed, count)
	if failed && e.Verb == VerbHang {
		c.hungOn += count
	}
	c.endWork(e.Message.N)
	c.Since = e.At()

	index := c.unansweredLine(e.Message.N)
	if index < 0 {
		return
	}
	line := &c.Lines[index]
	line.At = e.At()
	line.Verb = e.Verb
	line.Failed = failed

	// The same failure as on the line before is merged with it, so that a loop takes one line.
	previous := itemAt(c.Lines, index-1)
	if failed && previous.Failed && previous.Message == line.Message && previous.Verb == line.Verb {
		line.At = previous.At
		line.Count += previous.Count
		c.Lines = slices.Delete(c.Lines, index-1, index)
	}
}

// countAnswers adds count to the entry of Answers for a verb.
func (c *Consumer) countAnswers(verb string, failed bool, count int) {
	i := slices.IndexFunc(c.Answers, func(a Answer) bool { return a.Verb == verb && a.Failed == failed })
	if i < 0 {
		i = len(c.Answers)
		c.Answers = append(c.Answers, Answer{Verb: verb, Failed: failed})
	}
	c.Answers[i].Count += count
}

// unansweredLine returns the index of the line on which a message awaits its answer, or -1. Unless the
// consumer is concurrent, that can only be the last line that is not a note.
func (c *Consumer) unansweredLine(message int) int {
	for i, line := range slices.Backward(c.Lines) {
		if line.Note != "" {
			continue
		}
		if line.Message == message && line.Verb == "" {
			return i
		}
		if !c.concurrent {
			break
		}
	}
	return -1
}

// addNote adds a note to the log, unless the text is empty.
func (c *Consumer) addNote(at time.Duration, text string) {
	if text != "" {
		c.addLine(Line{At: at, Note: text})
	}
}

func (c *Consumer) addLine(line Line) { c.Lines = appendRecent(c.Lines, line, keptLines) }
