package page

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
)

// The chart's measures, in SVG units. page.html has the rest.
const (
	chartLeft, chartWidth = 110.0, 870.0
	laneHeight            = 44
	narrowestBar          = 3.0
	letterWidth           = 6.8
)

// chart is a lane for each consumer, along one axis of time.
type chart struct {
	Height int
	Lanes  []*lane
	Ticks  []note
}

type lane struct {
	Label string
	Top   int
	Bars  []bar
	Notes []note

	taken float64 // where the delivery in hand began, or -1
}

// bar runs from a delivery to its answer. Neighbours that are too narrow to tell apart are one bar.
type bar struct {
	X, Width float64
	Class    string

	first, last, count int
	verb               string
}

type note struct {
	X    float64
	Text string
}

// axis gives half of its length to time, and half to the order of events, so that a burst stays readable.
type axis struct {
	start, length time.Duration
	events        int
}

func (a axis) place(rank int, e runs.Event) float64 {
	share := float64(rank) / float64(max(a.events-1, 1))
	if a.length > 0 {
		share = (share + min(max(float64(e.At()-a.start)/float64(a.length), 0), 1)) / 2
	}
	return math.Round((chartLeft+share*chartWidth)*10) / 10
}

func newChart(events []runs.Event) (c chart) {
	lanes := map[string]*lane{}
	var drawn []runs.Event
	for _, e := range events {
		switch {
		case e.Kind == runs.KindJoin && lanes[e.Consumer] == nil && len(lanes) < runs.MaxConsumers:
			lanes[e.Consumer] = &lane{Label: strings.TrimSpace(e.Consumer + " " + e.Name), Top: len(c.Lanes) * laneHeight, taken: -1}
			c.Lanes = append(c.Lanes, lanes[e.Consumer])
		case lanes[e.Consumer] != nil && (e.Message.Set || e.Text != ""), e.Kind == runs.KindPass, e.Kind == runs.KindFix:
			drawn = append(drawn, e)
		}
	}
	c.Height = len(c.Lanes)*laneHeight + 24
	if len(drawn) == 0 {
		return c
	}
	a := axis{drawn[0].At(), drawn[len(drawn)-1].At() - drawn[0].At(), len(drawn)}
	for rank, e := range drawn {
		x := a.place(rank, e)
		if l := lanes[e.Consumer]; l != nil {
			l.draw(x, e)
		} else if len(c.Lanes) > 0 {
			c.Lanes[0].note(x, e.Text)
		}
		if len(c.Ticks) == 0 || x-c.Ticks[len(c.Ticks)-1].X >= chartWidth/8 {
			c.Ticks = append(c.Ticks, note{x, (e.At() - a.start).Round(precision(a.length)).String()})
		}
	}
	return c
}

func precision(length time.Duration) time.Duration {
	if length < 100*time.Millisecond {
		return 100 * time.Microsecond
	}
	return time.Millisecond
}

func (l *lane) draw(x float64, e runs.Event) {
	switch e.Kind {
	case runs.KindDeliver:
		l.taken = x
	case runs.KindAck:
		l.answer(x, e, "good", 1)
	case runs.KindFail:
		l.answer(x, e, "bad", 1)
	case runs.KindRepeat:
		l.answer(x, e, "bad", e.Count)
	default:
		l.note(x, e.Text)
	}
}

func (l *lane) answer(x float64, e runs.Event, class string, count int) {
	from, message := l.taken, e.Message.N
	if l.taken = -1; from < 0 {
		from = x
	}
	if len(l.Bars) > 0 {
		last := &l.Bars[len(l.Bars)-1]
		// A loop is one bar, and so is a stretch of successes that no eye could tell apart.
		looping := class == "bad" && last.last == message && (e.Kind == runs.KindRepeat || from-last.X-last.Width < 2*narrowestBar)
		if last.verb == e.Verb && (looping || class == "good" && from-last.X-last.Width < narrowestBar && x-from < narrowestBar) {
			last.Width, last.last, last.count = max(x-last.X, narrowestBar), message, last.count+count
			return
		}
	}
	l.Bars = append(l.Bars, bar{X: from, Width: max(x-from, narrowestBar), Class: class, first: message, last: message, count: count, verb: e.Verb})
}

// note keeps to the chart's width, and gives way to the one before it.
func (l *lane) note(x float64, text string) {
	const longest = 48
	runes := []rune(text)
	n := note{Text: string(runes[:min(len(runes), longest)])}
	n.X = min(x, chartLeft+chartWidth-n.width())
	if !slices.ContainsFunc(l.Notes, func(other note) bool { return other.X+other.width() > n.X }) {
		l.Notes = append(l.Notes, n)
	}
}

func (n note) width() float64 { return letterWidth * float64(len([]rune(n.Text))+2) }

// Hint says all that the bar stands for.
func (b bar) Hint() string {
	switch {
	case b.count == 1:
		return fmt.Sprintf("#%d %s", b.first, b.verb)
	case b.first == b.last:
		return fmt.Sprintf("#%d %s ×%s", b.first, b.verb, report.Number(b.count))
	}
	return fmt.Sprintf("#%d to #%d: %s %s", b.first, b.last, report.Number(b.count), b.verb)
}

// Label is as much of that as fits inside it.
func (b bar) Label() string {
	labels := []string{b.Hint()}
	if b.first == b.last {
		labels = append(labels, fmt.Sprint("#", b.first), fmt.Sprint(b.first))
	}
	for _, label := range labels {
		if letterWidth*float64(len([]rune(label)))+4 <= b.Width {
			return label
		}
	}
	return ""
}

// Middle is where its label goes.
func (b bar) Middle() float64 { return b.X + b.Width/2 }
