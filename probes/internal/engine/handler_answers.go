package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/internal/capability"
	"ackscope/runs"
)

// errHandlerCrashes is how a handler says that its failure takes the whole consumer down.
var errHandlerCrashes = errors.New("the handler crashes its consumer")

// answerRoute is where the answer to one delivery goes.
type answerRoute struct {
	to      capability.Answerer
	context *answerContext
}

// answerFailure journals that the handler failed, and does what the verb means.
func (c *consumer) answerFailure(ctx context.Context, route answerRoute, event runs.Event, verbName string) error {
	verb, exists := c.plan.Setup.Verb(verbName)
	if !exists {
		return fmt.Errorf("%s has no answer %q", c.plan.Setup.Name, verbName)
	}
	// The place for the copies is created with the run's other resources, and only for that value of the knob.
	if verbName == runs.VerbSetAside && c.plan.Settings.OnFail != verbName {
		return fmt.Errorf("%s needs a run that was started with on-fail=%[1]s", verbName)
	}
	event.Kind = runs.KindFail
	event.Verb = verb.Word
	c.journal.Record(event)

	switch verb.Then {
	case brokers.Stops:
		c.halted.Store(true)
		return c.leaveByItself(ctx, runs.LeftStopped, "halted")
	case brokers.Crashes:
		return errHandlerCrashes
	case brokers.Stalls:
		<-ctx.Done()
		return nil
	}
	err := c.send(ctx, route, event, func(ctx context.Context) error { return c.fail(ctx, route.to, verbName) })
	c.noteBatchGivenBack(Delivery{Attempt: event.Attempt})
	if err == nil && verb.Then == brokers.Retries {
		sleep(ctx, c.plan.Settings.RetryDelay)
	}
	return err
}

// fail answers a failure. In a stepped run it leaves no race with the next fetch, so that the run can be played again.
func (c *consumer) fail(ctx context.Context, to capability.Answerer, verb string) error {
	if confirmer, confirms := to.(capability.FailureConfirmer); confirms && c.plan.Stepped {
		return confirmer.FailAndConfirm(ctx, verb)
	}
	return to.Fail(ctx, verb)
}

// send gives the broker the answer that the event describes, and journals it if that fails.
// An answer that the broker declines is a finding about the broker, so it is no error.
func (c *consumer) send(
	ctx context.Context, route answerRoute, event runs.Event, answer func(context.Context) error,
) error {
	err := c.explainTimeout(answer(route.context.current(ctx, c.shared)))
	if err == nil {
		return nil
	}
	event.Text = fmt.Sprintf("%s of #%d failed: %v", event.Verb, event.Message.N, err)
	if event.Kind == runs.KindAck {
		event.Kind = runs.KindUnconfirmed
	} else {
		event.Kind = runs.KindNotice
	}
	c.journal.Record(event)
	if errors.Is(err, brokers.ErrRefused) {
		return nil
	}
	return err
}

// answerContext is the context of a consumer's answers. It is reused for a second, since
// a new context and timer for each answer would slow a loop by some percent.
type answerContext struct {
	ctx     context.Context
	cancel  context.CancelFunc
	renewAt time.Time
}

// current gives a context with the request timeout left, or up to a second less.
func (a *answerContext) current(run context.Context, s *shared) context.Context {
	if time.Now().Before(a.renewAt) {
		return a.ctx
	}
	a.release()
	a.ctx, a.cancel = s.requestContext(run)
	a.renewAt = time.Now().Add(time.Second)
	return a.ctx
}

func (a *answerContext) release() {
	if a.cancel != nil {
		a.cancel()
	}
}
