package playback

import (
	"time"

	"ackscope/runs"
)

// track is one of a Player's runs.
type track struct {
	source runs.Source
	player *runs.Player   // keeps the run's tally at the current position
	events runs.EventList // the source's events at the last refresh

	begun bool          // the run has begun, or has ended without beginning
	began time.Duration // the time of the begin event on the run's own clock: zero on the player's clock

	merged     int           // how many of the events are in the player's timeline
	lastMerged time.Duration // the time of the last of those, on the player's clock
}

func newTrack(source runs.Source) *track {
	return &track{source: source, player: runs.NewPlayer(source)}
}

// refresh reads the source's events. It returns the time that the run has reached on the player's clock,
// which is negative until the run has begun, and whether the run is still under way.
func (t *track) refresh() (reached time.Duration, live bool) {
	// Read the time before the events, so that no event earlier than that time can be missing.
	elapsed := t.source.Elapsed()
	t.events = runs.EventsOf(t.source)

	live = !t.isOver()
	if !live && t.events.Len() > 0 {
		elapsed = t.last().At()
	}
	if !t.begun {
		begin := t.events.Index(runs.KindBegin)
		if begin >= 0 {
			t.began = t.events.At(begin).At()
		} else if live {
			return -1, true
		}
		t.begun = true
	}
	return elapsed - t.began, live
}

// isOver reports whether the source can give no more events. A saved run is over even if its file is
// damaged and lacks the end event.
func (t *track) isOver() bool {
	if _, saved := t.source.(*runs.Run); saved {
		return true
	}
	return t.last().Kind == runs.KindEnd
}

func (t *track) last() runs.Event { return t.events.At(t.events.Len() - 1) }

// nextTime returns the time, on the player's clock, of the first event that is not merged. It is never
// earlier than that of the event before, even if a file's timestamps go backwards.
func (t *track) nextTime() (at time.Duration, exists bool) {
	if !t.begun || t.merged == t.events.Len() {
		return 0, false
	}
	return max(t.events.At(t.merged).At()-t.began, t.lastMerged), true
}

// markMerged records that the next event has been added to the timeline at the given time.
func (t *track) markMerged(at time.Duration) {
	t.merged++
	t.lastMerged = at
}
