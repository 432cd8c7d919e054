package probes

import (
	"context"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

func (e *engine) publish(ctx context.Context, _ step) error {
	if e.lotsPublished == 0 {
		e.journal.Record(runs.Event{Kind: runs.KindBegin})
		e.budget = time.AfterFunc(e.plan.settings.budget, func() { e.abort(errBudget) })
	}
	e.announce("publishing")
	messages := e.plan.workload.messages(e.plan.workload.lots[e.lotsPublished])
	e.lotsPublished++
	e.curtain.Lock()
	defer e.curtain.Unlock()
	publishing, endWatch := e.publishContext(ctx)
	err := e.alone(func() error { return e.driver.Publish(publishing, messages) })
	endWatch()
	if err != nil {
		e.publishCut = true
		return fmt.Errorf("publishing: %w", err)
	}
	// The backlog is read once while it is still whole.
	return e.observe(ctx)
}

func everyMessage(int) bool { return true }

// survey learns which messages storage has lost, in a run where it can lose any.
func (e *engine) survey(ctx context.Context) error {
	e.tally.CatchUp(e.journal)
	pruner, ok := brokers.As[brokers.Pruner](e.driver)
	if !ok || !e.tally.Plan.Prunes {
		return nil
	}
	stored := e.storedMessages(everyMessage)
	return e.inTurn(ctx, func(ctx context.Context) error { return pruner.Survey(ctx, stored) })
}

func (e *engine) trim(ctx context.Context, st step) error {
	e.announce("trimming the log")
	oldest := e.storedMessages(func(number int) bool { return !st.through.Set || number <= st.through.N })
	pruner, ok := brokers.As[brokers.Pruner](e.driver)
	switch {
	case !ok:
		return brokers.Unsupported("%s cannot trim its log", e.plan.setup.Name)
	case len(oldest) == 0:
		return nil
	}
	if err := e.inTurn(ctx, func(ctx context.Context) error { return pruner.Trim(ctx, oldest) }); err != nil {
		return err
	}
	return e.observe(ctx)
}

// compact is bounded by the budget alone, since a stock Kafka's cleaner rests for long.
func (e *engine) compact(ctx context.Context, st step) error {
	if !e.plan.settings.Retention.Compact {
		return nil // turned off, to see the same steps without it
	}
	e.announce("compacting the log")
	compactor, ok := brokers.As[brokers.Compactor](e.driver)
	if !ok {
		return brokers.Unsupported("%s cannot compact its log", e.plan.setup.Name)
	}
	stored := e.storedMessages(everyMessage)
	if err := e.alone(func() error { return compactor.Compact(ctx, stored, st.keepTombstones) }); err != nil {
		return fmt.Errorf("compacting: %w", err)
	}
	return e.observe(ctx)
}
