package runs

import (
	"slices"
	"time"
)

// Pass is one reading of the messages. A rewind starts another.
type Pass struct {
	Name      string // empty for the first
	Title     string
	Readers   []*Reader
	Gauges    []Gauge
	Keys      []KeyResult // in order of first handling
	Handovers []Handover

	order       []int // messages, as they were handled
	counted     int   // handlings of messages that have no number
	handles     map[string]int
	keyPlaces   map[string]int // in Keys
	first, last time.Duration
}

// Gauge is the latest value of a figure read from the broker.
type Gauge struct {
	Reader string // empty unless the figure is about one reader
	Name   string
	Value  int
}

func newPass() *Pass { return &Pass{handles: map[string]int{}, keyPlaces: map[string]int{}} }

// Reader returns the reader of that name, or nil.
func (p *Pass) Reader(name string) *Reader {
	return itemAt(p.Readers, slices.IndexFunc(p.Readers, func(r *Reader) bool { return r.Name == name }))
}

// Label is a gauge's name, after its reader's where there are several.
func (p *Pass) Label(gauge Gauge) string {
	if gauge.Reader == "" || len(p.Readers) < 2 {
		return gauge.Name
	}
	return gauge.Reader + " " + gauge.Name
}

func (p *Pass) setGauge(gauge Gauge) {
	if i := slices.IndexFunc(p.Gauges, func(g Gauge) bool { return g.Name == gauge.Name && g.Reader == gauge.Reader }); i >= 0 {
		p.Gauges[i] = gauge
		return
	}
	p.Gauges = append(p.Gauges, gauge)
}

func (p *Pass) countHandle(e Event, reader *Reader, stored Placement) {
	if len(p.order) == 0 {
		p.first = e.At()
	}
	p.last = e.At()
	p.order = append(p.order, e.Message.N)
	p.handles[e.Consumer]++

	if _, seen := p.keyPlaces[stored.Key]; !seen {
		p.keyPlaces[stored.Key] = len(p.Keys)
		p.Keys = append(p.Keys, KeyResult{Key: stored.Key, InOrder: true})
	}
	key := &p.Keys[p.keyPlaces[stored.Key]]
	if !slices.Contains(key.Consumers, e.Consumer) {
		key.Consumers = append(key.Consumers, e.Consumer)
	}
	key.InOrder = reader.handle(e.Message.N, stored) && key.InOrder
}
