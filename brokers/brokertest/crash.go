package brokertest

import (
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// crashesBeforeAnyDelivery covers a consumer that has never been in Next.
func crashesBeforeAnyDelivery(f *fixture) {
	f.start(brokers.Limit{}, 0)
	f.requireCrashHolding()
}

func crashesAfterAnAck(f *fixture) {
	f.start(brokers.Limit{}, 1)
	f.receiveAndAck(0)
	f.requireCrashHolding()
}

// crashesAfterAHang covers a delivery that is no longer the last one, and still has no answer.
func crashesAfterAHang(f *fixture) {
	hang, hasHang := f.setup.Verb(runs.VerbHang)
	if !hasHang || hang.Then != brokers.GoesOn || f.setup.Transient {
		f.Skip("a consumer of this setup cannot go on with a message still held")
	}
	f.settings.InFlight = 2
	f.start(brokers.Limit{}, 2)
	hungOn := f.next().Number
	f.must(f.consumer.Fail(f.ctx, runs.VerbHang))
	f.next()
	f.must(f.consumer.Ack(f.ctx))
	f.requireCrashHolding(hungOn)
}

// crashesAfterATimeout covers a message that the broker has taken back, and that another consumer has acknowledged.
func crashesAfterATimeout(f *fixture) {
	if !f.setup.HasKnob("ack-timeout") || f.setup.RenewsLocks {
		f.Skip("this setup takes no message back from a consumer that is alive")
	}
	f.settings.AckTimeout = time.Second
	f.start(brokers.Limit{}, 1)
	f.next()
	f.must(f.consumer.Fail(f.ctx, runs.VerbHang))

	other, err := f.reader.Join(f.ctx, "c2")
	f.must(err)
	_, err = other.Next(f.ctx)
	f.must(err)
	f.must(other.Ack(f.ctx))
	f.must(other.Leave(f.ctx))
	f.requireCrashHolding()
}

// requireCrashHolding crashes the consumer, which must report exactly these messages as unanswered.
func (f *fixture) requireCrashHolding(want ...int) {
	f.Helper()
	held, err := f.consumer.Crash(f.ctx)
	f.consumer = nil
	f.must(err)
	if !slices.Equal(held, want) {
		f.Errorf("it crashed holding %v, want %v", held, want)
	}
}
