// Package runview draws a run. It has the three screens that show a run in detail, and exports the parts
// from which other screens build their own picture of a run.
//
// Live shows a run under way, Playback shows a finished one, and Inspector shows one message of either.
// Live and Playback share this layout:
//
//	poison · kafka-group · Kafka 4.3     running    Title
//	on-fail retry · partitions 3                    Settings, or the filter
//	╭─ messages ───────────╮╭─ broker ─────────╮    MessageMap, and the broker's pane
//	╰──────────────────────╯╰──────────────────╯
//	╭─ c1 ─────────────╮╭─ c2 ─────────────────╮    a pane for each consumer
//	╰──────────────────╯╰──────────────────────╯
//	STUCK  #10 has failed 5,176 times               Headline
//
// Everything is drawn from a runs.Tally, which is the sum of the run's events up to some point. As in
// package runs, a reader is one independent position in the data, such as a Kafka consumer group, and a
// consumer is one member of a reader. An observed run is one whose consumers are the user's own program.
package runview

import (
	"time"

	"ackscope/internal/picture"
	"ackscope/runs"
)

// Snapshot is a run at one point in time.
type Snapshot struct {
	Header runs.Header
	Source runs.Source   // all of the run's events, including any after this point
	Tally  *runs.Tally   // the sum of the events up to this point
	Now    time.Duration // this point, on the clock that the events use
}

// AtStart returns a snapshot of a run before its first event.
func AtStart(header runs.Header, source runs.Source) Snapshot {
	return Snapshot{Header: header, Source: source, Tally: new(runs.Tally)}
}

// AtEnd returns a snapshot of a finished run after its last event.
func AtEnd(run runs.Run) Snapshot {
	tally := run.EventList().Fold()
	return Snapshot{Header: run.Header, Source: &run, Tally: tally, Now: tally.Now}
}

// picture returns the picture of the run's storage. It reports false for a run that cannot be drawn in that way.
func (s Snapshot) picture() (_ picture.Picture, drawn bool) {
	if !picture.CanBeDrawn(s.Tally) {
		return picture.Picture{}, false
	}
	events := s.applied().Unpack()
	return picture.Of(picture.Run{Header: s.Header, Events: events, Tally: s.Tally, Now: s.Now}), true
}

// applied gives the events up to this point.
func (s Snapshot) applied() runs.EventList { return runs.EventsOf(s.Source).Part(0, s.Tally.Applied()) }

// elapsed returns the time since the run's consumers were attached.
func (s Snapshot) elapsed() time.Duration { return s.Now - s.Tally.Began }

// lastMessage returns the number of a plan's last message. Messages are numbered from plan.FirstMessage.
func lastMessage(plan runs.Plan) int { return plan.FirstMessage + plan.Messages - 1 }
