package page

import (
	"slices"

	"ackscope/internal/picture"
	"ackscope/runs"
)

// mostStepFrames keeps the page of a long sandbox small. Its last frame is always there.
const mostStepFrames = 60

// frame is the picture of a run's storage at one moment. Its methods are for the template.
type frame struct {
	picture.Picture
	// Step and Story are set for a step of a sandbox.
	Step  string
	Story picture.Story
}

func drawnUpTo(run runs.Run, events []runs.Event) picture.Run {
	tally := runs.Fold(events)
	return picture.Run{Header: run.Header, Events: events, Tally: tally, Now: tally.Now}
}

// finalFrame is that at the end of the first pass, or nil if the run cannot be drawn as its storage.
// The tally is that of the same moment.
func finalFrame(run runs.Run, tally *runs.Tally) *frame {
	if !picture.CanBeDrawn(tally) {
		return nil
	}
	events := firstPass(run.EventList()).Unpack()
	atEnd := picture.Run{Header: run.Header, Events: events, Tally: tally, Now: tally.Now}
	return &frame{Picture: picture.Of(atEnd)}
}

// stepFrames has a frame for each step of a stepped run, as things were just before the next.
func stepFrames(run runs.Run) (frames []frame) {
	if events := run.EventList(); events.Index(runs.KindCommand) < 0 && events.Index(runs.KindDeclined) < 0 {
		return nil
	}
	run = run.Unpacked()
	isStep := func(e runs.Event) bool { return e.Kind == runs.KindCommand || e.Kind == runs.KindDeclined }
	for i, e := range run.Events {
		if !isStep(e) || e.Name == "hold" || len(frames) == mostStepFrames {
			continue
		}
		end := len(run.Events)
		if next := slices.IndexFunc(run.Events[i+1:], isStep); next >= 0 {
			end = i + 1 + next
		}
		drawn := drawnUpTo(run, run.Events[:end])
		step := e.Text
		if e.Kind == runs.KindDeclined {
			step = e.Name
		}
		frames = append(frames, frame{Picture: picture.Of(drawn), Step: step, Story: picture.Tell(drawn)})
	}
	return frames
}

// IsQueue is false of a log and of pub/sub.
func (f frame) IsQueue() bool { return f.Storage == runs.Queue }

// NewestFirst gives a queue's messages from left to right, so that the oldest is next to the consumers.
func (frame) NewestFirst(waiting []picture.Message) []picture.Message {
	reversed := slices.Clone(waiting)
	slices.Reverse(reversed)
	return reversed
}

// MarksIn gives a reader's marks under the cells of a partition, and one more place for a cursor at the end.
func (f frame) MarksIn(reader picture.Reader, partition int) (marks []picture.Mark) {
	if reader.Cursors == nil {
		return nil
	}
	for _, cell := range f.Partitions[partition] {
		marks = append(marks, reader.Marks[cell.Number])
	}
	marks = append(marks, picture.Mark{})
	atCursor := &marks[reader.Cursors[partition]]
	atCursor.Glyph = "▲" + atCursor.Glyph
	if atCursor.Level != picture.Bad {
		atCursor.Level = picture.Active
	}
	return marks
}
