package probes

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// crew is a reader with its consumers and their handlers.
type crew struct {
	name   string
	reader brokers.Reader
	names  []string // of its consumers
	plan   Plan
	record func(runs.Event)

	consumers []brokers.Consumer // those attached, in the order of names
	halt      context.CancelFunc
	handlers  sync.WaitGroup
	lastAudit time.Time

	mu       sync.Mutex
	attempts map[int]int // by message, in this pass
	activity activity
}

// activity is what a crew's handlers are up to.
type activity struct {
	busy       int
	deliveries int
	lastAnswer time.Time
}

func (c *crew) attach(ctx context.Context) error {
	for _, name := range c.names {
		if err := ctx.Err(); err != nil {
			return err
		}
		// The join comes first in the journal because the broker may assign partitions at once.
		c.record(runs.Event{Kind: runs.KindJoin, Reader: c.name, Consumer: name})
		err := call(ctx, func(ctx context.Context) error {
			consumer, err := c.reader.Join(ctx, name)
			if err == nil {
				c.consumers = append(c.consumers, consumer)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("attaching %s: %w", name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	if err := c.reader.AwaitAssignments(ctx); err != nil {
		return fmt.Errorf("waiting for the consumers' assignments: %w", err)
	}
	return nil
}

// detach gives all consumers one deadline, so that a lost broker is waited for once.
func (c *crew) detach(ctx context.Context) error {
	consumers := c.consumers
	c.consumers = nil
	return call(ctx, func(ctx context.Context) (first error) {
		for i, consumer := range consumers {
			if err := consumer.Leave(ctx); err != nil && first == nil {
				first = fmt.Errorf("detaching %s: %w", c.names[i], err)
			}
			c.record(runs.Event{Kind: runs.KindLeave, Consumer: c.names[i]})
		}
		return first
	})
}

// rewind first tries with the consumers attached, to learn whether the broker allows that.
func (c *crew) rewind(ctx context.Context) error {
	err := call(ctx, c.reader.Rewind)
	if !errors.Is(err, brokers.ErrRefused) {
		return err
	}
	c.record(runs.Event{Kind: runs.KindRefused, Reader: c.name, Text: err.Error()})
	if err := c.detach(ctx); err != nil {
		return err
	}
	return call(ctx, c.reader.Rewind)
}

func (c *crew) runHandlers(ctx context.Context, onFault func(error)) {
	ctx, c.halt = context.WithCancel(ctx)
	c.attempts, c.activity = map[int]int{}, activity{lastAnswer: time.Now()}
	for i, consumer := range c.consumers {
		name := c.names[i]
		c.handlers.Go(func() {
			for ctx.Err() == nil {
				if err := c.handleNext(ctx, name, consumer); err != nil {
					onFault(fmt.Errorf("consumer %s: %w", name, err))
					return
				}
			}
		})
	}
}

func (c *crew) haltHandlers() {
	if c.halt != nil {
		c.halt()
	}
	c.handlers.Wait()
}

// handleNext is the handler. Each answer is journalled before it is sent, or its
// effect on another consumer could appear in the journal ahead of it.
func (c *crew) handleNext(ctx context.Context, name string, consumer brokers.Consumer) error {
	delivery, err := consumer.Next(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	attempt := c.take(delivery.Number)
	defer c.release()
	event := runs.Event{Consumer: name, Message: runs.Int(delivery.Number), Attempt: attempt}
	deliver := event
	deliver.Kind, deliver.Count, deliver.Counters = runs.KindDeliver, delivery.Fetched, delivery.Counters
	c.record(deliver)

	answer := consumer.Ack
	if c.plan.fails(delivery.Number, attempt) {
		verb, _ := c.plan.setup.Verb(c.plan.settings.onFail)
		event.Kind, event.Verb = runs.KindFail, verb.Word
		answer = func(ctx context.Context) error { return consumer.Fail(ctx, verb.Name) }
	} else {
		if !work(ctx, c.plan.settings.work) {
			return nil
		}
		event.Kind, event.Verb = runs.KindAck, c.plan.setup.Ack
	}
	c.record(event)

	if err = call(ctx, answer); err == nil {
		return nil
	}
	event.Text = fmt.Sprintf("%s of #%d failed: %v", event.Verb, delivery.Number, err)
	if event.Kind == runs.KindAck {
		event.Kind = runs.KindUnconfirmed
	} else {
		event.Kind = runs.KindNotice
	}
	c.record(event)
	if errors.Is(err, brokers.ErrRefused) {
		return nil
	}
	return err
}

// work takes as long as handling a message does, and reports whether it got to the end.
func work(ctx context.Context, length time.Duration) bool {
	if length == 0 {
		return true
	}
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *crew) take(message int) (attempt int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.busy++
	c.activity.deliveries++
	c.attempts[message]++
	return c.attempts[message]
}

func (c *crew) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.busy--
	c.activity.lastAnswer = time.Now()
}

func (c *crew) currentActivity() activity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.activity
}
