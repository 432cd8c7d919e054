package brokertest

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// patience only keeps a broken adapter from hanging the tests.
const patience = time.Minute

// bench is one driver with one reader and one consumer, all removed when the test ends.
type bench struct {
	*testing.T
	ctx      context.Context
	setup    brokers.Setup
	journal  *runs.Journal
	settings brokers.Settings

	driver    brokers.Driver
	reader    brokers.Reader
	consumer  brokers.Consumer
	published int
}

func newBench(t *testing.T, connector brokers.Connector, setup brokers.Setup) *bench {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	b := &bench{T: t, ctx: ctx, setup: setup, journal: runs.NewJournal(), settings: brokers.Settings{Partitions: 1, InFlight: 1, MaxAckPending: 1000}}
	var err error
	b.driver, err = connector.Connect(ctx, setup)
	b.must(err)
	t.Cleanup(func() {
		if b.consumer != nil {
			b.leave()
		}
		b.must(b.driver.Close(ctx))
	})
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) start(limit brokers.Limit, messages int) {
	b.Helper()
	b.settings.Limit = limit
	b.must(b.driver.Create(b.ctx, brokers.Spec{
		Name:     "ackscope-test-" + strings.ToLower(rand.Text()[:10]),
		Settings: b.settings,
		Record:   b.journal.Record,
	}))
	var err error
	b.reader, err = b.driver.NewReader(b.ctx, "main")
	b.must(err)
	b.join()
	b.publish(messages)
}

func (b *bench) join() {
	b.Helper()
	var err error
	b.consumer, err = b.reader.Join(b.ctx, "c1")
	b.must(err)
	b.must(b.reader.AwaitAssignments(b.ctx))
}

func (b *bench) leave() {
	b.Helper()
	consumer := b.consumer
	b.consumer = nil
	b.must(consumer.Leave(b.ctx))
}

func (b *bench) publish(count int) {
	b.Helper()
	messages := make([]brokers.Message, count)
	for i := range messages {
		messages[i] = brokers.Message{Number: b.published + i, Key: "k0"}
	}
	b.published += count
	b.must(b.driver.Publish(b.ctx, messages))
}

func (b *bench) next() brokers.Delivery {
	b.Helper()
	delivery, err := b.consumer.Next(b.ctx)
	b.must(err)
	return delivery
}

func (b *bench) ackInOrder(numbers ...int) {
	b.Helper()
	for _, want := range numbers {
		if got := b.next().Number; got != want {
			b.Fatalf("got message %d, want %d", got, want)
		}
		b.must(b.consumer.Ack(b.ctx))
	}
}

func (b *bench) failTimes(times int, verb string) {
	b.Helper()
	for range times {
		b.next()
		b.must(b.consumer.Fail(b.ctx, verb))
	}
}

func (b *bench) recorded(kind runs.Kind) []runs.Event {
	return slices.DeleteFunc(slices.Clone(b.journal.Since(0)), func(e runs.Event) bool { return e.Kind != kind })
}

func (b *bench) requireBacklog(when string) {
	b.Helper()
	b.must(b.reader.Observe(b.ctx))
	audit, err := b.reader.Audit(b.ctx, nil)
	b.must(err)
	if audit.Drained || audit.Evidence == "" {
		b.Fatalf("%s, the audit says %+v", when, audit)
	}
}

func (b *bench) awaitDrained() {
	b.Helper()
	b.must(adapter.Until(b.ctx, func() (bool, error) {
		audit, err := b.reader.Audit(b.ctx, nil)
		return audit.Drained && audit.Evidence != "", err
	}))
}

// awaitVerdictOrRedelivery audits the first message while the consumer waits for more, as the engine does.
func (b *bench) awaitVerdictOrRedelivery() (redelivered bool) {
	b.Helper()
	open := b.stored()[:1]
	waiting, stop := context.WithCancel(b.ctx)
	next := make(chan error, 1)
	go func() {
		_, err := b.consumer.Next(waiting)
		next <- err
	}()
	err := adapter.Until(b.ctx, func() (bool, error) {
		audit, err := b.reader.Audit(b.ctx, open)
		if len(next) > 0 {
			return true, err
		}
		for _, verdict := range audit.Verdicts {
			b.journal.Record(verdict)
		}
		return len(b.recorded(runs.KindVerdict)) > 0, err
	})
	stop()
	nextErr := <-next
	b.must(err)
	if errors.Is(nextErr, brokers.ErrEvicted) {
		b.leave()
		b.join()
		return b.awaitVerdictOrRedelivery()
	}
	if !errors.Is(nextErr, context.Canceled) {
		b.must(nextErr)
		if verdicts := b.recorded(runs.KindVerdict); len(verdicts) > 0 {
			b.Fatalf("a message came again after its verdict: %+v", verdicts)
		}
		return true
	}
	if verdict := b.recorded(runs.KindVerdict)[0]; !verdict.Message.Is(0) || verdict.Fate == "" || verdict.Text == "" {
		b.Fatalf("the verdict %+v lacks its message, fate or evidence", verdict)
	}
	return false
}

func (b *bench) stored() (messages []brokers.Message) {
	for _, e := range b.recorded(runs.KindPublish) {
		messages = append(messages, brokers.Message{Number: e.Message.N, Key: e.Key, Offset: e.Offset})
	}
	return messages
}

func (b *bench) requireVerdict(want runs.Fate) {
	b.Helper()
	if b.awaitVerdictOrRedelivery() || b.recorded(runs.KindVerdict)[0].Fate != want {
		b.Errorf("the verdicts are %+v, want %s", b.recorded(runs.KindVerdict), want)
	}
}
