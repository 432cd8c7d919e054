package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

type stream struct {
	*session
	retries retryQueue
}

func (s *stream) Create(_ context.Context, spec brokers.Spec) error {
	s.spec = spec
	if err := s.declareStream(spec.Name); err != nil {
		return err
	}
	return s.retries.declare(s.session)
}

func (s *stream) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	return &cursor{stream: s, name: name}, nil
}

// recordSize reads the stream's first offset, since its depth is up to 5 s old.
func (s *stream) recordSize(ctx context.Context) error {
	if s.ends[0] == 0 {
		return nil
	}
	defer s.conn.severAfter(ctx)()
	channel, err := openChannel(s.conn, 1)
	if err != nil {
		return err
	}
	defer channel.Close()
	deliveries, err := channel.Consume(s.spec.Name, "first", false, false, false, false, amqp.Table{offsetHeader: "first"})
	if err != nil {
		return fmt.Errorf("reading the stream's first offset: %w", err)
	}
	first, err := receive(ctx, deliveries)
	if err == nil {
		s.spec.Record(adapter.Gauge("stored", s.ends[0]-counters(first.Headers, offsetHeader)[offsetHeader]))
	}
	return err
}

func receive(ctx context.Context, deliveries <-chan amqp.Delivery) (amqp.Delivery, error) {
	select {
	case delivery, open := <-deliveries:
		if !open {
			return delivery, fmt.Errorf("the subscription has ended: %w", errConnectionLost)
		}
		return delivery, nil
	case <-ctx.Done():
		return amqp.Delivery{}, ctx.Err()
	}
}

// cursor is a position in a stream. Over AMQP 0-9-1 the broker keeps none, so
// it follows the offsets that the broker puts on its deliveries.
type cursor struct {
	*stream
	name string
	next atomic.Int64
}

func (c *cursor) Rules() runs.Rules { return runs.Rules{Offsets: true} }

// AwaitAssignments has nothing to wait for: every consumer reads the whole stream.
func (c *cursor) AwaitAssignments(context.Context) error { return nil }

func (c *cursor) Observe(context.Context) error {
	c.spec.Record(adapter.Position(c.name, 0, int(c.next.Load())))
	// A stream's depth is up to 5 s old, so it only shows that the stream is still there.
	_, err := c.inspect(c.channel)
	c.spec.Record(adapter.Gauge("confirmed", c.ends[0]))
	return err
}

func (c *cursor) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	next := int(c.next.Load())
	return brokers.Audit{
		Drained:  next >= c.ends[0],
		Left:     runs.Int(max(c.ends[0]-next, 0)),
		Evidence: fmt.Sprintf("the consumer stands at x-stream-offset %d, and the stream confirmed %d messages", next, c.ends[0]),
	}, cmp.Or(c.Observe(ctx), c.recordSize(ctx))
}

func (c *cursor) Rewind(context.Context) error {
	c.next.Store(0)
	c.spec.Record(adapter.Notice("x-stream-offset: first"))
	return nil
}

// streamConsumer reads from its cursor on.
type streamConsumer struct {
	cursor         *cursor
	name           string
	conn           link
	channel        *amqp.Channel
	deliveries     <-chan amqp.Delivery
	current        amqp.Delivery
	number, offset int
}

func (c *cursor) Join(_ context.Context, name string) (brokers.Consumer, error) {
	conn, err := c.connectConsumer(name)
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

func (s *streamConsumer) Next(ctx context.Context) (_ brokers.Delivery, err error) {
	s.current, err = receive(ctx, s.deliveries)
	if errors.Is(err, errConnectionLost) && !s.conn.IsClosed() {
		err = errors.New("RabbitMQ ended the subscription")
	}
	if err != nil {
		return brokers.Delivery{}, err
	}
	s.number, err = adapter.Number(s.current.Body)
	delivery := brokers.Delivery{Number: s.number, Counters: counters(s.current.Headers, offsetHeader)}
	s.offset = delivery.Counters[offsetHeader]
	return delivery, err
}

// Ack moves the cursor on. To the broker it only returns credit.
func (s *streamConsumer) Ack(context.Context) error {
	s.cursor.next.Store(int64(s.offset) + 1)
	return s.current.Ack(false)
}

// Fail retries by subscribing again at the failed offset, since a stream takes a nack
// for an ack. A new channel lets the broker forget what the old one had prefetched.
func (s *streamConsumer) Fail(ctx context.Context, verb string) error {
	if verb != adapter.VerbRetry {
		return s.cursor.retries.movePast(ctx, verb, s.cursor.name, s.number, s.offset, s.Ack)
	}
	s.cursor.next.Store(int64(s.offset))
	if err := s.channel.Close(); err != nil {
		return err
	}
	return s.subscribe()
}

func (s *streamConsumer) Ping(ctx context.Context) error { return s.conn.ping(ctx) }

func (s *streamConsumer) Leave(ctx context.Context) error {
	defer s.conn.severAfter(ctx)()
	return disconnect(s.conn)
}

// Crash holds nothing that another consumer could get. The cursor outlives it, as a stored offset would.
func (s *streamConsumer) Crash(context.Context) ([]int, error) {
	return []int{s.number}, s.conn.socket.Close()
}
