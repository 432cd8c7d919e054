package runs

import (
	"slices"
)

// consumerOf finds an event's consumer, which its first join adds. It is nil if the run has none such.
func (t *Tally) consumerOf(e Event) *Consumer {
	c := itemAt(t.Consumers, slices.IndexFunc(t.Consumers, func(c *Consumer) bool { return c.Name == e.Consumer }))
	if c == nil && e.Kind == KindJoin {
		c = &Consumer{Name: e.Consumer, Reader: e.Reader, Team: e.Name, overlaps: t.Plan.Observed}
		t.Consumers = append(t.Consumers, c)
		if r := t.Pass().Reader(e.Reader); r != nil {
			r.members = append(r.members, c)
		}
	}
	return c
}

func (t *Tally) applyToConsumer(e Event) {
	consumer, pass := t.consumerOf(e), t.Pass()
	if consumer == nil {
		return
	}
	reader := pass.Reader(consumer.Reader)
	if reader == nil {
		consumer.apply(e)
		return
	}
	reader.countIdleTime(e.At(), t.Published)
	if !t.Plan.Observed {
		pass.followHandovers(reader, consumer, e)
	}
	reader.apply(consumer, e)
	consumer.apply(e)

	switch e.Kind {
	case KindAck:
		if e.Message.Set {
			pass.countHandle(e, reader, t.Placement(e.Message.N))
		}
	case KindFail:
		consumer.Hung = e.Verb == VerbHang && reader.Rules.Offsets
		t.Failures.add(e.At(), 1)
	case KindRepeat:
		t.Failures.addSlice(e.At(), e.Count)
	case KindTotals:
		if e.Name == TotalsFailed {
			t.Failures.addSlice(e.At(), e.Count)
		} else {
			pass.counted, pass.handles[e.Consumer] = pass.counted+e.Count, pass.handles[e.Consumer]+e.Count
		}
	case KindPause:
		t.Alerts = appendRecent(t.Alerts, e.Text, keptNotices)
	case KindUnconfirmed:
		t.notice(e.Text)
	}
}
