package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// startHandlers starts that of each consumer that is present, unless it has been started.
func (e *engine) startHandlers(ctx context.Context) {
	for _, c := range e.consumers {
		if c.present && c.stopHandler == nil {
			c.startHandler(ctx)
		}
	}
}

// stopHandlers ends the handlers of these consumers all at once, and waits for them. The consumers stay attached.
func stopHandlers(consumers ...*consumer) {
	for _, c := range consumers {
		if c.stopHandler != nil {
			c.stopHandler()
		}
	}
	for _, c := range consumers {
		if c.stopHandler != nil {
			<-c.handlerDone
			c.stopHandler = nil
		}
	}
}

// startHandler runs the consumer's loop on a goroutine, until it is stopped or the consumer leaves for good.
func (c *consumer) startHandler(ctx context.Context) {
	ctx, c.stopHandler = context.WithCancel(ctx)
	c.handlerDone = make(chan struct{})
	// The start counts as work, so that the reader is not taken for quiet before its first delivery can have come.
	c.reader.beginWork()
	go func() {
		defer close(c.handlerDone)
		err := c.restartIfDown(ctx)
		c.reader.endWork()
		for err == nil && ctx.Err() == nil && c.client != nil {
			if c.reader.isConcurrent {
				err = c.handleConcurrently(ctx)
			} else {
				err = c.handleNext(ctx)
			}
		}
		if err != nil {
			c.failRunOf(err)
		}
	}()
}

// failRunOf ends the run with an error of this consumer's.
func (c *consumer) failRunOf(err error) { c.failRun(fmt.Errorf("consumer %s: %w", c.name, err)) }

// handleNext waits for a delivery, and answers it as the policy says.
func (c *consumer) handleNext(ctx context.Context) error {
	delivery, err := c.client.Next(ctx)
	if ctx.Err() != nil {
		return nil
	}
	c.reader.beginWork()
	defer c.reader.endWork()
	if errors.Is(err, brokers.ErrEvicted) {
		return c.restartAfterEviction(ctx, err)
	}
	if err != nil {
		return err
	}
	begun, mayGoOn := c.beginAttempt(delivery)
	if !mayGoOn {
		return nil
	}
	err = c.handle(ctx, begun, answerRoute{to: c.client, context: &c.answers})
	if errors.Is(err, errHandlerCrashes) {
		return c.crashAndRestart(ctx)
	}
	return err
}

// beginAttempt journals a delivery. Past max-attempts it ends the run instead.
func (c *consumer) beginAttempt(delivery brokers.Delivery) (_ Delivery, mayGoOn bool) {
	attempt := c.reader.countAttempt(delivery.Number)
	if most := c.plan.Settings.MaxAttempts; most > 0 && attempt > most {
		c.abort(errMaxAttempts)
		return Delivery{}, false
	}
	return c.recordDelivery(delivery, attempt), true
}

// handle is one call of the handler. Each answer is journalled before it is sent, or its effect on
// another consumer could appear in the journal ahead of it.
func (c *consumer) handle(ctx context.Context, delivery Delivery, route answerRoute) error {
	answer := c.decide(ctx, delivery)
	if ctx.Err() != nil {
		return nil
	}
	event := runs.Event{Consumer: c.name, Message: runs.Int(delivery.Message), Attempt: delivery.Attempt}
	if answer.Verb != "" {
		return c.answerFailure(ctx, route, event, answer.Verb)
	}
	event.Kind = runs.KindAck
	event.Verb = c.reader.ackWord
	c.journal.Record(event)
	return c.send(ctx, route, event, route.to.Ack)
}

func (c *consumer) crashAndRestart(ctx context.Context) error {
	if err := c.crash(ctx); err != nil {
		return err
	}
	return c.restartIfDown(ctx)
}

// decide returns the answer to a delivery once it is due: after the handler's turn, if the run is stepped,
// and after its work.
func (c *consumer) decide(ctx context.Context, delivery Delivery) Answer {
	c.notePrefetch(delivery)
	if c.plan.Stepped {
		turn := c.turns.join(c, delivery.Message)
		defer c.turns.leave(turn)
		c.followPrefetch(ctx, delivery, turn.granted)
		delivery.Fixed = c.fixed.Load()
	}
	policy := *c.policy.Load()
	answer := policy(ctx, delivery)
	if answer.Work > 0 {
		working, stop := context.WithTimeout(ctx, answer.Work)
		defer stop()
		c.followPrefetch(ctx, delivery, working.Done())
	}
	return answer
}

func (c *consumer) restartAfterEviction(ctx context.Context, eviction error) error {
	if err := c.leaveByItself(ctx, runs.LeftEvicted, eviction.Error()); err != nil {
		return err
	}
	c.restartAt = time.Now().Add(restartDelay)
	return c.restartIfDown(ctx)
}

// recordDelivery journals a delivery, and gives it as the policy sees it.
func (c *consumer) recordDelivery(delivery brokers.Delivery, attempt int) Delivery {
	c.deliveryGate.RLock()
	defer c.deliveryGate.RUnlock()
	c.journal.Record(runs.Event{
		Kind:     runs.KindDeliver,
		Consumer: c.name,
		Message:  runs.Int(delivery.Number),
		Attempt:  attempt,
		Count:    delivery.Fetched,
		Counters: delivery.Counters,
		Headers:  delivery.Headers,
	})
	batch := c.workload.BatchOf(delivery.Number)
	return Delivery{
		Consumer: c.name,
		Message:  delivery.Number,
		Attempt:  attempt,
		Work:     batch.Work,
		Poison:   batch.Poison,
		Fixed:    c.fixed.Load(),
	}
}
