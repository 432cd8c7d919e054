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

// hangTimeout only keeps a broken adapter from hanging the tests.
const hangTimeout = time.Minute

// fixture is one driver with one reader and one consumer, all removed when the test ends.
type fixture struct {
	*testing.T
	ctx      context.Context
	setup    brokers.Setup
	located  runs.Broker // what the connector has said that it would meet
	journal  *runs.Journal
	settings brokers.Settings

	driver    brokers.Driver
	reader    brokers.Reader
	consumer  brokers.Consumer
	published int
}

func newFixture(t *testing.T, connector brokers.Connector, setup brokers.Setup) *fixture {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	t.Cleanup(cancel)
	f := &fixture{T: t, ctx: ctx, setup: setup, journal: runs.NewJournal()}
	f.located = connector.Locate(setup).Broker
	f.settings = brokers.Settings{Partitions: 1}
	for _, knob := range setup.Knobs {
		if knob.Definition != nil {
			_, err := knob.Definition.Parse(&f.settings, string(knob.Default))
			f.must(err)
		}
	}
	f.settings.InFlight = 1
	var err error
	f.driver, err = connector.Connect(ctx, setup)
	f.must(err)
	t.Cleanup(func() {
		if f.consumer != nil {
			f.leave()
		}
		f.must(f.driver.Close(ctx))
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// start creates the resources, joins a consumer to a reader, and publishes that many messages, numbered from 0.
func (f *fixture) start(limit brokers.Limit, messages int) {
	f.Helper()
	f.settings.Limit = limit
	err := f.driver.Create(f.ctx, brokers.Spec{
		Name:     "ackscope-test-" + strings.ToLower(rand.Text()[:10]),
		Settings: f.settings,
		Record:   f.journal.Record,
	})
	// A broker that takes messages back when a connection closes can do without a timeout, and some releases do.
	if errors.Is(err, brokers.ErrUnsupported) && f.settings.AckTimeout > 0 && f.setup.RequeuesOnDisconnect {
		f.Skip(err)
	}
	f.must(err)
	f.reader, err = f.driver.NewReader(f.ctx, "main")
	f.must(err)
	f.join()
	f.publish(messages)
}

func (f *fixture) join() {
	f.Helper()
	var err error
	f.consumer, err = f.reader.Join(f.ctx, "c1")
	f.must(err)
	f.must(f.reader.AwaitAssignments(f.ctx))
}

func (f *fixture) leave() {
	f.Helper()
	consumer := f.consumer
	f.consumer = nil
	f.must(consumer.Leave(f.ctx))
}

func (f *fixture) publish(count int) {
	f.Helper()
	messages := make([]brokers.Message, count)
	for i := range messages {
		messages[i] = brokers.Message{Number: f.published + i, Key: "k0"}
	}
	f.published += count
	f.must(f.driver.Publish(f.ctx, messages))
}

func (f *fixture) next() brokers.Delivery {
	f.Helper()
	delivery, err := f.consumer.Next(f.ctx)
	f.must(err)
	return delivery
}

// receiveAndAck requires that exactly these messages come next. It demands their order only if the setup declares it.
func (f *fixture) receiveAndAck(want ...int) {
	f.Helper()
	var got []int
	for range want {
		got = append(got, f.next().Number)
		f.must(f.consumer.Ack(f.ctx))
	}
	if !f.setup.Ordered {
		slices.Sort(got)
	}
	if !slices.Equal(got, want) {
		f.Fatalf("got the messages %v, want %v", got, want)
	}
}

func (f *fixture) failTimes(times int, verb string) {
	f.Helper()
	for range times {
		f.next()
		f.must(f.consumer.Fail(f.ctx, verb))
	}
}

// recorded lists the adapter's events of one kind.
func (f *fixture) recorded(kind runs.Kind) []runs.Event {
	return slices.DeleteFunc(slices.Clone(f.journal.Since(0)), func(e runs.Event) bool { return e.Kind != kind })
}

// requireBacklog requires an audit that finds something left, at a moment that when describes.
func (f *fixture) requireBacklog(when string) {
	f.Helper()
	f.must(f.reader.Observe(f.ctx))
	audit, err := f.reader.Audit(f.ctx, nil)
	f.must(err)
	if audit.Drained || audit.Evidence == "" {
		f.Fatalf("%s, the audit says %+v", when, audit)
	}
}

func (f *fixture) awaitDrained() {
	f.Helper()
	f.must(adapter.Until(f.ctx, func() (bool, error) {
		audit, err := f.reader.Audit(f.ctx, nil)
		return audit.Drained && audit.Evidence != "", err
	}))
}

// awaitVerdictOrRedelivery audits the first message while the consumer waits for more, as the engine does.
func (f *fixture) awaitVerdictOrRedelivery() (redelivered bool) {
	f.Helper()
	open := f.stored()[:1]
	waiting, stop := context.WithCancel(f.ctx)
	next := make(chan error, 1)
	go func() {
		_, err := f.consumer.Next(waiting)
		next <- err
	}()
	err := adapter.Until(f.ctx, func() (bool, error) {
		audit, err := f.reader.Audit(f.ctx, open)
		if len(next) > 0 {
			return true, err
		}
		for _, verdict := range audit.Verdicts {
			f.journal.Record(verdict)
		}
		return len(f.recorded(runs.KindVerdict)) > 0, err
	})
	stop()
	nextErr := <-next
	f.must(err)
	if errors.Is(nextErr, brokers.ErrEvicted) {
		f.leave()
		f.join()
		return f.awaitVerdictOrRedelivery()
	}
	if !errors.Is(nextErr, context.Canceled) {
		f.must(nextErr)
		if verdicts := f.recorded(runs.KindVerdict); len(verdicts) > 0 {
			f.Fatalf("a message came again after its verdict: %+v", verdicts)
		}
		return true
	}
	verdict := f.recorded(runs.KindVerdict)[0]
	if !verdict.Message.Is(0) || verdict.Fate == "" || verdict.Text == "" {
		f.Fatalf("the verdict %+v lacks its message, fate or evidence", verdict)
	}
	return false
}

func (f *fixture) stored() (messages []brokers.Message) {
	for _, e := range f.recorded(runs.KindPublish) {
		messages = append(messages, brokers.Message{Number: e.Message.N, Key: e.Key, Offset: e.Offset})
	}
	return messages
}

func (f *fixture) requireVerdict(want runs.Fate) {
	f.Helper()
	if f.awaitVerdictOrRedelivery() || f.recorded(runs.KindVerdict)[0].Fate != want {
		f.Errorf("the verdicts are %+v, want %s", f.recorded(runs.KindVerdict), want)
	}
}
