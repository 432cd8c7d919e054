// Package deck plays one run, or two on one clock, forwards and backwards.
package deck

import (
	"math"
	"slices"
	"sort"
	"time"

	"ackscope/runs"
)

// Deck holds its tracks' events in one order, and a place in it. The clock is at
// zero when a run's consumers are in place, so a slow start is no head start.
type Deck struct {
	Playing bool

	tracks   []*track
	moments  []moment
	failures []int // the places just after them
	place    int   // the moments that have been applied
	clock    time.Duration
	length   time.Duration // up to here every track's events are known
	growing  bool
	speed    int // its place in speeds
}

// moment is an event, at its time on the deck's clock.
type moment struct {
	at           time.Duration
	track, index int32
}

// New returns a deck that is playing from the start. It takes one or two sources, which may be runs under way.
func New(sources ...runs.Source) *Deck {
	d := &Deck{Playing: true, speed: slices.Index(speeds, 1)}
	for _, source := range sources {
		d.tracks = append(d.tracks, &track{source: source, player: runs.NewPlayer(source)})
	}
	d.catchUp()
	for !d.growing && d.speed > 0 && time.Duration(float64(d.length)/d.Speed()) < shortestShow {
		d.speed--
	}
	// Going to the end once leaves the checkpoints that make every later seek quick.
	d.SeekTime(d.length)
	d.SeekTime(0)
	return d
}

// catchUp takes in the events that have come, as far as the slowest run has got.
func (d *Deck) catchUp() {
	horizon, longest := time.Duration(math.MaxInt64), time.Duration(0)
	d.growing = false
	for _, t := range d.tracks {
		reached, growing := t.catchUp()
		if longest = max(longest, reached); growing {
			horizon, d.growing = min(horizon, reached), true
		}
	}
	d.length = max(min(horizon, longest), 0)
	for {
		next := moment{at: horizon, track: -1}
		for i, t := range d.tracks {
			if at, more := t.next(); more && at < next.at {
				next = moment{at, int32(i), int32(t.merged)}
			}
		}
		if next.track < 0 {
			return
		}
		t := d.tracks[next.track]
		t.merged, t.latest, d.length = t.merged+1, next.at, max(d.length, next.at)
		if d.moments = append(d.moments, next); isFailure(d.event(next)) {
			d.failures = append(d.failures, len(d.moments))
		}
	}
}

func (d *Deck) event(m moment) *runs.Event { return &d.tracks[m.track].events[m.index] }

// Tally is the state of a track at the deck's place. It is good until the deck moves.
func (d *Deck) Tally(track int) *runs.Tally { return d.tracks[track].player.Tally() }

// Now is the deck's clock, as a track's own events would give it.
func (d *Deck) Now(track int) time.Duration {
	tally := d.Tally(track)
	if !tally.Begun || tally.Ended != "" {
		return tally.Now
	}
	return tally.Began + d.clock
}

// Clock is the time since the consumers were in place.
func (d *Deck) Clock() time.Duration { return d.clock }

// Length is how far the clock can go, so far.
func (d *Deck) Length() time.Duration { return d.length }

// Growing is true while a run is under way.
func (d *Deck) Growing() bool { return d.growing }

// AtEnd is true when nothing more will happen.
func (d *Deck) AtEnd() bool { return !d.growing && d.place == len(d.moments) }

// Advance lets real time pass.
func (d *Deck) Advance(elapsed time.Duration) {
	if d.growing {
		d.catchUp()
	}
	if d.Playing {
		d.SeekTime(d.clock + time.Duration(float64(elapsed)*d.Speed()))
		d.Playing = !d.AtEnd()
	}
}

// SeekTime goes to a time on the clock, with all that had happened by then.
func (d *Deck) SeekTime(clock time.Duration) {
	clock = max(min(clock, d.length), 0)
	d.seek(sort.Search(len(d.moments), func(i int) bool { return d.moments[i].at > clock }))
	d.clock = clock
}

func (d *Deck) seek(place int) {
	var last moment
	own := 0 // how many of the moments so far are of the last one's track
	if place > 0 {
		last = d.moments[place-1]
		own = int(last.index) + 1
	}
	for i, t := range d.tracks {
		if i == int(last.track) {
			t.player.Seek(own)
		} else {
			t.player.Seek(place - own)
		}
	}
	d.place, d.clock = place, last.at
}
