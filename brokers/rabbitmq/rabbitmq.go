// Package rabbitmq adapts RabbitMQ's quorum queues and streams, over AMQP 0-9-1.
package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// Product is the broker's name.
const Product = "RabbitMQ"

const (
	verbNack    = "nack"
	verbReject  = "reject"
	verbDiscard = "discard"

	// publishWindow is how many messages may await their confirmation at once.
	publishWindow = 1000
	// heartbeat bounds every call, since the client's calls take no context.
	heartbeat = 5 * time.Second
)

// Setups lists the ways of using RabbitMQ.
func Setups() []brokers.Setup {
	return []brokers.Setup{{
		Name: "rabbitmq-quorum", Product: Product, Summary: "a quorum queue: an ack deletes the message", Ack: "ack",
		Verbs: []brokers.Verb{
			{Name: verbNack, Word: "nack", Means: "basic.nack, requeue"},
			{Name: verbReject, Word: "reject", Means: "basic.reject, requeue"},
			{Name: verbDiscard, Word: "nack, no requeue", Means: "basic.nack, no requeue"},
		},
		Knobs: []brokers.Knob{
			{Name: "limit", Default: "default", Native: "x-delivery-limit"},
			{Name: "dead-letter", Default: "false", Native: "x-dead-letter-exchange"},
			{Name: "in-flight", Default: "10", Native: "prefetch"},
		},
		Dial: func(_ context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			s, err := dial(at)
			if err != nil {
				return nil, err
			}
			return &quorumQueue{session: s}, nil
		},
	}, {
		Name: "rabbitmq-stream", Product: Product, Summary: "a stream: a log that each consumer reads whole",
		Keeps: true, Offsets: true, Solo: true, Ack: "ack",
		Verbs: []brokers.Verb{{Name: "retry", Word: "resubscribe", Means: "subscribe again at its x-stream-offset"}},
		Knobs: []brokers.Knob{{Name: "in-flight", Default: "100", Native: "prefetch"}},
		Dial: func(_ context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			s, err := dial(at)
			if err != nil {
				return nil, err
			}
			return &stream{session: s}, nil
		},
	}}
}

// session is the connection that declares, publishes, inspects and removes.
type session struct {
	at        brokers.Endpoint
	conn      *amqp.Connection
	channel   *amqp.Channel
	spec      brokers.Spec
	declared  []string
	published int
}

func dial(at brokers.Endpoint) (*session, error) {
	conn, err := connect(at, "ackscope")
	if err != nil {
		return nil, err
	}
	channel, err := conn.Channel()
	if err == nil {
		err = channel.Confirm(false)
	}
	if err != nil {
		return nil, errors.Join(err, disconnect(conn))
	}
	return &session{at: at, conn: conn, channel: channel}, nil
}

func connect(at brokers.Endpoint, name string) (*amqp.Connection, error) {
	address := at.Address
	if !strings.Contains(address, "://") {
		address = "amqp://" + address
	}
	if _, err := amqp.ParseURI(address); err != nil {
		// The parser's error repeats the address, password and all.
		return nil, brokers.Invalid("not a RabbitMQ address; write it as amqp://USER:PASSWORD@HOST:PORT/VHOST")
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName(name)
	return amqp.DialConfig(address, amqp.Config{
		Properties: properties, Heartbeat: heartbeat, Dial: amqp.DefaultDial(brokers.DialTimeout),
	})
}

func disconnect(conn *amqp.Connection) error {
	if err := conn.CloseDeadline(time.Now().Add(heartbeat)); !errors.Is(err, amqp.ErrClosed) {
		return err
	}
	return nil
}

func (s *session) Broker() runs.Broker {
	version, _ := s.conn.Properties["version"].(string)
	return runs.Broker{Product: Product, Version: version, Source: s.at.Source}
}

func (s *session) declare(name string, arguments amqp.Table) error {
	s.declared = append(s.declared, name)
	_, err := s.channel.QueueDeclare(name, true, false, false, false, arguments)
	if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.PreconditionFailed {
		return brokers.Invalid("declaring the queue: RabbitMQ rejects it: %s", refusal.Reason)
	}
	if err != nil {
		return fmt.Errorf("declaring the queue: %w", err)
	}
	return nil
}

// ready counts the messages that wait in the queue, which leaves out those that consumers hold.
func (s *session) ready(channel *amqp.Channel) (int, error) {
	queue, err := channel.QueueDeclarePassive(s.spec.Name, true, false, false, false, nil)
	if err != nil {
		return 0, fmt.Errorf("reading the queue's depth: %w", err)
	}
	return queue.Messages, nil
}

func (s *session) Publish(ctx context.Context, messages []brokers.Message) error {
	for window := range slices.Chunk(messages, publishWindow) {
		confirms := make([]*amqp.DeferredConfirmation, len(window))
		for i, m := range window {
			var err error
			confirms[i], err = s.channel.PublishWithDeferredConfirmWithContext(ctx, "", s.spec.Name, false, false,
				amqp.Publishing{DeliveryMode: amqp.Persistent, Body: adapter.Body(m)})
			if err != nil {
				return err
			}
		}
		for i, m := range window {
			confirmed, err := confirms[i].WaitContext(ctx)
			if err != nil {
				return err
			}
			if !confirmed {
				return fmt.Errorf("RabbitMQ did not confirm message %d", m.Number)
			}
			// One publisher fills a fresh queue, so a message's place is its count.
			m.Offset = runs.Int(s.published)
			s.published++
			s.spec.Record(adapter.Published(m))
		}
	}
	return nil
}

func (s *session) Close(context.Context) error {
	var errs []error
	for _, name := range s.declared {
		// An error closes the channel that met it, so each deletion gets its own.
		channel, err := s.conn.Channel()
		if err == nil {
			_, err = channel.QueueDelete(name, false, false, false)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("deleting the queue %s: %w", name, err))
		}
	}
	return errors.Join(append(errs, disconnect(s.conn))...)
}

// counters picks the named integer headers that a delivery carries.
func counters(headers amqp.Table, names ...string) runs.Counters {
	var found runs.Counters
	for _, name := range names {
		if value, ok := headers[name].(int64); ok {
			if found == nil {
				found = runs.Counters{}
			}
			found[name] = int(value)
		}
	}
	return found
}
