// Package playback plays one run, or two runs on one clock, forwards and backwards.
//
// A Player merges the events of its runs into one timeline and keeps a position in it. For each run it
// gives the tally at that position. A run may still be under way. The package draws nothing.
package playback

import (
	"math"
	"slices"
	"sort"
	"time"

	"ackscope/runs"
)

// minPlayTime is the shortest time that a finished run takes to play at its initial speed. Many runs last
// only milliseconds, so they start in slow motion.
const minPlayTime = 2 * time.Second

// Player plays one or two runs, each of which is a track.
//
// Its clock is zero at each run's begin event, when the consumers are attached. Two runs are therefore
// aligned even if one broker took longer to start.
type Player struct {
	// Playing is true while Advance moves the clock.
	Playing bool

	tracks   []*track
	timeline []entry // the events of all tracks, in clock order
	failures []int   // the position right after each failure, in ascending order

	position   int           // how many entries of the timeline are applied
	clock      time.Duration // the current time
	length     time.Duration // the time up to which the events of all tracks are known
	live       bool          // a run is still under way, so the timeline may grow
	speedIndex int           // an index into speeds
}

// entry refers to one event of one track. It is kept small, because there is one for every event.
type entry struct {
	at    time.Duration // the event's time on the player's clock
	track int32         // an index into Player.tracks
	index int32         // an index into that track's events
}

// New returns a player that is playing from the start. It takes one or two sources.
func New(sources ...runs.Source) *Player {
	p := &Player{Playing: true, speedIndex: slices.Index(speeds, 1)}
	for _, source := range sources {
		p.tracks = append(p.tracks, newTrack(source))
	}
	p.readNewEvents()
	for !p.live && p.speedIndex > 0 && p.playTime() < minPlayTime {
		p.speedIndex--
	}
	// Seeking to the end once builds the checkpoints that make every later seek fast.
	p.SeekTime(p.length)
	p.SeekTime(0)
	return p
}

// playTime returns how long the whole timeline takes to play at the current speed.
func (p *Player) playTime() time.Duration {
	return time.Duration(float64(p.length) / p.Speed())
}

// readNewEvents extends the timeline. While a run is under way, the timeline ends at the time which that
// run has reached, because its next event may come before the other run's.
func (p *Player) readNewEvents() {
	limit := time.Duration(math.MaxInt64)
	var longest time.Duration
	p.live = false
	for _, track := range p.tracks {
		reached, live := track.refresh()
		longest = max(longest, reached)
		if live {
			limit = min(limit, reached)
			p.live = true
		}
	}
	p.length = max(min(limit, longest), 0)
	p.mergeBefore(limit)
}

// mergeBefore appends to the timeline, in clock order, all events that are earlier than limit.
func (p *Player) mergeBefore(limit time.Duration) {
	for {
		next, found := p.earliestUnmerged(limit)
		if !found {
			return
		}
		p.tracks[next.track].markMerged(next.at)
		p.timeline = append(p.timeline, next)
		p.length = max(p.length, next.at)
		if isFailure(p.event(next)) {
			p.failures = append(p.failures, len(p.timeline))
		}
	}
}

// earliestUnmerged returns the earliest event that is not yet in the timeline, if it is earlier than limit.
func (p *Player) earliestUnmerged(limit time.Duration) (earliest entry, found bool) {
	for i, track := range p.tracks {
		at, exists := track.nextTime()
		if exists && at < limit {
			earliest = entry{at: at, track: int32(i), index: int32(track.merged)}
			found = true
			limit = at
		}
	}
	return earliest, found
}

func (p *Player) event(of entry) runs.Event { return p.tracks[of.track].events.At(int(of.index)) }

// Tally returns the state of a track at the current position. It is valid until the player moves.
func (p *Player) Tally(track int) *runs.Tally { return p.tracks[track].player.Tally() }

// Now returns the current time on a track's own clock, which is the one that its events use.
func (p *Player) Now(track int) time.Duration {
	tally := p.Tally(track)
	if !tally.Begun || tally.Ended != "" {
		return tally.Now
	}
	return tally.Began + p.clock
}

// Clock returns the current time, counted from when the consumers were attached.
func (p *Player) Clock() time.Duration { return p.clock }

// Length returns the latest time that the clock can reach. It grows while a run is under way.
func (p *Player) Length() time.Duration { return p.length }

// Live reports whether any of the runs is still under way.
func (p *Player) Live() bool { return p.live }

// AtEnd reports whether all runs are over and all their events are applied.
func (p *Player) AtEnd() bool { return !p.live && p.position == len(p.timeline) }

// Advance tells the player that real time has passed. It reads new events and, if it is playing, moves
// the clock at the current speed. It pauses at the end.
func (p *Player) Advance(elapsed time.Duration) {
	if p.live {
		p.readNewEvents()
	}
	if !p.Playing {
		return
	}
	played := time.Duration(float64(elapsed) * p.Speed())
	p.SeekTime(p.clock + played)
	p.Playing = !p.AtEnd()
}

// SeekTime moves the clock, within zero and Length, and applies exactly the events up to that time.
func (p *Player) SeekTime(clock time.Duration) {
	clock = max(min(clock, p.length), 0)
	firstLater := sort.Search(len(p.timeline), func(i int) bool { return p.timeline[i].at > clock })
	p.seek(firstLater)
	p.clock = clock
}

// seek applies exactly the first position entries, and sets the clock to the time of the last of them.
func (p *Player) seek(position int) {
	// The last entry's index tells how many of the entries belong to its track. There are at most two
	// tracks, so the rest belong to the other one.
	var last entry
	inLastTrack := 0
	if position > 0 {
		last = p.timeline[position-1]
		inLastTrack = int(last.index) + 1
	}
	for i, track := range p.tracks {
		if i == int(last.track) {
			track.player.Seek(inLastTrack)
		} else {
			track.player.Seek(position - inLastTrack)
		}
	}
	p.position = position
	p.clock = last.at
}
