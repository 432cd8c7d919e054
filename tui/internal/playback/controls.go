package playback

import (
	"slices"
	"sort"
	"time"

	"ackscope/runs"
)

// speeds are the playback speeds, as multiples of real time.
var speeds = []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16}

// repeatSpan is roughly the time that one repeat event covers. The journal sums up the failures of a
// poison loop in such events, and stamps each with the end of the time that it covers.
const repeatSpan = 120 * time.Millisecond

// Speed returns the playback speed, as a multiple of real time.
func (p *Player) Speed() float64 { return speeds[p.speedIndex] }

// ChangeSpeed selects the next faster speed for a direction of +1, and the next slower one for -1.
func (p *Player) ChangeSpeed(direction int) {
	p.speedIndex = max(min(p.speedIndex+direction, len(speeds)-1), 0)
}

// Toggle plays or pauses. At the end, it first rewinds to the start.
func (p *Player) Toggle() {
	if p.AtEnd() {
		p.SeekTime(0)
	}
	p.Playing = !p.Playing
}

// Step pauses at the next event for a direction of +1, or at the previous one for -1.
// It skips events that have no caption, such as gauge readings.
func (p *Player) Step(direction int) {
	p.Playing = false
	position := p.position + direction
	for position > 0 && position < len(p.timeline) && p.captionAt(position).What == "" {
		position += direction
	}
	p.seek(max(min(position, len(p.timeline)), 0))
}

// JumpToFailure pauses at the next failure for a direction of +1, or at the previous one for -1.
// If there is none, it reports false and changes nothing.
func (p *Player) JumpToFailure(direction int) bool {
	// The search gives the failure at the current position or, if there is none here, the next one.
	target, atFailure := slices.BinarySearch(p.failures, p.position)
	if direction < 0 || atFailure {
		target += direction
	}
	if target < 0 || target >= len(p.failures) {
		return false
	}
	p.Playing = false
	p.seek(p.failures[target])
	return true
}

// FailsBetween reports whether a failure happens at or after from, and before to.
func (p *Player) FailsBetween(from, to time.Duration) bool {
	first := sort.Search(len(p.failures), func(i int) bool { return p.failure(i).at >= from })
	if first == len(p.failures) {
		return false
	}
	failure := p.failure(first)
	if p.event(failure).Kind == runs.KindRepeat {
		to += repeatSpan
	}
	return failure.at < to
}

// failure returns the timeline's entry for the i-th failure.
func (p *Player) failure(i int) entry { return p.timeline[p.failures[i]-1] }

// isFailure reports whether an event is marked on the timeline, and is a target of JumpToFailure.
func isFailure(event runs.Event) bool {
	switch event.Kind {
	case runs.KindFail, runs.KindRepeat, runs.KindUnconfirmed, runs.KindVerdict, runs.KindRemoved, runs.KindRefused:
		return true
	case runs.KindLeave:
		// Name is the reason for leaving. A consumer that merely disconnects has not failed.
		return event.Name != "" && event.Name != runs.LeftAway && event.Name != runs.LeftGone
	case runs.KindWarning:
		// A warning without text withdraws an earlier one.
		return event.Text != ""
	}
	return false
}
