package deck

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
)

var speeds = []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16}

// shortestShow is the least that a run takes to play at first. Many are over in a blink.
const shortestShow = 2 * time.Second

// Speed is the seconds that are played in one.
func (d *Deck) Speed() float64 { return speeds[d.speed] }

// ChangeSpeed goes up or down by notches.
func (d *Deck) ChangeSpeed(notches int) { d.speed = max(min(d.speed+notches, len(speeds)-1), 0) }

// Toggle plays or pauses. At the end, it plays from the start.
func (d *Deck) Toggle() {
	if d.AtEnd() {
		d.SeekTime(0)
	}
	d.Playing = !d.Playing
}

// Step pauses at the next event that is worth a look, or for a direction of -1 at the one before.
func (d *Deck) Step(direction int) {
	d.Playing = false
	d.seek(d.nextStop(d.place, direction))
}

func (d *Deck) nextStop(from, direction int) int {
	for place := from + direction; place > 0 && place < len(d.moments); place += direction {
		if _, what := d.describe(place); what != "" {
			return place
		}
	}
	return max(direction, 0) * len(d.moments)
}

// JumpToFailure pauses at the next one, or the one before, and reports whether there is one.
func (d *Deck) JumpToFailure(direction int) bool {
	i, atOne := slices.BinarySearch(d.failures, d.place)
	if direction < 0 || atOne {
		i += direction
	}
	if i < 0 || i >= len(d.failures) {
		return false
	}
	d.Playing = false
	d.seek(d.failures[i])
	return true
}

// loopSlice is about how far back the failures of one repeat event go.
const loopSlice = 120 * time.Millisecond

// FailsBetween reports whether there is a failure from one time up to another.
func (d *Deck) FailsBetween(from, to time.Duration) bool {
	at := func(i int) time.Duration { return d.moments[d.failures[i]-1].at }
	i := sort.Search(len(d.failures), func(i int) bool { return at(i) >= from })
	if i < len(d.failures) && d.event(d.moments[d.failures[i]-1]).Kind == runs.KindRepeat {
		to += loopSlice
	}
	return i < len(d.failures) && at(i) < to
}

func isFailure(e *runs.Event) bool {
	switch e.Kind {
	case runs.KindFail, runs.KindRepeat, runs.KindUnconfirmed, runs.KindVerdict, runs.KindRemoved, runs.KindRefused:
		return true
	}
	return e.Kind == runs.KindLeave && e.Name != "" && e.Name != runs.LeftAway && e.Name != runs.LeftGone || e.Kind == runs.KindWarning && e.Text != ""
}

// Caption is the latest event that is worth a look.
type Caption struct {
	Track     int
	Who, What string
	Message   runs.OptInt
	Failure   bool
}

// Caption is empty at the very start.
func (d *Deck) Caption() Caption {
	for place := d.place; place > 0; place-- {
		if who, what := d.describe(place); what != "" {
			m := d.moments[place-1]
			return Caption{int(m.track), who, what, d.event(m).Message, isFailure(d.event(m))}
		}
	}
	return Caption{}
}

// describe puts the event before a place into words, or gives none for one that steps pass over.
func (d *Deck) describe(place int) (who, what string) {
	m := d.moments[place-1]
	switch e, later := d.event(m), d.tracks[m.track].events[m.index+1:]; e.Kind {
	case runs.KindGauge, runs.KindBatch, runs.KindStep, runs.KindSeen:
		return "", ""
	case runs.KindEnd:
		return "run", report.Ending(e.Ended, d.Tally(int(m.track)).Plan.Observed)
	case runs.KindPublish:
		if len(later) > 0 && later[0].Kind == runs.KindPublish {
			return "", ""
		}
		return "broker", fmt.Sprintf("has taken the messages up to #%d", e.Message.N)
	default:
		return report.Describe(*e)
	}
}
