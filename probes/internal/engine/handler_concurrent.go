package engine

import (
	"context"
	"errors"
	"sync"

	"ackscope/internal/capability"
)

// handleConcurrently is for a consumer that runs several handlers at once. It starts one for each delivery, and
// the consumer's client decides how many there are. It returns once all have ended: because ctx has, after an
// error, or because one of them has crashed the consumer and so the others too.
func (c *consumer) handleConcurrently(ctx context.Context) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var handlers sync.WaitGroup
	for working.Err() == nil {
		if err := c.startNextHandler(working, stop, &handlers); err != nil {
			stop(err)
		}
	}
	c.reader.beginWork()
	defer c.reader.endWork()
	handlers.Wait()

	switch cause := context.Cause(working); {
	case errors.Is(cause, errHandlerCrashes):
		return c.crashAndRestart(ctx)
	case ctx.Err() != nil && errors.Is(cause, context.Cause(ctx)):
		return nil
	default:
		return cause
	}
}

// startNextHandler waits for a delivery, and handles it on a goroutine of its own.
func (c *consumer) startNextHandler(ctx context.Context, stop context.CancelCauseFunc, handlers *sync.WaitGroup) error {
	delivery, err := c.client.Next(ctx)
	if err != nil {
		return err
	}
	c.reader.beginWork()
	route := answerRoute{to: c.client.(capability.Concurrent).TakeLast(), context: &answerContext{}}
	begun, mayGoOn := c.beginAttempt(delivery)
	handlers.Go(func() {
		defer c.reader.endWork()
		defer route.context.release()
		if !mayGoOn {
			return
		}
		switch err := c.handle(ctx, begun, route); {
		case errors.Is(err, errHandlerCrashes):
			stop(err)
		case err != nil:
			c.failRunOf(err)
		}
	})
	return nil
}
