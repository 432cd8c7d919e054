package deck

import (
	"slices"
	"time"

	"ackscope/runs"
)

// track is one run on a deck.
type track struct {
	source runs.Source
	player *runs.Player
	events []runs.Event
	begun  bool
	began  time.Duration
	merged int           // the events that are among the deck's moments
	latest time.Duration // the time of the last of those
}

// catchUp returns how far the run has got on the deck's clock, which is below zero until it has begun.
func (t *track) catchUp() (reached time.Duration, growing bool) {
	// The time is read first, so that no event before it can be missing.
	elapsed := t.source.Elapsed()
	t.events = t.source.Since(0)
	_, saved := t.source.(*runs.Run)
	last := len(t.events) - 1
	if growing = !saved && (last < 0 || t.events[last].Kind != runs.KindEnd); !growing && last >= 0 {
		elapsed = t.events[last].At()
	}
	if !t.begun {
		i := slices.IndexFunc(t.events, func(e runs.Event) bool { return e.Kind == runs.KindBegin })
		if t.begun = i >= 0 || !growing; i >= 0 {
			t.began = t.events[i].At()
		}
	}
	if !t.begun {
		return -1, true
	}
	return elapsed - t.began, growing
}

// next gives the time of the first event that is not merged. It never goes back, whatever a file says.
func (t *track) next() (at time.Duration, more bool) {
	if !t.begun || t.merged == len(t.events) {
		return 0, false
	}
	return max(t.events[t.merged].At()-t.began, t.latest), true
}
