// Package brokertest is the conformance suite that every setup passes, on every kind of broker.
package brokertest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// Run checks that a setup keeps the contract, and that its declared capabilities are true.
func Run(t *testing.T, connector brokers.Connector, setup brokers.Setup) {
	checks := []struct {
		name  string
		check func(*bench)
	}{
		{"delivers what it confirmed, in order", deliversInOrder},
		{"is drained only when all is acknowledged", drainsOnlyWhenAcknowledged},
		{"redelivers after the default verb, unless it stores nothing", redelivers},
		{"gives a verdict at its limit, or has none", honoursItsLimit},
		{"resumes where the reader left off", resumes},
		{"keeps what comes while nobody is there, unless it stores nothing", keepsForTheAbsent},
		{"replays exactly if it keeps messages", replaysIfItKeeps},
		{"can trim and compact exactly if it says so", prunesAsDeclared},
		{"stops waiting when the context ends", stopsWaiting},
	}
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { c.check(newBench(t, connector, setup)) })
	}
	for _, verb := range setup.Verbs {
		t.Run("accounts for a message after "+verb.Name, func(t *testing.T) { accountsFor(newBench(t, connector, setup), verb) })
	}
}

func deliversInOrder(b *bench) {
	b.start(brokers.Limit{}, 5)
	if got := b.driver.Broker(); got.Product != b.setup.Product || got.Version == "" || got.Source == "" {
		b.Errorf("the broker calls itself %+v", got)
	}
	if got := len(b.recorded(runs.KindPublish)); got != 5 {
		b.Errorf("%d publishes were recorded, want 5", got)
	}
	if b.reader.Rules().Offsets != b.setup.Offsets {
		b.Errorf("the reader's rules %+v contradict the setup", b.reader.Rules())
	}
	b.ackInOrder(0, 1, 2, 3, 4)
}

func drainsOnlyWhenAcknowledged(b *bench) {
	b.start(brokers.Limit{}, 2)
	b.requireBacklog("with nothing delivered")
	b.ackInOrder(0)
	b.next()
	b.requireBacklog("with the last message in hand")
	b.must(b.consumer.Ack(b.ctx))
	b.awaitDrained()
	if verdicts := b.recorded(runs.KindVerdict); len(verdicts) > 0 {
		b.Errorf("handled messages got verdicts: %+v", verdicts)
	}
}

func redelivers(b *bench) {
	b.start(brokers.Limit{}, 1)
	b.next()
	b.must(b.consumer.Fail(b.ctx, b.setup.Verbs[0].Name))
	if b.setup.Transient {
		b.requireVerdict(runs.Dropped)
		return
	}
	again := b.next()
	if again.Number != 0 || len(again.Counters) == 0 {
		b.Errorf("the redelivery is %+v, want message 0 with the broker's counters", again)
	}
	for name := range again.Counters {
		if !slices.Contains(b.setup.Counters, name) {
			b.Errorf("the setup does not declare the counter %s", name)
		}
	}
	b.must(b.consumer.Ack(b.ctx))
	b.awaitDrained()
}

func honoursItsLimit(b *bench) {
	const limit = 3
	b.start(brokers.Limit{Count: runs.Int(limit)}, 1)
	rules := b.reader.Rules()
	if !b.setup.HasKnob("limit") {
		if rules.Limit.Set {
			b.Fatalf("a setup with no limit knob reports the limit %d", rules.Limit.N)
		}
		if !b.setup.Transient {
			b.failTimes(limit+2, b.setup.Verbs[0].Name)
			b.requireBacklog("after failures that nothing limits")
		}
		return
	}
	if !rules.Limit.Is(limit) {
		b.Fatalf("the rules are %+v, want a limit of %d", rules, limit)
	}
	// Since RabbitMQ 4.3 a nack does not count, so the suite asks for the verb that does everywhere.
	verb := b.setup.Verbs[0]
	if verb.Name == "nack" {
		verb, _ = b.setup.Verb("reject")
	}
	b.failTimes(rules.Deliveries, verb.Name)
	if redelivered := b.awaitVerdictOrRedelivery(); redelivered {
		b.Errorf("it came again after the %d deliveries that its rules allow", rules.Deliveries)
	}
}

// accountsFor requires that no verb makes a message vanish without a word.
func accountsFor(b *bench, verb brokers.Verb) {
	b.settings.OnFail = verb.Name
	if verb.Then == brokers.Crashes || verb.Name == runs.VerbHang {
		b.settings.AckTimeout, b.settings.SessionTimeout = time.Second, 2*time.Second
	}
	b.start(brokers.Limit{}, 1)
	b.next()
	switch verb.Then {
	case brokers.Stops, brokers.Stalls:
		b.leave()
		b.join()
	case brokers.Crashes:
		held, err := b.consumer.Crash(b.ctx)
		b.consumer = nil
		if b.must(err); !slices.Equal(held, []int{0}) {
			b.Errorf("it crashed holding %v, want message 0", held)
		}
		b.join()
	default:
		b.must(b.consumer.Fail(b.ctx, verb.Name))
	}
	if resumer, ok := b.reader.(brokers.Resumer); ok {
		b.must(resumer.Resume(b.ctx))
	}
	if redelivered := b.awaitVerdictOrRedelivery(); redelivered {
		b.must(b.consumer.Ack(b.ctx))
	}
	b.awaitDrained()
}

func keepsForTheAbsent(b *bench) {
	b.start(brokers.Limit{}, 0)
	b.leave()
	b.publish(1)
	b.join()
	if b.setup.Transient {
		b.requireVerdict(runs.Missed)
		return
	}
	b.ackInOrder(0)
}

func prunesAsDeclared(b *bench) {
	pruner, prunes := brokers.As[brokers.Pruner](b.driver)
	_, compacts := brokers.As[brokers.Compactor](b.driver)
	if b.setup.HasKnob("retention") && !prunes || b.setup.Compacts && !compacts {
		b.Fatalf("the driver lacks what its setup declares: prunes=%v compacts=%v", prunes, compacts)
	}
	if !b.setup.HasKnob("retention") {
		if b.setup.Compacts {
			b.Error("a setup that compacts needs the knob retention")
		}
		return
	}
	b.start(brokers.Limit{}, 0)
	b.leave()
	b.publish(3)
	stored := b.stored()
	b.must(pruner.Trim(b.ctx, stored[:2]))
	b.must(pruner.Survey(b.ctx, stored))
	if removed := b.recorded(runs.KindRemoved); len(removed) != 2 || !removed[1].Message.Is(1) || removed[1].Fate != runs.Expired {
		b.Errorf("after trimming two of three, the survey found %+v", removed)
	}
	b.join()
	b.ackInOrder(2)
	b.awaitDrained()
}

func resumes(b *bench) {
	b.start(brokers.Limit{}, 2)
	b.ackInOrder(0, 1)
	b.leave()
	b.join()
	b.publish(1)
	b.ackInOrder(2)
}

func replaysIfItKeeps(b *bench) {
	b.start(brokers.Limit{}, 3)
	b.ackInOrder(0, 1, 2)
	b.awaitDrained()
	err := b.reader.Rewind(b.ctx)
	b.leave()
	if errors.Is(err, brokers.ErrRefused) {
		err = b.reader.Rewind(b.ctx)
	}
	b.must(err)
	b.join()
	if b.setup.Keeps {
		b.ackInOrder(0, 1, 2)
	}
	b.awaitDrained()
}

func stopsWaiting(b *bench) {
	b.start(brokers.Limit{}, 0)
	ctx, cancel := context.WithCancel(b.ctx)
	go cancel()
	if delivery, err := b.consumer.Next(ctx); !errors.Is(err, context.Canceled) {
		b.Errorf("Next returned %+v, %v; want context.Canceled", delivery, err)
	}
	b.publish(1)
	b.ackInOrder(0)
}
