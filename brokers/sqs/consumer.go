package sqs

import (
	"context"
	"errors"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/capability"
	"ackscope/runs"
)

// consumer receives in-flight messages at a time, and answers each before it receives again.
type consumer struct {
	name  string
	queue *queue

	poll    *poll     // nil between polls
	batch   []receipt // what the last poll has brought, and Next has not delivered
	current *receipt  // nil once it is answered
	hungOn  []receipt
	signals *adapter.Signals
}

var (
	_ brokers.Consumer      = (*consumer)(nil)
	_ capability.Prefetcher = (*consumer)(nil)
)

// Join tells the server nothing. The consumer receives nothing before its first Next.
func (q *queue) Join(_ context.Context, name string) (brokers.Consumer, error) {
	return &consumer{name: name, queue: q}, nil
}

// Next delivers the next message of the batch, and polls for another batch when that is used up.
func (c *consumer) Next(ctx context.Context) (brokers.Delivery, error) {
	fetched := 0
	for len(c.batch) == 0 {
		if err := ctx.Err(); err != nil {
			return brokers.Delivery{}, err
		}
		if c.poll == nil {
			c.poll = c.queue.startPoll()
		}
		if err := c.finishPoll(ctx); err != nil {
			return brokers.Delivery{}, err
		}
		fetched = len(c.batch)
	}
	next := c.batch[0]
	c.batch = c.batch[1:]
	c.current = &next
	c.signals = c.queue.progress.Start(c.name, next.number, func(ctx context.Context) error {
		return c.queue.hideFor(ctx, c.queue.url, next, c.queue.asCreated.visibilityTimeout)
	})
	return brokers.Delivery{
		Number: next.number, Fetched: fetched, Counters: runs.Counters{counterReceives: next.receives},
	}, nil
}

// finishPoll waits for the poll, and makes what it has brought the batch.
func (c *consumer) finishPoll(ctx context.Context) error {
	if !c.poll.await(ctx) {
		return ctx.Err()
	}
	finished := c.poll
	c.poll = nil
	c.batch = finished.receipts
	return finished.err
}

// Prefetched lists the rest of the batch.
func (c *consumer) Prefetched() (numbers []int) {
	for _, r := range c.batch {
		numbers = append(numbers, r.number)
	}
	return numbers
}

// endWork stops the signals for the current message, and returns it. There is no current one after that.
func (c *consumer) endWork(ctx context.Context) receipt {
	c.signals.Stop(ctx)
	answered := *c.current
	c.current = nil
	return answered
}

// Ack deletes the current message.
func (c *consumer) Ack(ctx context.Context) error {
	q := c.queue
	answered := c.endWork(ctx)
	if err := q.delete(ctx, q.url, answered); err != nil {
		return err
	}
	if err := q.lookForDeadLetter(ctx, answered); err != nil {
		return err
	}
	if !q.messages.isLatest(answered) {
		q.messages.noteLateDelete(answered.number)
		return brokers.Refused("its receipt handle is out of date, and SQS takes such a delete with no promise to act on it")
	}
	q.messages.noteGone(answered.number)
	if q.kind == standard && q.messages.keptItsPlace(answered) {
		q.spec.Record(adapter.Warning("order",
			"#%d kept its place in this run, but a standard queue promises no order. Do not rely on it.", answered.number))
	}
	return nil
}

// Fail releases the current message, with or without the rest of its batch. For a hang it sends nothing.
func (c *consumer) Fail(ctx context.Context, verb string) error {
	failed := c.endWork(ctx)
	if verb == adapter.VerbHang {
		c.hungOn = slices.DeleteFunc(c.hungOn, func(r receipt) bool { return !c.queue.messages.isLatest(r) })
		c.hungOn = append(c.hungOn, failed)
		return nil
	}
	delay := c.queue.spec.Settings.RetryDelay
	if verb == verbReleaseBatch {
		if err := c.releaseBatch(ctx, delay); err != nil {
			return err
		}
	}
	return c.queue.hideFor(ctx, c.queue.url, failed, delay)
}

// releaseBatch goes from the last message to the first. A FIFO group goes out again only once its
// first message is visible, so it then goes out whole.
func (c *consumer) releaseBatch(ctx context.Context, delay time.Duration) error {
	batch := c.batch
	c.batch = nil
	for _, r := range slices.Backward(batch) {
		// A refusal means that the message has timed out, and needs no release.
		if err := c.queue.hideFor(ctx, c.queue.url, r, delay); err != nil && !errors.Is(err, brokers.ErrRefused) {
			return err
		}
	}
	return nil
}

// Leave gives back only what a last poll has brought. SQS does not notice that a consumer goes,
// so what this one had before comes again after the visibility timeout.
func (c *consumer) Leave(ctx context.Context) error {
	c.signals.Stop(ctx)
	if c.poll == nil {
		return nil
	}
	if err := c.endPolling(ctx); err != nil {
		return err
	}
	for _, r := range c.batch {
		c.queue.spec.Record(adapter.Notice("%s received #%d as it left, and released it", c.name, r.number))
	}
	return c.releaseBatch(ctx, 0)
}

// endPolling waits for the open poll, unless the queue has nothing that it could take.
// Then only a publish has to wait for it.
func (c *consumer) endPolling(ctx context.Context) error {
	left := c.poll
	if c.queue.messages.countOpen() > 0 {
		err := c.finishPoll(ctx)
		if c.poll == nil {
			return err
		}
	}
	c.poll = nil
	c.queue.leftPolls = append(c.queue.leftPolls, left)
	return ctx.Err()
}

// Crash answers nothing more. The consumer holds what it has received, and nobody has received since.
func (c *consumer) Crash(ctx context.Context) (held []int, err error) {
	c.signals.Stop(ctx)
	if c.poll != nil {
		err = c.endPolling(ctx)
	}
	hasTimedOut := func(r receipt) bool { return time.Since(r.at) > c.queue.asCreated.visibilityTimeout }
	unanswered := slices.DeleteFunc(c.hungOn, hasTimedOut)
	if c.current != nil {
		unanswered = append(unanswered, *c.current)
	}
	for _, r := range slices.Concat(unanswered, c.batch) {
		if c.queue.messages.isLatest(r) {
			held = append(held, r.number)
		}
	}
	return held, err
}
