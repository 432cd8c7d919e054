package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const offsetHeader = "x-stream-offset"

type stream struct{ *session }

func (s *stream) Create(_ context.Context, spec brokers.Spec) error {
	s.spec = spec
	return s.declare(spec.Name, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeStream})
}

func (s *stream) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	return &cursor{session: s.session, name: name}, nil
}

// cursor is a position in a stream. Over AMQP 0-9-1 the broker keeps none, so
// it follows the offsets that the broker puts on its deliveries.
type cursor struct {
	*session
	name string
	next atomic.Int64
}

func (c *cursor) Rules() runs.Rules { return runs.Rules{Offsets: true} }

// AwaitAssignments has nothing to wait for: every consumer reads the whole stream.
func (c *cursor) AwaitAssignments(context.Context) error { return nil }

func (c *cursor) Observe(context.Context) error {
	c.spec.Record(adapter.Position(c.name, 0, int(c.next.Load())))
	// A stream's depth is up to 5 s old, so it only shows that the stream is still there.
	_, err := c.ready(c.channel)
	c.spec.Record(adapter.Gauge("confirmed", c.published))
	return err
}

func (c *cursor) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	next := int(c.next.Load())
	return brokers.Audit{
		Drained:  next >= c.published,
		Evidence: fmt.Sprintf("the consumer stands at x-stream-offset %d, and the stream confirmed %d messages", next, c.published),
	}, c.Observe(ctx)
}

func (c *cursor) Rewind(context.Context) error {
	c.next.Store(0)
	c.spec.Record(adapter.Notice("x-stream-offset: first"))
	return nil
}

// streamConsumer reads from its cursor on.
type streamConsumer struct {
	cursor     *cursor
	name       string
	conn       *amqp.Connection
	channel    *amqp.Channel
	deliveries <-chan amqp.Delivery
	current    amqp.Delivery
	offset     int
}

func (c *cursor) Join(_ context.Context, name string) (brokers.Consumer, error) {
	conn, err := connect(c.at, c.spec.Name+"-"+name)
	if err != nil {
		return nil, err
	}
	consumer := &streamConsumer{cursor: c, name: name, conn: conn}
	if err := consumer.subscribe(); err != nil {
		return nil, errors.Join(err, disconnect(conn))
	}
	return consumer, nil
}

func (s *streamConsumer) subscribe() (err error) {
	spec := s.cursor.spec
	if s.channel, err = openChannel(s.conn, spec.Settings.InFlight); err == nil {
		s.deliveries, err = s.channel.Consume(spec.Name, s.name, false, false, false, false, amqp.Table{offsetHeader: s.cursor.next.Load()})
	}
	if err != nil {
		return fmt.Errorf("subscribing: %w", err)
	}
	return nil
}

func (s *streamConsumer) Next(ctx context.Context) (brokers.Delivery, error) {
	var open bool
	select {
	case s.current, open = <-s.deliveries:
	case <-ctx.Done():
		return brokers.Delivery{}, ctx.Err()
	}
	if !open {
		return brokers.Delivery{}, errors.New("RabbitMQ ended the subscription")
	}
	number, err := adapter.Number(s.current.Body)
	delivery := brokers.Delivery{Number: number, Counters: counters(s.current.Headers, offsetHeader)}
	s.offset = delivery.Counters[offsetHeader]
	return delivery, err
}

// Ack moves the cursor on. To the broker it only returns credit.
func (s *streamConsumer) Ack(context.Context) error {
	s.cursor.next.Store(int64(s.offset) + 1)
	return s.current.Ack(false)
}

// Fail subscribes again at the failed offset, since a stream takes a nack for an
// ack. A new channel lets the broker forget what the old one had prefetched.
func (s *streamConsumer) Fail(context.Context, string) error {
	s.cursor.next.Store(int64(s.offset))
	if err := s.channel.Close(); err != nil {
		return err
	}
	return s.subscribe()
}

func (s *streamConsumer) Leave(context.Context) error { return disconnect(s.conn) }
