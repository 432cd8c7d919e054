package nats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// pullExpiry is how long one pull stays open. Another follows at once, because
// the server gives up on a message only while a pull is waiting.
const pullExpiry = 5 * time.Second

type consumer struct {
	reader  *reader
	client  jetstream.JetStream
	durable jetstream.Consumer

	pull     jetstream.MessageBatch // nil between pulls
	endPull  context.CancelFunc
	current  jetstream.Msg
	sequence uint64
}

func (r *reader) Join(ctx context.Context, name string) (brokers.Consumer, error) {
	client, err := connect(r.at, r.spec.Name+"-"+name)
	if err != nil {
		return nil, err
	}
	durable, err := client.Consumer(ctx, r.spec.Name, r.name)
	if err != nil {
		client.Conn().Close()
		return nil, explain("attaching to the durable consumer", err)
	}
	return &consumer{reader: r, client: client, durable: durable, endPull: func() {}}, nil
}

func (c *consumer) Next(ctx context.Context) (brokers.Delivery, error) {
	for ctx.Err() == nil {
		if c.pull == nil {
			if err := c.startPull(); err != nil {
				return brokers.Delivery{}, err
			}
		}
		select {
		case <-ctx.Done():
		case m, more := <-c.pull.Messages():
			if more {
				return c.deliver(m)
			}
			err := c.pull.Error()
			c.pull = nil
			c.endPull()
			if err != nil && !errors.Is(err, context.DeadlineExceeded) {
				return brokers.Delivery{}, err
			}
		}
	}
	return brokers.Delivery{}, ctx.Err()
}

// startPull gives the pull a context of its own, since it outlives the call of Next that starts it.
func (c *consumer) startPull() (err error) {
	var ctx context.Context
	ctx, c.endPull = context.WithTimeout(context.Background(), pullExpiry)
	c.pull, err = c.durable.Fetch(c.reader.spec.Settings.InFlight, jetstream.FetchContext(ctx))
	return err
}

func (c *consumer) deliver(m jetstream.Msg) (brokers.Delivery, error) {
	meta, err := m.Metadata()
	if err != nil {
		return brokers.Delivery{}, err
	}
	number, err := adapter.Number(m.Data())
	if err != nil {
		return brokers.Delivery{}, err
	}
	c.current, c.sequence = m, meta.Sequence.Stream
	c.reader.remember(c.sequence, number)
	return brokers.Delivery{Number: number, Counters: runs.Counters{"num_delivered": int(meta.NumDelivered)}}, nil
}

func (c *consumer) Ack(ctx context.Context) error {
	c.reader.forget(c.sequence)
	return c.current.DoubleAck(ctx)
}

// Fail does not wait for a reply, as applications do not: a confirmed nak would
// always beat the next pull, and hide the race that reorders their messages.
func (c *consumer) Fail(_ context.Context, verb string) error {
	if verb == verbTerm {
		return c.current.Term()
	}
	return c.current.Nak()
}

// Leave keeps nothing back. What was fetched and not answered returns after ack_wait.
func (c *consumer) Leave(ctx context.Context) error {
	defer c.client.Conn().Close()
	c.endPull()
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	return c.client.Conn().FlushWithContext(ctx)
}
