package picture

import (
	"slices"

	"ackscope/runs"
	"ackscope/runs/report"
)

const (
	// A tap has no end, so its picture has the latest messages, and a few older ones that are still failing.
	latestShown  = 10
	failingShown = 2
	// linesSearched is how far back in a consumer's log its unanswered deliveries are looked for.
	linesSearched = 200
)

// observed draws the user's own consumers. Those hold many messages at once, and only their answers show
// which they work on, so it goes by the tally and takes the oldest for the one in the handler.
type observed struct {
	tally  *runs.Tally
	reader *runs.Reader
	shown  []int
	// holders has the consumer of each shown message that awaits an answer.
	holders map[int]*runs.Consumer
}

func ofObserved(tally *runs.Tally) Picture {
	p := Picture{Storage: tally.Plan.Storage, Readers: []Reader{{}}}
	if p.Storage == runs.Log {
		p.Partitions = [][]Message{nil}
	}
	readers := tally.Pass().Readers
	if len(readers) == 0 {
		return p
	}
	o := observed{tally: tally, reader: readers[0], holders: map[int]*runs.Consumer{}}
	o.shown = o.chooseMessages()
	reader := &p.Readers[0]
	reader.Name = o.reader.Name
	for _, member := range o.reader.Members() {
		reader.Consumers = append(reader.Consumers, o.consumer(member))
	}
	if p.Storage == runs.Log {
		p.Partitions[0] = o.placeInLog(reader)
	} else {
		o.placeInQueue(reader)
	}
	return p
}

func (o observed) chooseMessages() (numbers []int) {
	plan := o.tally.Plan
	end := plan.FirstMessage + plan.Messages
	first := plan.FirstMessage
	if plan.Open {
		first = max(first, end-latestShown)
	}
	for _, number := range slices.Backward(o.reader.Troubled) {
		if number < first && len(numbers) < failingShown && !o.reader.Progress(number).Resolved() {
			numbers = append(numbers, number)
		}
	}
	for number := first; number < end; number++ {
		if o.tally.Placement(number).Stored {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// message marks the poison of a check and, in a tap, a message that has failed more than once.
func (o observed) message(number int) Message {
	keepsFailing := o.tally.Plan.Open && o.reader.Progress(number).Failures > 1
	return Message{Number: number, Poison: o.tally.Plan.FailOn.Is(number) || keepsFailing}
}

func (o observed) consumer(member *runs.Consumer) Consumer {
	c := Consumer{Name: member.Name, Present: member.Attached, Status: "idle", Level: Quiet}
	var held []Message
	attempt := 0
	for _, line := range member.Lines[max(len(member.Lines)-linesSearched, 0):] {
		isOpen := line.Note == "" && line.Verb == "" && !o.reader.Progress(line.Message).Resolved()
		if isOpen && slices.Contains(o.shown, line.Message) && o.holders[line.Message] == nil {
			o.holders[line.Message] = member
			held = append(held, o.message(line.Message))
		}
	}
	slices.SortFunc(held, func(a, b Message) int { return a.Number - b.Number })
	if len(held) > 0 {
		attempt = o.reader.Progress(held[0].Number).Attempts
	}

	switch {
	case !member.Attached:
		c.Unanswered = held
		c.Status, c.Level = "gone", Bad
		return c
	case len(held) == 0:
		return c
	case attempt > 1:
		c.Status, c.Level = "attempt "+report.Number(attempt), Warn
	default:
		c.Status, c.Level = "not answered yet", Active
	}
	c.Working = &held[0]
	c.Prefetched = held[1:]
	return c
}

func (o observed) placeInQueue(reader *Reader) {
	reader.Groups = []Group{{Label: report.Acknowledged, Level: Good}}
	for _, number := range o.shown {
		message := o.message(number)
		progress := o.reader.Progress(number)
		switch fate := o.tally.Fate(o.reader, number); {
		case o.holders[number] != nil:
		case fate == runs.Handled:
			reader.addTo(report.Acknowledged, Good, message)
		case progress.Resolved() && fate == runs.Unknown:
			reader.addTo("not seen again", Warn, message)
		case progress.Resolved() && fate != runs.Blocked:
			reader.addTo(labelOf(fate), Bad, message)
		case progress.Failures > 0 && fate != runs.Blocked:
			// It may be back in the queue, in another, or gone. Only its next delivery or a verdict tells.
			reader.addTo("failed", Warn, message)
		default:
			reader.Waiting = append(reader.Waiting, message)
		}
	}
}

func (o observed) placeInLog(reader *Reader) (cells []Message) {
	reader.Marks = map[int]Mark{}
	cursor := len(o.shown)
	for i, number := range slices.Backward(o.shown) {
		reader.Marks[number] = o.markOf(number)
		fate := o.tally.Fate(o.reader, number)
		if !o.reader.Progress(number).Resolved() || fate == runs.Looping || fate == runs.Blocking || fate == runs.Blocked {
			cursor = i
		}
	}
	reader.Cursors = []int{cursor}
	for _, number := range o.shown {
		cells = append(cells, o.message(number))
	}
	return cells
}

func (o observed) markOf(number int) Mark {
	progress := o.reader.Progress(number)
	switch fate := o.tally.Fate(o.reader, number); {
	case fate == runs.Handled:
		return Mark{Glyph: report.MarkOf(fate).Glyph, Name: report.Acknowledged, Level: Good}
	case fate == runs.Blocked:
		return markOfFate(fate, Warn)
	case progress.Resolved() || fate == runs.Looping || fate == runs.Blocking:
		return markOfFate(fate, Bad)
	case progress.Failures > 0:
		return retrying
	case o.holders[number] != nil:
		return Mark{Glyph: inHand.Glyph, Name: "delivered", Level: Active}
	}
	return Mark{}
}
