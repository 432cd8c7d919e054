package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ackscope/probes/internal/fault"
	"ackscope/probes/internal/lifecycle"
	"ackscope/runs"
)

// The limits that end a run as runs.Budget.
var (
	errBudget      = errors.New("the budget ran out")
	errMaxAttempts = errors.New("a message passed max-attempts")
)

// The time that cleaning up gets: first for the consumers to leave, and then for the driver to remove
// what it made. After a fault the broker is probably gone, and gets less.
const (
	leaveTimeout            = 10 * time.Second
	removeTimeout           = 15 * time.Second
	leaveTimeoutAfterFault  = 2 * time.Second
	removeTimeoutAfterFault = 8 * time.Second
)

// play takes the steps of a run with that name on the broker, reads the closing evidence, and says how it ended.
func (e *engine) play(ctx context.Context, name string) (lifecycle.Ending, error) {
	ctx, e.abort = context.WithCancelCause(ctx)
	defer e.abort(nil)
	e.journal.Record(runs.Event{Kind: runs.KindPlan, Plan: new(e.plan.Outline())})
	e.announcePoison(e.plan.Workload().Failing())

	stepErr := e.takeSteps(ctx, name)
	e.source.Close()
	stopHandlers(e.consumers...)
	if e.budget != nil {
		e.budget.Stop()
	}

	ending, err := e.endingAfter(ctx, stepErr)
	if err == nil {
		err = e.closingAudit(ctx, ending.Ended)
	}
	if err != nil {
		e.markUnconfirmedAcks()
		if errors.As(err, new(*Refusal)) {
			return lifecycle.Ending{}, err // a file's step could not be taken, which is no fault of the broker's
		}
		return lifecycle.Ending{}, fault.Explain(e.driver, err)
	}
	return ending, nil
}

// failRun ends the run with an error, from any goroutine.
func (s *shared) failRun(err error) {
	s.firstFault.CompareAndSwap(nil, &err)
	s.abort(err)
}

// endingAfter says why the steps ended, or returns the fault that ended them.
func (e *engine) endingAfter(ctx context.Context, stepErr error) (lifecycle.Ending, error) {
	if first := e.firstFault.Load(); first != nil {
		return lifecycle.Ending{}, *first
	}
	if stepErr == nil && e.plan.Stepped && e.hasUnfinishedWork() {
		return lifecycle.Ending{Ended: runs.Cancelled}, nil
	}
	if stepErr == nil {
		return lifecycle.Ending{Ended: runs.Settled}, nil
	}
	// A stop or a limit excuses only the error that it has caused itself.
	cause := context.Cause(ctx)
	isExcused := cause != nil && (errors.Is(stepErr, context.Canceled) || errors.Is(stepErr, cause))
	switch {
	case !isExcused:
		return lifecycle.Ending{}, stepErr
	case errors.Is(cause, errMaxAttempts):
		return lifecycle.Ending{Ended: runs.Budget, By: runs.EndedByMaxAttempts}, nil
	case errors.Is(cause, errBudget):
		return lifecycle.Ending{Ended: runs.Budget}, nil
	}
	return lifecycle.Ending{Ended: runs.Cancelled}, nil
}

// markUnconfirmedAcks runs after a fault, on a broker that does not confirm acks. The last in-flight acks of each
// consumer may never have reached it. Earlier ones did, since the broker sends a consumer no more than in-flight
// messages ahead of its acks. So did all the acks before an audit that found the queue empty.
func (e *engine) markUnconfirmedAcks() {
	if !e.plan.Setup.BlindAcks {
		return
	}
	readerOf := map[string]string{} // by consumer
	for _, c := range e.consumers {
		readerOf[c.name] = c.reader.name
	}
	marked := map[string]int{} // by consumer
	for _, event := range e.journal.EventList().Backward() {
		if event.Kind == runs.KindPass || (event.Kind == runs.KindAudit && event.Drained) {
			return
		}
		inFlight := e.plan.Settings.InFlight
		hasArrived := inFlight > 0 && marked[event.Consumer] == inFlight
		if event.Kind != runs.KindAck || event.Verb != e.plan.Setup.Ack || hasArrived {
			continue
		}
		marked[event.Consumer]++
		e.tally.CatchUp(e.journal)
		progress := e.tally.Pass().Reader(readerOf[event.Consumer])
		if e.tally.Fate(progress, event.Message.N) == runs.Handled {
			event.Kind = runs.KindUnconfirmed
			event.Text = fmt.Sprintf("the ack of #%d may not have arrived", event.Message.N)
			e.journal.Record(event)
		}
	}
}

// cleanUp removes the run from the broker. A consumer that cannot leave in good order matters
// only if something is then left behind, which the driver reports.
func (e *engine) cleanUp(ctx context.Context) error {
	toLeave, toRemove := leaveTimeout, removeTimeout
	if e.tally.Ended == runs.Errored {
		toLeave, toRemove = leaveTimeoutAfterFault, removeTimeoutAfterFault
	}
	e.requestTimeout = toLeave
	_ = e.detach(ctx, e.consumers, "", "")

	// The driver's error says what is left and how to remove it, so a timeout is not reworded here.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toRemove)
	defer cancel()
	if err := e.driver.Close(ctx); err != nil {
		return fmt.Errorf("could not clean up: %w", err)
	}
	return nil
}
