package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/internal/capability"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// This file has the steps that change the consumers: start, stop, fix, set and resume.

const (
	// joinTimeout allows for a stock Kafka, whose groups form over several slow heartbeats.
	joinTimeout = 90 * time.Second
	// steppedRebalanceTimeout lets a stepped run go on while a group waits out a dead member's session.
	steppedRebalanceTimeout = 500 * time.Millisecond
)

// consumersWhere lists those for which keep is true, in start order.
func (e *engine) consumersWhere(keep func(*consumer) bool) []*consumer {
	return slices.DeleteFunc(slices.Clone(e.consumers), func(c *consumer) bool { return !keep(c) })
}

// consumersOf lists those that a step is about: the one that it names, else those of its reader, else all.
func (e *engine) consumersOf(step scenario.Step) []*consumer {
	return e.consumersWhere(func(c *consumer) bool {
		if step.Consumer != "" {
			return c.name == step.Consumer
		}
		return step.Reader == "" || c.startedFor == step.Reader
	})
}

// returning lists the consumers that a start step brings back before it adds any: those that are away or halted.
func (e *engine) returning(step scenario.Step) []*consumer {
	gone := e.consumersWhere(func(c *consumer) bool {
		return c.startedFor == step.StartedReader() && (!c.present || c.halted.Load())
	})
	return gone[:min(len(gone), step.Consumers)]
}

func (e *engine) checkStart(step scenario.Step) error {
	added := step.Consumers - len(e.returning(step))
	if added > runs.MaxConsumers-len(e.consumers) {
		return fmt.Errorf("a run may have at most %d consumers, and this one has %d", runs.MaxConsumers, len(e.consumers))
	}
	return nil
}

// start brings back the reader's consumers that are gone, and then adds new ones.
func (e *engine) start(ctx context.Context, step scenario.Step) error {
	joining := e.returning(step)
	// Where a knob makes each consumer a reader, only the driver knows that, and so the plan has not checked it.
	readersIfSolo := len(e.consumers) + step.Consumers - len(joining)
	if err := e.plan.CheckReaders(readersIfSolo); err != nil && e.isSolo() {
		return brokers.Invalid("%w", err)
	}
	stopHandlers(joining...)
	for len(joining) < step.Consumers {
		number := len(e.consumers) + 1
		c := &consumer{shared: e.shared, name: scenario.ConsumerName(number), number: number}
		c.startedFor = step.StartedReader()
		var err error
		c.reader, err = e.readerNamed(ctx, e.readerNameFor(c))
		if errors.Is(err, brokers.ErrRefused) {
			e.journal.Record(
				runs.Event{Kind: runs.KindRefused, Name: runs.RefusedReader, Reader: c.startedFor, Text: err.Error()})
			return &Refusal{err}
		}
		// The broker will not have a reader with these knobs.
		if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) {
			return &Refusal{err}
		}
		if err != nil {
			return err
		}
		e.consumers = append(e.consumers, c)
		joining = append(joining, c)
	}
	return e.attach(ctx, joining)
}

// readerNameFor says which of the broker's readers a new consumer joins.
func (e *engine) readerNameFor(c *consumer) string {
	switch {
	case e.plan.Setup.OneReader:
		return scenario.MainReader
	case !e.isSolo():
		return c.startedFor
	}
	// Each consumer is a reader of its own. The first of a named reader gets that name.
	name := c.startedFor
	if name == scenario.MainReader {
		name = c.name
	}
	if e.findReader(name) != nil {
		return c.startedFor + "/" + c.name
	}
	return name
}

// isSolo reports whether consumers cannot share a reader, on this setup or with this run's knobs.
func (e *engine) isSolo() bool {
	driver, canBe := brokers.As[capability.SoloDriver](e.driver)
	return e.plan.Setup.Solo || (canBe && driver.IsSolo())
}

// findReader returns nil if the run has none of that name.
func (e *engine) findReader(name string) *reader {
	for _, r := range e.readers {
		if r.name == name {
			return r
		}
	}
	return nil
}

// readerNamed finds a reader, or has the broker make it.
func (e *engine) readerNamed(ctx context.Context, name string) (*reader, error) {
	if r := e.findReader(name); r != nil {
		return r, nil
	}
	r := &reader{name: name}
	r.resetAttempts()
	err := e.callDriver(ctx, func(ctx context.Context) (err error) {
		r.broker, err = e.driver.NewReader(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.ackWord = e.plan.Setup.Ack
	if namer, names := r.broker.(capability.AckNamer); names {
		r.ackWord = cmp.Or(namer.AckWord(), r.ackWord)
	}
	rules := r.broker.Rules()
	r.isConcurrent = rules.Concurrency > 1
	e.journal.Record(runs.Event{Kind: runs.KindReader, Reader: name, Rules: &rules})
	e.readers = append(e.readers, r)
	return r, nil
}

// attach joins the consumers, and returns once each holds its assignment, so that none gets a head start.
func (e *engine) attach(ctx context.Context, consumers []*consumer) error {
	e.announce("attaching consumers")
	for _, c := range consumers {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.join(ctx); err != nil {
			return err
		}
		c.present = true
	}
	patience := joinTimeout
	givesUp := e.plan.Stepped && e.hasCrashed.Load()
	if givesUp {
		patience = steppedRebalanceTimeout
	}
	for _, r := range e.readers {
		if !slices.ContainsFunc(consumers, func(c *consumer) bool { return c.reader == r }) {
			continue
		}
		err := e.awaitAssignments(ctx, r, patience)
		if givesUp && errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitAssignments waits for the end of a reader's rebalance. If that takes too long, its error matches
// context.DeadlineExceeded.
func (e *engine) awaitAssignments(ctx context.Context, r *reader, patience time.Duration) error {
	r.membersChanged.Store(false)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := e.withDriverLocked(func() error { return r.broker.AwaitAssignments(ctx) })
	if err != nil {
		return fmt.Errorf("waiting for the consumers' assignments: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

// checkNamedConsumer requires that a consumer which the step names exists and is present.
func (e *engine) checkNamedConsumer(step scenario.Step) error {
	if step.Consumer == "" {
		return nil
	}
	named := e.consumersOf(step)
	if len(named) == 0 {
		var names []string
		for _, c := range e.consumers {
			names = append(names, c.name)
		}
		return fmt.Errorf("there is no consumer %q; the consumers are %s", step.Consumer, strings.Join(names, ", "))
	}
	if !named[0].present {
		return fmt.Errorf("%s is away, so it cannot %s; a start step brings it back", step.Consumer, step.Do)
	}
	return nil
}

func (e *engine) stop(ctx context.Context, step scenario.Step) error {
	leaving := e.consumersOf(step)
	for _, c := range leaving {
		c.present = false
	}
	return e.detach(ctx, leaving, runs.LeftAway, "away")
}

// detach makes the consumers leave, under one deadline, so that a lost broker is waited for only once.
//
// All of them stop receiving before the first one leaves. Otherwise what one gives back would pass
// through each of the others, and use up its deliveries.
func (e *engine) detach(ctx context.Context, consumers []*consumer, reason, text string) error {
	stopHandlers(consumers...)
	return e.callDriver(ctx, func(ctx context.Context) error {
		var errs []error
		for _, c := range consumers {
			if client, subscribes := c.client.(capability.Unsubscriber); subscribes {
				errs = append(errs, client.Unsubscribe(ctx))
			}
		}
		for _, c := range consumers {
			if c.client != nil {
				errs = append(errs, c.leave(ctx, reason, text))
			}
		}
		return cmp.Or(errs...) // the first is the cause of any others
	})
}

func (e *engine) fix() error {
	e.journal.Record(runs.Event{Kind: runs.KindFix, Text: "the handler is fixed"})
	e.fixed.Store(true)
	return nil
}

// set changes how the handlers answer from here on.
func (e *engine) set(step scenario.Step) error {
	if e.changedKnobs == nil {
		e.changedKnobs = runs.Knobs{}
	}
	maps.Copy(e.changedKnobs, step.Knobs)
	changed, err := e.plan.Changed(e.changedKnobs)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(step.Knobs)) {
		e.journal.Record(runs.Event{Kind: runs.KindKnob, Name: name, Text: string(changed.Values[name])})
	}
	e.policy.Store(new(KnobPolicy(changed.Settings)))
	return nil
}

// resume lets paused partitions flow again. It does nothing where no consumer can pause one.
func (e *engine) resume(ctx context.Context) error {
	for _, r := range e.readers {
		resumer, resumes := r.broker.(brokers.Resumer)
		if !resumes {
			continue
		}
		if err := e.callDriver(ctx, resumer.Resume); err != nil {
			return err
		}
	}
	return nil
}
