package page

import (
	"math"
	"strings"
	"time"

	"ackscope/runs"
)

// The chart's measures, in SVG units. page.html has the rest.
const (
	chartLeft      = 110.0 // the lanes' labels are to the left of this
	chartWidth     = 870.0
	laneHeight     = 44
	tickRowHeight  = 24 // below the lanes
	minTickSpacing = chartWidth / 8
	minBarWidth    = 3.0
	letterWidth    = 6.8
)

// chart is a timeline with a lane for each consumer.
type chart struct {
	Height int
	Lanes  []*lane
	Ticks  []note // the times along the axis
}

// newChart draws all the events of a run.
func newChart(events runs.EventList) chart {
	var c chart
	laneOf := map[string]*lane{} // by consumer
	var drawn []int              // indexes into events
	for i, e := range events.All() {
		hasLane := laneOf[e.Consumer] != nil
		switch {
		case e.Kind == runs.KindJoin && !hasLane && len(laneOf) < runs.MaxConsumers:
			laneOf[e.Consumer] = c.addLane(strings.TrimSpace(e.Consumer + " " + e.Name))
		case hasLane && (e.Message.Set || e.Text != ""):
			drawn = append(drawn, i)
		case e.Kind == runs.KindPass || e.Kind == runs.KindFix:
			drawn = append(drawn, i)
		}
	}
	c.Height = len(c.Lanes)*laneHeight + tickRowHeight
	if len(drawn) == 0 {
		return c
	}

	timeAxis := newAxis(events.At(drawn[0]), events.At(drawn[len(drawn)-1]), len(drawn))
	for index, i := range drawn {
		e := events.At(i)
		x := timeAxis.position(index, e.At())
		if own := laneOf[e.Consumer]; own != nil {
			own.draw(x, e)
		} else if len(c.Lanes) > 0 {
			c.Lanes[0].addNote(x, e.Text) // it is about the whole run
		}
		if len(c.Ticks) == 0 || x-c.Ticks[len(c.Ticks)-1].X >= minTickSpacing {
			c.Ticks = append(c.Ticks, note{X: x, Text: timeAxis.label(e.At())})
		}
	}
	return c
}

// addLane adds an empty lane below the others.
func (c *chart) addLane(label string) *lane {
	added := &lane{Label: label, Top: len(c.Lanes) * laneHeight}
	c.Lanes = append(c.Lanes, added)
	return added
}

// axis places events from left to right. Half of a position comes from the event's time, and half from
// its index among the events, so that a burst is stretched and stays readable.
type axis struct {
	start  time.Duration // the time of the first event
	length time.Duration // from there to the last
	events int
}

// newAxis returns the axis for that many events.
func newAxis(first, last runs.Event, events int) axis {
	return axis{start: first.At(), length: last.At() - first.At(), events: events}
}

// position returns the x coordinate of an event, to a tenth of a unit.
func (a axis) position(index int, at time.Duration) float64 {
	share := float64(index) / float64(max(a.events-1, 1))
	if a.length > 0 {
		byTime := float64(at-a.start) / float64(a.length)
		byTime = min(max(byTime, 0), 1)
		share = (share + byTime) / 2
	}
	return math.Round((chartLeft+share*chartWidth)*10) / 10
}

// label writes a time as it is shown on the axis: since the first event, and more exactly in a short run.
func (a axis) label(at time.Duration) string {
	precision := time.Millisecond
	if a.length < 100*time.Millisecond {
		precision = 100 * time.Microsecond
	}
	return (at - a.start).Round(precision).String()
}
