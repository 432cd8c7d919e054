package probes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

const (
	// callTimeout is how long a broker may take over one request before it counts as lost.
	callTimeout = 15 * time.Second
	// joinTimeout allows for a stock Kafka, whose groups form over several slow heartbeats.
	joinTimeout = 90 * time.Second
)

var errBudget = errors.New("the budget ran out")

// engine plays one plan. Its fields belong to the goroutine that calls play.
type engine struct {
	plan    Plan
	driver  brokers.Driver
	journal *runs.Journal
	tally   runs.Tally
	crews   []*crew

	// abort ends the run from any goroutine.
	abort     context.CancelCauseFunc
	budget    *time.Timer
	published bool
}

// fault is an abort by something that went wrong, as against the budget or the user.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// play takes the scenario's steps, and journals how the run ended.
func (e *engine) play(ctx context.Context, name string) error {
	ctx, e.abort = context.WithCancelCause(ctx)
	defer e.abort(nil)
	s := e.plan.settings
	e.journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{
		Messages: s.messages, FirstMessage: s.firstMessage, Partitions: s.Partitions, FailOn: s.failOn,
		Rewinds: slices.Contains(e.plan.scenario.steps, step{doRewind}),
	}})

	err := e.takeSteps(ctx, name)
	e.haltHandlers()
	if e.budget != nil {
		e.budget.Stop()
	}

	ended := runs.Settled
	if cause := context.Cause(ctx); errors.As(cause, new(fault)) {
		err = cause
	} else if err != nil && cause != nil {
		if ended = runs.Cancelled; errors.Is(cause, errBudget) {
			ended = runs.Budget
		}
		err = e.closingAudit(ctx)
	}
	end := runs.Event{Kind: runs.KindEnd, Ended: ended}
	if err != nil {
		end.Ended, end.Text = runs.Errored, err.Error()
	}
	e.journal.Record(end)
	e.tally.CatchUp(e.journal)
	return err
}

func (e *engine) takeSteps(ctx context.Context, name string) error {
	e.announce("preparing the broker")
	spec := brokers.Spec{Name: name, Settings: e.plan.settings.Settings, Record: e.journal.Record}
	if err := call(ctx, func(ctx context.Context) error { return e.driver.Create(ctx, spec) }); err != nil {
		return err
	}
	actions := map[action]func(context.Context) error{doStart: e.start, doPublish: e.publish, doSettle: e.settle, doRewind: e.rewind}
	for _, step := range e.plan.scenario.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := actions[step.Do](ctx); err != nil {
			return err
		}
	}
	return nil
}

// call makes a request that a stop does not cut short, since nobody would know
// whether half a request had taken effect.
func call(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	err := request(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the broker stopped answering: %w", err)
	}
	return err
}

func (e *engine) announce(step string) { e.journal.Record(runs.Event{Kind: runs.KindStep, Text: step}) }

// start makes the readers and attaches their consumers.
func (e *engine) start(ctx context.Context) error {
	for i := range e.plan.settings.consumers {
		consumer := fmt.Sprintf("c%d", i+1)
		if i == 0 || e.plan.setup.Solo {
			reader := "main"
			if e.plan.setup.Solo {
				reader = consumer
			}
			if err := e.addReader(ctx, reader); err != nil {
				return err
			}
		}
		last := e.crews[len(e.crews)-1]
		last.names = append(last.names, consumer)
	}
	return e.attach(ctx)
}

func (e *engine) addReader(ctx context.Context, name string) error {
	return call(ctx, func(ctx context.Context) error {
		reader, err := e.driver.NewReader(ctx, name)
		if err != nil {
			return err
		}
		e.journal.Record(runs.Event{Kind: runs.KindReader, Reader: name, Rules: new(reader.Rules())})
		e.crews = append(e.crews, &crew{name: name, reader: reader, plan: e.plan, record: e.journal.Record})
		return nil
	})
}

// attach lets no handler run until every consumer holds its assignment, so that none gets a head start.
func (e *engine) attach(ctx context.Context) error {
	e.announce("attaching consumers")
	for _, c := range e.crews {
		if err := c.attach(ctx); err != nil {
			return err
		}
	}
	if e.published {
		e.runHandlers(ctx)
	}
	return nil
}

func (e *engine) publish(ctx context.Context) error {
	e.journal.Record(runs.Event{Kind: runs.KindBegin})
	e.budget = time.AfterFunc(e.plan.settings.budget, func() { e.abort(errBudget) })
	e.announce("publishing")
	messages := make([]brokers.Message, e.plan.settings.messages)
	for i := range messages {
		messages[i] = e.plan.message(i)
	}
	if err := e.driver.Publish(ctx, messages); err != nil {
		return fmt.Errorf("publishing: %w", err)
	}
	e.published = true
	// The backlog is read once while it is still whole.
	if err := e.observe(ctx); err != nil {
		return err
	}
	e.runHandlers(ctx)
	return nil
}

// rewind asks for the messages twice more: with the readers as they are, which
// shows what they would get anyway, and then after sending them back to the start.
func (e *engine) rewind(ctx context.Context) error {
	if err := e.nextPass(ctx, runs.PassAgain, "the same reader again"); err != nil {
		return err
	}
	e.haltHandlers()
	e.announce("rewinding")
	for _, c := range e.crews {
		if err := c.rewind(ctx); err != nil {
			return err
		}
	}
	return e.nextPass(ctx, runs.PassRewound, "again, after a rewind")
}

func (e *engine) nextPass(ctx context.Context, name, description string) error {
	e.haltHandlers()
	for _, c := range e.crews {
		if err := c.detach(ctx); err != nil {
			return err
		}
	}
	e.journal.Record(runs.Event{Kind: runs.KindPass, Name: name, Text: description})
	if err := e.attach(ctx); err != nil {
		return err
	}
	return e.settle(ctx)
}

func (e *engine) runHandlers(ctx context.Context) {
	e.announce("handling")
	for _, c := range e.crews {
		c.runHandlers(ctx, func(err error) { e.abort(fault{err}) })
	}
}

func (e *engine) haltHandlers() {
	for _, c := range e.crews {
		c.haltHandlers()
	}
}

// cleanUp removes the run from the broker. A consumer that cannot leave politely
// matters only if something is then left behind, which the driver reports.
func (e *engine) cleanUp(ctx context.Context) error {
	for _, c := range e.crews {
		c.record = func(runs.Event) {}
		_ = c.detach(ctx)
	}
	if err := call(ctx, e.driver.Close); err != nil {
		return fmt.Errorf("could not clean up: %w", err)
	}
	return nil
}
