package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// In a stepped run, such as a sandbox, the handlers run all the time, and each waits with its delivery until a step
// lets it answer. The broker is not held: it delivers, times out and rebalances as ever.

const (
	// stepQuiet is how long nothing must have happened before the next step is taken. So the broker has reacted to
	// each step before the next, however fast they come, and a run can be played again with the same outcome.
	stepQuiet = 60 * time.Millisecond
	// mostStepQuiet ends that wait in a run where something always happens.
	mostStepQuiet = 500 * time.Millisecond
	// timeToFetch is how long a consumer gets for its first fetch, before another of its reader asks too.
	timeToFetch = 30 * time.Millisecond
	// longestStall is how long a settle waits while no handler is called. It outlasts Kafka's shortest session timeout.
	longestStall = 8 * time.Second
)

// takeInTurn is take for a stepped run. It also journals a refusal.
func (e *engine) takeInTurn(ctx context.Context, request Request) error {
	if err := e.awaitReactions(ctx); err != nil {
		return err
	}
	e.turns.beginStep()
	for _, r := range e.readers {
		r.drained = false
	}
	step := request.Step
	answersFreely := step.Do == scenario.Settle || step.Do == scenario.Wait
	e.turns.setFree(answersFreely)
	err := e.take(ctx, request)
	e.turns.setFree(false)

	if refusal, isRefusal := errors.AsType[*Refusal](err); isRefusal && !errors.Is(err, errNothingToAnswer) {
		e.journal.Record(runs.Event{Kind: runs.KindDeclined, Name: string(step.Do), Text: refusal.Error()})
	}
	e.startHandlersInOrder(ctx)
	if step.Do != scenario.Hold {
		e.lastStepEnd = time.Now() // a hold gives the broker nothing to react to
	}
	if answersFreely || step.Do == scenario.Hold {
		e.holdFrom = time.Now()
	}
	return err
}

// startHandlersInOrder gives each handler time to fetch before the next starts. Where consumers pull, chance would
// otherwise decide which of several gets a backlog, and the run could not be played again.
func (e *engine) startHandlersInOrder(ctx context.Context) {
	hasStarted := map[*reader]bool{}
	for _, c := range e.consumers {
		if !c.present || c.stopHandler != nil {
			continue
		}
		if hasStarted[c.reader] && e.hasUnfinishedWork() {
			sleep(ctx, timeToFetch)
		}
		c.startHandler(ctx)
		hasStarted[c.reader] = true
	}
}

func (e *engine) recordCommand(step scenario.Step) {
	e.journal.Record(runs.Event{Kind: runs.KindCommand, Name: string(step.Do), Text: step.String()})
	if step.Do != scenario.Hold {
		e.holdFrom = time.Now()
	}
}

// awaitReactions returns once the broker has reacted to all that has been done. That includes a rebalance, of which
// a member learns only at its next heartbeat, and which shows nowhere until then.
func (e *engine) awaitReactions(ctx context.Context) error {
	if err := e.awaitQuiet(ctx); err != nil {
		return err
	}
	for _, r := range e.readers {
		if !r.membersChanged.Load() {
			continue
		}
		err := e.awaitAssignments(ctx, r, steppedRebalanceTimeout)
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if err := e.awaitQuiet(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitQuiet returns once neither a step nor a consumer has done anything for stepQuiet, and reads the broker then.
func (e *engine) awaitQuiet(ctx context.Context) error {
	hasWaited := false
	for deadline := time.Now().Add(mostStepQuiet); time.Now().Before(deadline); hasWaited = true {
		left := stepQuiet - min(time.Since(e.lastStepEnd), e.sinceLast(isOfAConsumer))
		if left <= 0 {
			break
		}
		if !sleep(ctx, left) {
			return ctx.Err()
		}
	}
	if !hasWaited {
		return nil
	}
	return e.observe(ctx)
}

func isOfAConsumer(e runs.Event) bool { return e.Consumer != "" }

// sinceLast is the time since the latest event of some kind, or since the start of the run.
func (e *engine) sinceLast(isOfKind func(runs.Event) bool) time.Duration {
	for _, event := range e.journal.EventList().Backward() {
		if isOfKind(event) {
			return e.journal.Elapsed() - event.At()
		}
	}
	return e.journal.Elapsed()
}

// observeWhileIdle is observe, for the time between two steps. A stepped run may never settle, so it also asks
// what has become of the open messages of each reader that has nothing in hand.
func (e *engine) observeWhileIdle(ctx context.Context) error {
	if err := e.observe(ctx); err != nil || !e.plan.Stepped {
		return err
	}
	present, _ := e.readersByPresence("")
	for _, r := range present {
		if e.allResolved(r) {
			continue
		}
		if _, _, err := e.auditIfIdle(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// holdUntil lets time pass. In a stepped run no handler answers meanwhile, unless the step is a wait.
func (e *engine) holdUntil(ctx context.Context, until time.Time, interrupt <-chan struct{}) error {
	return e.letTimePass(ctx, interrupt, func() (bool, error) { return !time.Now().Before(until), nil })
}

// isStuck reports whether a stepped run's settle has nothing to wait for: all that a reader has left
// is in a loop or behind one, or no handler has been called for long.
func (e *engine) isStuck(r *reader) bool {
	open := e.openMessages(r)
	state := e.tally.Pass().Reader(r.name)
	isWorking := slices.ContainsFunc(state.Members(), func(c *runs.Consumer) bool { return c.Holding.Set })
	isStepOrConsumer := func(event runs.Event) bool { return isOfAConsumer(event) || event.Kind == runs.KindCommand }
	if !isWorking && e.sinceLast(isStepOrConsumer) > longestStall {
		return true
	}
	anyLoops := false
	for _, message := range open {
		loops := state.Progress(message.Number).Attempts > runs.DetailedAttempts
		if !loops && e.tally.Fate(state, message.Number) != runs.Blocked {
			return false
		}
		anyLoops = anyLoops || loops
	}
	return anyLoops
}

// hasUnfinishedWork reports whether any reader has a message open, or is owed one again after a rewind.
func (e *engine) hasUnfinishedWork() bool {
	isUnfinished := func(r *reader) bool { return !e.allResolved(r) || e.isOwedAgain(r) }
	return slices.ContainsFunc(e.readers, isUnfinished)
}

func (e *engine) isOwedAgain(r *reader) bool {
	if !e.plan.Stepped {
		return false
	}
	e.tally.CatchUp(e.journal)
	return len(e.storedMessagesWhere(e.tally.Pass().Reader(r.name).OwedAgain)) > 0
}
