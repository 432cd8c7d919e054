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
		check func(*fixture)
	}{
		{"delivers what it confirmed, in order if it says so", deliversWhatItConfirmed},
		{"is drained only when all is acknowledged", drainsOnlyWhenAcknowledged},
		{"redelivers after the default verb, unless it stores nothing or allows one delivery", redelivers},
		{"redelivers below its limit", redeliversBelowItsLimit},
		{"gives a verdict at its limit, or has none", honoursItsLimit},
		{"resumes where the reader left off", resumes},
		{"keeps what comes while nobody is there, unless it stores nothing", keepsForTheAbsent},
		{"replays exactly if it keeps messages", replaysIfItKeeps},
		{"can trim and compact exactly if it says so", prunesAsDeclared},
		{"stops waiting when the context ends", stopsWaiting},
		{"holds nothing if it crashes before any delivery", crashesBeforeAnyDelivery},
		{"holds nothing if it crashes after an ack", crashesAfterAnAck},
		{"holds what it hung on if it crashes", crashesAfterAHang},
		{"holds nothing that has timed out if it crashes", crashesAfterATimeout},
	}
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { c.check(newFixture(t, connector, setup)) })
	}
	for _, verb := range setup.Verbs {
		t.Run("accounts for a message after "+verb.Name, func(t *testing.T) {
			accountsFor(newFixture(t, connector, setup), verb)
		})
	}
}

func deliversWhatItConfirmed(f *fixture) {
	f.start(brokers.Limit{}, 5)
	got := f.driver.Broker()
	lacksItsVersion := got.Version == "" && f.located.Version != ""
	if got.Product != f.located.Product || lacksItsVersion || got.Source == "" {
		f.Errorf("the broker calls itself %+v", got)
	}
	if got := len(f.recorded(runs.KindPublish)); got != 5 {
		f.Errorf("%d publishes were recorded, want 5", got)
	}
	if f.reader.Rules().Offsets != f.setup.Offsets {
		f.Errorf("the reader's rules %+v contradict the setup", f.reader.Rules())
	}
	f.receiveAndAck(0, 1, 2, 3, 4)
}

func drainsOnlyWhenAcknowledged(f *fixture) {
	f.start(brokers.Limit{}, 2)
	f.requireBacklog("with nothing delivered")
	f.next()
	f.must(f.consumer.Ack(f.ctx))
	f.next()
	f.requireBacklog("with the last message in hand")
	f.must(f.consumer.Ack(f.ctx))
	f.awaitDrained()
	if verdicts := f.recorded(runs.KindVerdict); len(verdicts) > 0 {
		f.Errorf("handled messages got verdicts: %+v", verdicts)
	}
}

func redelivers(f *fixture) {
	f.start(brokers.Limit{}, 1)
	f.next()
	f.must(f.consumer.Fail(f.ctx, f.setup.Verbs[0].Name))
	switch {
	case f.setup.Transient:
		f.requireVerdict(runs.Dropped)
	case f.reader.Rules().Deliveries == 1:
		f.requireVerdict(runs.Exhausted)
	default:
		f.requireRedelivery()
	}
}

// redeliversBelowItsLimit also covers a setup whose default allows no second delivery.
func redeliversBelowItsLimit(f *fixture) {
	if !f.setup.HasKnob("limit") {
		f.Skip("this setup has no limit")
	}
	f.start(brokers.Limit{Count: runs.Int(2)}, 1)
	f.failTimes(1, f.setup.Verbs[0].Name)
	f.requireRedelivery()
}

// requireRedelivery wants message 0 again, with the counters that the setup declares.
func (f *fixture) requireRedelivery() {
	again := f.next()
	// A queue with no delivery limit has no need to count, and may only flag a redelivery.
	mustCount := len(f.setup.Counters) > 0 && (f.setup.Offsets || f.setup.HasKnob("limit"))
	if again.Number != 0 || (mustCount && len(again.Counters) == 0) {
		f.Errorf("the redelivery is %+v, want message 0 with the broker's counters", again)
	}
	for name := range again.Counters {
		if !slices.Contains(f.setup.Counters, name) {
			f.Errorf("the setup does not declare the counter %s", name)
		}
	}
	f.must(f.consumer.Ack(f.ctx))
	f.awaitDrained()
}

func honoursItsLimit(f *fixture) {
	const limit = 3
	f.start(brokers.Limit{Count: runs.Int(limit)}, 1)
	rules := f.reader.Rules()
	if !f.setup.HasKnob("limit") {
		if rules.Limit.Set {
			f.Fatalf("a setup with no limit knob reports the limit %d", rules.Limit.N)
		}
		if !f.setup.Transient {
			f.failTimes(limit+2, f.setup.Verbs[0].Name)
			f.requireBacklog("after failures that nothing limits")
		}
		return
	}
	if !rules.Limit.Is(limit) {
		f.Fatalf("the rules are %+v, want a limit of %d", rules, limit)
	}
	counted := slices.IndexFunc(f.setup.Verbs, func(verb brokers.Verb) bool { return !verb.Uncounted })
	f.failTimes(rules.Deliveries, f.setup.Verbs[counted].Name)
	if redelivered := f.awaitVerdictOrRedelivery(); redelivered {
		f.Errorf("it came again after the %d deliveries that its rules allow", rules.Deliveries)
	}
}

// accountsFor requires that no verb makes a message vanish without a word.
func accountsFor(f *fixture, verb brokers.Verb) {
	f.settings.OnFail = verb.Name
	if (verb.Then == brokers.Crashes && !f.setup.RequeuesOnDisconnect) || verb.Name == runs.VerbHang {
		f.settings.AckTimeout = time.Second
		f.settings.SessionTimeout = 2 * time.Second
	}
	f.start(brokers.Limit{}, 1)
	f.next()
	switch verb.Then {
	case brokers.Stops, brokers.Stalls:
		f.leave()
		f.join()
	case brokers.Crashes:
		held, err := f.consumer.Crash(f.ctx)
		f.consumer = nil
		f.must(err)
		if !slices.Equal(held, []int{0}) {
			f.Errorf("it crashed holding %v, want message 0", held)
		}
		f.join()
	default:
		f.must(f.consumer.Fail(f.ctx, verb.Name))
	}
	if verb.Name == runs.VerbIgnore {
		f.requireBacklog("after a message was ignored")
		f.leave()
		f.join()
	}
	if verb.Name == runs.VerbHang && f.setup.RenewsLocks {
		f.requireBacklog("while a handler hangs")
		f.requireCrashHolding(0)
		f.join()
	}
	if resumer, ok := f.reader.(brokers.Resumer); ok {
		f.must(resumer.Resume(f.ctx))
	}
	if redelivered := f.awaitVerdictOrRedelivery(); redelivered {
		f.must(f.consumer.Ack(f.ctx))
	}
	f.awaitDrained()
}

func keepsForTheAbsent(f *fixture) {
	f.start(brokers.Limit{}, 0)
	f.leave()
	f.publish(1)
	f.join()
	if f.setup.Transient {
		f.requireVerdict(runs.Missed)
		return
	}
	f.receiveAndAck(0)
}

func prunesAsDeclared(f *fixture) {
	pruner, prunes := brokers.As[brokers.Pruner](f.driver)
	_, compacts := brokers.As[brokers.Compactor](f.driver)
	if (f.setup.HasKnob("retention") && !prunes) || (f.setup.Compacts && !compacts) {
		f.Fatalf("the driver lacks what its setup declares: prunes=%v compacts=%v", prunes, compacts)
	}
	if !f.setup.HasKnob("retention") {
		if f.setup.Compacts {
			f.Error("a setup that compacts needs the knob retention")
		}
		return
	}
	f.start(brokers.Limit{}, 0)
	f.leave()
	f.publish(3)
	stored := f.stored()
	if f.setup.ExpiresBySegment {
		refusesATrim(f, pruner, stored)
		return
	}
	f.must(pruner.Trim(f.ctx, stored[:2]))
	f.must(pruner.Survey(f.ctx, stored))
	removed := f.recorded(runs.KindRemoved)
	if len(removed) != 2 || !removed[1].Message.Is(1) || removed[1].Fate != runs.Expired {
		f.Errorf("after trimming two of three, the survey found %+v", removed)
	}
	f.join()
	f.receiveAndAck(2)
	f.awaitDrained()
}

// refusesATrim is for a log that cannot be cut at a message. It must say so, and keep all.
func refusesATrim(f *fixture, pruner brokers.Pruner, stored []brokers.Message) {
	if err := pruner.Trim(f.ctx, stored[:2]); !errors.Is(err, brokers.ErrUnsupported) {
		f.Errorf("a trim gives %v, want it to be unsupported", err)
	}
	f.must(pruner.Survey(f.ctx, stored))
	if removed := f.recorded(runs.KindRemoved); len(removed) > 0 {
		f.Errorf("with nothing removed, the survey found %+v", removed)
	}
}

func resumes(f *fixture) {
	f.start(brokers.Limit{}, 2)
	f.receiveAndAck(0, 1)
	f.leave()
	f.join()
	f.publish(1)
	f.receiveAndAck(2)
}

func replaysIfItKeeps(f *fixture) {
	f.start(brokers.Limit{}, 3)
	f.receiveAndAck(0, 1, 2)
	f.awaitDrained()
	err := f.reader.Rewind(f.ctx)
	f.leave()
	if errors.Is(err, brokers.ErrRefused) {
		err = f.reader.Rewind(f.ctx)
	}
	f.must(err)
	f.join()
	if f.setup.Keeps {
		f.receiveAndAck(0, 1, 2)
	}
	f.awaitDrained()
}

func stopsWaiting(f *fixture) {
	f.start(brokers.Limit{}, 0)
	ctx, cancel := context.WithCancel(f.ctx)
	go cancel()
	if delivery, err := f.consumer.Next(ctx); !errors.Is(err, context.Canceled) {
		f.Errorf("Next returned %+v, %v; want context.Canceled", delivery, err)
	}
	f.publish(1)
	f.receiveAndAck(0)
}
