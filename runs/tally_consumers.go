package runs

import "time"

// applyToConsumer applies an event of one consumer: to the consumer, its reader, the pass and the tally.
func (t *Tally) applyToConsumer(e Event) {
	pass := t.Pass()
	consumer := t.findConsumer(e.Consumer)
	if consumer == nil {
		if e.Kind != KindJoin {
			return
		}
		consumer = t.addConsumer(e)
	}
	reader := pass.Reader(consumer.Reader)
	if reader == nil {
		consumer.apply(e)
		return
	}

	if e.Message.Set && reader.OwedAgain(e.Message.N) {
		reader.applyReplay(e)
		consumer.apply(e)
		return
	}

	// The order matters: each of these needs the state that the next ones change.
	reader.countIdleTime(e.At(), t.Published)
	if !t.Plan.Observed {
		pass.trackHandovers(reader, consumer, e)
	}
	reader.apply(consumer, e)
	consumer.apply(e)

	switch e.Kind {
	case KindDeliver:
		t.timeAttempt(reader, e)
	case KindAck:
		if e.Message.Set {
			pass.countHandle(e, reader, t.Placement(e.Message.N))
		}
	case KindFail:
		consumer.Hung = e.Verb == VerbHang && reader.Rules.Offsets
		t.Failures.add(e.At(), 1)
	case KindRepeat:
		t.timeAttempt(reader, e)
		t.Failures.addOverInterval(e.At(), e.Count)
	case KindTotals:
		if e.Name == TotalsFailed {
			t.Failures.addOverInterval(e.At(), e.Count)
		} else {
			pass.unnumberedHandles += e.Count
			pass.handlesByConsumer[e.Consumer] += e.Count
		}
	case KindPause:
		t.Alerts = appendRecent(t.Alerts, e.Text, keptNotices)
	case KindUnconfirmed:
		t.addNotice(e.Text)
	}
}

// timeAttempt notes when a message that is set to fail was first and last delivered.
func (t *Tally) timeAttempt(reader *Reader, delivery Event) {
	message := delivery.Message.N
	if !delivery.Message.Set || !t.isPoison(message) {
		return
	}
	times, seen := reader.attemptTimes[message]
	if !seen {
		times.first = delivery.At()
	}
	times.last = delivery.At()
	put(&reader.attemptTimes, message, times)
}

// findConsumer returns the consumer of that name, or nil if it has never joined.
func (t *Tally) findConsumer(name string) *Consumer {
	for _, consumer := range t.Consumers {
		if consumer.Name == name {
			return consumer
		}
	}
	return nil
}

// addConsumer adds a consumer at its first join, and makes it a member of its reader.
func (t *Tally) addConsumer(join Event) *Consumer {
	consumer := &Consumer{Name: join.Consumer, Reader: join.Reader, Team: join.Name}
	t.Consumers = append(t.Consumers, consumer)
	if reader := t.Pass().Reader(join.Reader); reader != nil {
		reader.members = append(reader.members, consumer)
		consumer.hasHandlers = reader.Rules.Concurrency > 1
	}
	consumer.concurrent = t.Plan.Observed || consumer.hasHandlers
	return consumer
}

func (t *Tally) addNoteToEveryConsumer(at time.Duration, text string) {
	for _, consumer := range t.Consumers {
		consumer.addNote(at, text)
	}
}
