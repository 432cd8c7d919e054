package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/fault"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// This file has the steps that change what the broker stores: publish, trim and compact.

func (e *engine) checkPublish(step scenario.Step) error {
	published := e.workload.Outline().Messages
	if most := e.plan.MostMessages(); step.Count > most-published {
		return fmt.Errorf("this run may have at most %d messages, and has %d", most, published)
	}
	return e.workload.Check(step)
}

// publish sends the workload's latest batch. The first one starts the budget.
func (e *engine) publish(ctx context.Context) error {
	if !e.begun {
		e.begin()
	}
	e.announce("publishing")
	messages := e.workload.LastMessages()

	e.deliveryGate.Lock()
	defer e.deliveryGate.Unlock()
	publishing, endPublishing := e.publishContext(ctx)
	err := e.withDriverLocked(func() error { return e.driver.Publish(publishing, messages) })
	endPublishing()
	if err != nil {
		e.publishWasCut = true
		return fmt.Errorf("publishing: %w", err)
	}
	// The backlog is read once while the gate still keeps it whole.
	return e.observe(ctx)
}

func (e *engine) begin() {
	e.begun = true
	e.journal.Record(runs.Event{Kind: runs.KindBegin})
	if budget := e.plan.Settings.Budget; budget > 0 {
		e.budget = time.AfterFunc(budget, func() { e.abort(errBudget) })
	}
}

// publishContext is for a publish, which may take as long as it likes while confirmations keep coming.
// It fails the run if none comes within the request timeout.
//
// When the run is stopped, the context ends only once another confirmation has come. Otherwise
// a dead connection would pass for a slow publish that the user or the budget cut short.
func (e *engine) publishContext(run context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(run))
	var watchdog sync.WaitGroup
	watchdog.Go(func() {
		defer cancel()
		seen := e.journal.EventList().Len()
		lastProgress := time.Now()
		for time.Since(lastProgress) < e.requestTimeout {
			wasStopping := run.Err() != nil
			if !sleep(ctx, quietPeriod) {
				return
			}
			events := e.journal.EventList().Len()
			if events == seen {
				continue
			}
			if wasStopping {
				return
			}
			seen = events
			lastProgress = time.Now()
		}
		e.failRun(fmt.Errorf("%w to a publish for %s; the broker may have stalled, or have a disk or memory alarm",
			fault.ErrNoAnswer, e.requestTimeout))
	})
	return ctx, func() {
		cancel()
		watchdog.Wait()
	}
}

func (e *engine) checkTrim(step scenario.Step) error {
	_, prunes := brokers.As[brokers.Pruner](e.driver)
	if !prunes || !scenario.CanTrim(e.plan.Setup) {
		return brokers.Unsupported("%s has no log that can be cut at a message", e.plan.Setup.Name)
	}
	return e.workload.Check(step)
}

// trim removes the oldest messages from the log, as retention would.
func (e *engine) trim(ctx context.Context, step scenario.Step) error {
	e.announce(runs.StepTrimming)
	oldest := e.storedMessagesWhere(func(number int) bool { return !step.Through.Set || number <= step.Through.N })
	if len(oldest) == 0 {
		return nil
	}
	pruner, _ := brokers.As[brokers.Pruner](e.driver)
	if err := e.callDriver(ctx, func(ctx context.Context) error { return pruner.Trim(ctx, oldest) }); err != nil {
		return err
	}
	return e.observe(ctx)
}

func (e *engine) checkCompact() error {
	_, compacts := brokers.As[brokers.Compactor](e.driver)
	if !compacts || !e.plan.Setup.Compacts {
		return brokers.Unsupported("%s cannot keep one message per key", e.plan.Setup.Name)
	}
	if !e.plan.Settings.Retention.Compact {
		return errors.New("compact needs a run that was started with retention=compact")
	}
	return nil
}

// compact waits for the broker to keep only the latest message of each key. Only the budget
// limits it, since a stock Kafka's cleaner rests for long.
func (e *engine) compact(ctx context.Context, step scenario.Step) error {
	e.announce("compacting the log")
	compactor, _ := brokers.As[brokers.Compactor](e.driver)
	stored := e.storedMessages()
	if err := e.withDriverLocked(func() error { return compactor.Compact(ctx, stored, step.KeepTombstones) }); err != nil {
		return fmt.Errorf("compacting: %w", err)
	}
	return e.observe(ctx)
}
