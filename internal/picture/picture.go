// Package picture says where each message of a small run is: in the queue or the log, in a consumer's hands, or
// gone. The terminal and the HTML page both draw from it, and it reads only the journal.
//
//	events ─ hands (what each consumer holds) ─┬─ Picture ─ countdowns, and a sentence about the last step
//	       └ runs.Tally (each message's fate) ─┘
package picture

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/runs"
)

// Run is a run up to some point.
type Run struct {
	Header runs.Header
	Events []runs.Event // up to that point
	Tally  *runs.Tally  // of those events
	Now    time.Duration
}

// CanBeDrawn reports whether the journal has all that a picture needs. That of a large or an old run has not.
func CanBeDrawn(tally *runs.Tally) bool { return tally.Plan.Storage != "" }

// Picture is the state of a broker's storage and of its consumers.
type Picture struct {
	Storage runs.Storage
	// Partitions are the cells of a log, oldest first. Other kinds of storage have none.
	Partitions [][]Message
	// Readers has at least one. Before the first consumer, that is one with no name.
	Readers []Reader
	// Countdown is the clock that will next change something. It is nil if none is about to.
	Countdown *Countdown
}

// Message is one message, wherever it is.
type Message struct {
	Number int
	Poison bool
	// Returned is true of a message in a queue that a consumer has had before.
	Returned bool
	// Removed says why a log no longer has it, or is empty.
	Removed runs.Fate
	// Key is set where the readers build tables. That of a tombstone begins with a minus sign.
	Key string
}

// String writes "3" or, for a poison message, "3!".
func (m Message) String() string {
	if m.Poison {
		return fmt.Sprint(m.Number, "!")
	}
	return fmt.Sprint(m.Number)
}

// Reader is one queue, one position in a log, or one subscription.
type Reader struct {
	Name      string
	Consumers []Consumer
	// Waiting are the messages in a queue that no consumer has, the oldest first.
	Waiting []Message
	// Groups have the other messages of a queue or a subscription: those that are gone, or wait for a retry.
	Groups []Group
	// Cursors give, for each partition of a log, the index of the cell from which the reader would go on.
	Cursors []int
	// Marks say how far the reader has got with each message of a log, by its number.
	Marks map[int]Mark
	// Table is what the reader has built from a log, as in "a=5". An entry that will stay stale ends in "!".
	Table []string
}

// Group is the messages that are in one place, such as "deleted" or "dead letters".
type Group struct {
	Label    string
	Level    Level
	Messages []Message
}

// Mark is a glyph for the state of a message.
type Mark struct {
	Glyph, Name string
	Level       Level
}

// Level says how something is to be coloured. It never carries a meaning alone.
type Level string

// The levels.
const (
	Quiet  Level = "dim"
	Active Level = "accent"
	Good   Level = "good"
	Warn   Level = "warn"
	Bad    Level = "bad"
)

// Consumer is one consumer, with what it holds.
type Consumer struct {
	Name string
	// Team is the reader that a step has started it for, unless that is the main one. On a queue, several share one.
	Team    string
	Present bool
	// Working is the message that its handler has, or nil.
	Working *Message
	// Prefetched are those that it has fetched and its handler has not had. Unanswered are those that its handler
	// will never answer, and that the broker has not taken back.
	Prefetched, Unanswered []Message
	// Status says in a few words what it is doing.
	Status string
	Level  Level
}

// Of draws up the picture. The run must be one that CanBeDrawn.
func Of(run Run) Picture {
	if run.Tally.Plan.Observed {
		return ofObserved(run.Tally)
	}
	return newView(run).picture()
}

// Holds reports whether a consumer of a reader has a message in its handler, or has fetched it for that.
func (p Picture) Holds(reader string, message int) bool {
	is := func(m Message) bool { return m.Number == message }
	holds := func(c Consumer) bool {
		return (c.Working != nil && is(*c.Working)) || slices.ContainsFunc(c.Prefetched, is)
	}
	return slices.ContainsFunc(p.Readers, func(r Reader) bool {
		return r.Name == reader && slices.ContainsFunc(r.Consumers, holds)
	})
}

// Legend lists the marks that a log's readers have, each once.
func (p Picture) Legend() (marks []Mark) {
	for _, reader := range p.Readers {
		for _, number := range slices.Sorted(maps.Keys(reader.Marks)) {
			if mark := reader.Marks[number]; mark.Glyph != "" && !slices.Contains(marks, mark) {
				marks = append(marks, mark)
			}
		}
	}
	return marks
}

// view is a run, with what has been worked out about it.
type view struct {
	Run
	*hands
}

func newView(run Run) view {
	run.Header.Knobs = run.Knobs()
	return view{Run: run, hands: foldHands(run)}
}

func (v view) picture() Picture {
	p := Picture{Storage: v.Tally.Plan.Storage, Countdown: v.countdown()}
	if p.Storage == runs.Log {
		p.Partitions = v.partitions()
	}
	for _, state := range v.Tally.Pass().Readers {
		reader := Reader{Name: state.Name, Consumers: v.consumersOf(state)}
		if p.Storage == runs.Log {
			v.placeInLog(&reader, state, p.Partitions)
		} else {
			v.placeInQueue(&reader, state)
		}
		p.Readers = append(p.Readers, reader)
	}
	if len(p.Readers) == 0 {
		p.Readers = []Reader{v.noReader()}
	}
	return p
}

// published lists the messages that the broker has confirmed.
func (v view) published() (numbers []int) {
	plan := v.Tally.Plan
	for number := plan.FirstMessage; number < plan.FirstMessage+plan.Messages; number++ {
		if v.Tally.Placement(number).Stored {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (v view) message(number int) Message {
	placement := v.Tally.Placement(number)
	m := Message{Number: number, Poison: v.poison[number], Removed: placement.Removed}
	if v.Tally.Plan.Tables && placement.Tombstone {
		m.Key = "-" + placement.Key
	} else if v.Tally.Plan.Tables {
		m.Key = placement.Key
	}
	return m
}

func (v view) messages(numbers []int) (messages []Message) {
	for _, number := range numbers {
		messages = append(messages, v.message(number))
	}
	return messages
}
