package runs

import (
	"slices"
	"time"
)

// The largest run that ackscope starts or opens.
const (
	MaxMessages   = 1_000_000
	MaxConsumers  = 256
	MaxPartitions = 256
)

// keptNotices bounds what the tally remembers of the broker's remarks.
const keptNotices = 200

// Tally is the state that a run's events add up to. The live screen and the
// result both come from it. The zero value is ready for the first event.
type Tally struct {
	Plan      Plan
	Step      string
	Begun     bool
	Began     time.Duration // when the budget started
	Now       time.Duration // the time of the latest event
	Ended     Ending
	Published int
	Consumers []*Consumer // in start order
	Batches   []Batch
	Notices   []string
	Failures  Rate

	applied      int
	placements   []Placement // by message index
	passes       []*Pass
	resetRefused string
}

// Placement is where the broker stored a message.
type Placement struct {
	Stored    bool
	Key       string
	Partition int
	Offset    OptInt
}

// Batch is a run of messages that the broker stores as one unit.
type Batch struct {
	Partition, Count int
}

// Pass is one reading of the messages. A rewind starts another.
type Pass struct {
	Name    string // empty for the first
	Title   string
	Readers []*Reader
	Gauges  []Gauge

	order       []int // messages, as they were handled
	handles     map[string]int
	first, last time.Duration
	outOfOrder  bool
}

// Gauge is the latest value of a figure read from the broker.
type Gauge struct {
	Name  string
	Value int
}

// Pass returns the pass that is under way.
func (t *Tally) Pass() *Pass {
	if len(t.passes) == 0 {
		t.passes = []*Pass{{handles: map[string]int{}}}
	}
	return t.passes[len(t.passes)-1]
}

// Placement says where a message is stored.
func (t *Tally) Placement(message int) Placement {
	return itemAt(t.placements, message-t.Plan.FirstMessage)
}

// CatchUp applies the events of source that this tally has not seen.
func (t *Tally) CatchUp(source Source) {
	for _, e := range source.Since(t.applied) {
		t.Apply(e)
	}
}

// Apply folds the next event in. An event of a kind that it does not know, or
// about a message or consumer that the run does not have, changes nothing.
func (t *Tally) Apply(e Event) {
	t.applied++
	t.Now = e.At()
	if e.Message.Set && !t.Plan.has(e.Message.N) {
		return
	}
	switch e.Kind {
	case KindPlan:
		if e.Plan != nil && t.Plan == (Plan{}) {
			t.Plan = *e.Plan
		}
	case KindStep:
		t.Step = e.Text
	case KindBegin:
		t.Begun, t.Began = true, e.At()
	case KindPass:
		t.startPass(e)
	case KindPublish:
		t.store(e)
	case KindBatch:
		t.Batches = append(t.Batches, Batch{e.Partition, e.Count})
	case KindGauge:
		t.Pass().setGauge(Gauge{e.Name, e.Value.N})
	case KindNotice:
		t.notice(e.Text)
	case KindRefused:
		t.resetRefused = e.Text
		t.notice("rewind refused: " + e.Text)
	case KindEnd:
		t.Ended = e.Ended
	case KindReader, KindPosition, KindVerdict, KindAudit:
		t.applyToReader(e)
	case KindJoin, KindAssign, KindLeave, KindDeliver, KindAck, KindFail, KindRepeat, KindUnconfirmed:
		t.applyToConsumer(e)
	}
}

func (p Plan) has(message int) bool {
	index := message - p.FirstMessage
	return index >= 0 && index < p.Messages
}

func (t *Tally) startPass(e Event) {
	next := &Pass{Name: e.Name, Title: e.Text, Gauges: slices.Clone(t.Pass().Gauges), handles: map[string]int{}}
	for _, r := range t.Pass().Readers {
		next.Readers = append(next.Readers, newReader(r.Name, r.Rules, t.Plan))
	}
	t.passes = append(t.passes, next)
	for _, c := range t.Consumers {
		c.Answers = nil
		c.add(Line{At: e.At(), Note: e.Text})
	}
}

func (t *Tally) store(e Event) {
	if !e.Message.Set {
		return
	}
	placement := growTo(&t.placements, e.Message.N-t.Plan.FirstMessage)
	if !placement.Stored {
		t.Published++
	}
	*placement = Placement{Stored: true, Key: e.Key, Partition: e.Partition, Offset: e.Offset}
}

func (t *Tally) notice(text string) {
	t.Notices = appendRecent(t.Notices, text, keptNotices)
}

func (t *Tally) applyToReader(e Event) {
	pass := t.Pass()
	r := pass.Reader(e.Reader)
	switch {
	case r == nil && e.Kind == KindReader && e.Rules != nil:
		pass.Readers = append(pass.Readers, newReader(e.Reader, *e.Rules, t.Plan))
	case r == nil:
	case e.Kind == KindPosition && e.Offset.Set:
		r.Positions[e.Partition] = e.Offset.N
	case e.Kind == KindVerdict && e.Message.Set:
		r.judge(e.Message.N, e.Fate, e.Text)
	case e.Kind == KindAudit:
		r.audit = &audit{drained: e.Drained, evidence: e.Text}
	}
}

func (t *Tally) applyToConsumer(e Event) {
	i := slices.IndexFunc(t.Consumers, func(c *Consumer) bool { return c.Name == e.Consumer })
	if i < 0 && e.Kind == KindJoin {
		i = len(t.Consumers)
		t.Consumers = append(t.Consumers, &Consumer{Name: e.Consumer, Reader: e.Reader})
	}
	if i < 0 {
		return
	}
	consumer, pass := t.Consumers[i], t.Pass()
	consumer.apply(e)

	reader := pass.Reader(consumer.Reader)
	if reader == nil || !e.Message.Set {
		return
	}
	reader.apply(e)
	switch e.Kind {
	case KindAck:
		pass.countHandle(e, reader, t.Placement(e.Message.N).Key)
	case KindFail:
		t.Failures.add(e.At(), 1)
	case KindRepeat:
		t.Failures.addSlice(e.At(), e.Count)
	case KindUnconfirmed:
		t.notice(e.Text)
	}
}

// Reader returns the reader of that name, or nil.
func (p *Pass) Reader(name string) *Reader {
	return itemAt(p.Readers, slices.IndexFunc(p.Readers, func(r *Reader) bool { return r.Name == name }))
}

func (p *Pass) setGauge(gauge Gauge) {
	if i := slices.IndexFunc(p.Gauges, func(g Gauge) bool { return g.Name == gauge.Name }); i >= 0 {
		p.Gauges[i] = gauge
		return
	}
	p.Gauges = append(p.Gauges, gauge)
}

func (p *Pass) countHandle(e Event, reader *Reader, key string) {
	if len(p.order) == 0 {
		p.first = e.At()
	}
	p.last = e.At()
	p.order = append(p.order, e.Message.N)
	p.handles[e.Consumer]++
	if latest, seen := reader.latestByKey[key]; seen && e.Message.N < latest {
		p.outOfOrder = true
	}
	reader.latestByKey[key] = e.Message.N
}

// itemAt returns items[i], or the zero value where there is none.
func itemAt[T any](items []T, i int) (item T) {
	if i >= 0 && i < len(items) {
		item = items[i]
	}
	return item
}

// growTo extends items to hold index i and returns that element.
func growTo[T any](items *[]T, i int) *T {
	if missing := i + 1 - len(*items); missing > 0 {
		*items = append(*items, make([]T, missing)...)
	}
	return &(*items)[i]
}

// appendRecent appends item and, now and then, forgets all but the last keep.
func appendRecent[T any](items []T, item T, keep int) []T {
	if len(items) >= 2*keep {
		items = slices.Delete(items, 0, len(items)-keep)
	}
	return append(items, item)
}
