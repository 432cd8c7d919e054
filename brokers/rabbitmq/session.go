package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	// publishWindow is how many messages may await their confirmation at once.
	publishWindow = 1000
	// heartbeat bounds every call, since the client's calls take no context.
	heartbeat = 5 * time.Second

	quorumReplicasArg = "x-quorum-initial-group-size"
	streamReplicasArg = "x-initial-cluster-size"
)

// session is the connection that declares, publishes, inspects and removes.
type session struct {
	at       brokers.Endpoint
	conn     link
	channel  *amqp.Channel
	spec     brokers.Spec
	queues   []string // that take the messages, by partition
	ends     []int    // how many each has confirmed
	declared []string
}

// link is a connection with its socket, which a crash closes without a word.
type link struct {
	*amqp.Connection
	socket net.Conn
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

func withScheme(address string) string {
	if !strings.Contains(address, "://") {
		return "amqp://" + address
	}
	return address
}

func connect(at brokers.Endpoint, name string) (l link, err error) {
	if _, err := amqp.ParseURI(withScheme(at.Address)); err != nil {
		// The parser's error repeats the address, password and all.
		return l, brokers.Invalid("not a RabbitMQ address; write it as amqp://USER:PASSWORD@HOST:PORT/VHOST")
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName(name)
	l.Connection, err = amqp.DialConfig(withScheme(at.Address), amqp.Config{
		Properties: properties, Heartbeat: heartbeat,
		Dial: func(network, address string) (_ net.Conn, err error) {
			l.socket, err = amqp.DefaultDial(brokers.DialTimeout)(network, address)
			return l.socket, err
		},
	})
	return l, err
}

func disconnect(conn link) error {
	if err := conn.CloseDeadline(time.Now().Add(heartbeat)); !errors.Is(err, amqp.ErrClosed) {
		return err
	}
	return nil
}

func (s *session) Broker() runs.Broker {
	version, _ := s.conn.Properties["version"].(string)
	return runs.Broker{Product: Product, Version: version, Source: s.at.Source}
}

// isBefore reports whether the broker is older than a release such as "4.3".
func (s *session) isBefore(release string) bool {
	return semver.Compare(semver.MajorMinor("v"+s.Broker().Version), "v"+release) < 0
}

func (s *session) declareQuorum(name string, arguments amqp.Table) error {
	return s.declare(name, amqp.QueueTypeQuorum, quorumReplicasArg, arguments)
}

// declareStream makes the next partition.
func (s *session) declareStream(name string) error {
	s.addPartition(name)
	return s.declare(name, amqp.QueueTypeStream, streamReplicasArg, amqp.Table{})
}

func (s *session) addPartition(queue string) {
	s.queues, s.ends = append(s.queues, queue), append(s.ends, 0)
}

func (s *session) declare(name, kind, replicasArg string, arguments amqp.Table) error {
	arguments[amqp.QueueTypeArg] = kind
	if replicas := s.spec.Settings.Replicas; replicas > 0 {
		arguments[replicasArg] = int64(replicas)
	}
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

// inspect counts a queue's consumers, and the messages that none of them holds.
func (s *session) inspect(channel *amqp.Channel) (amqp.Queue, error) {
	queue, err := channel.QueueDeclarePassive(s.queues[0], true, false, false, false, nil)
	if err != nil {
		return queue, fmt.Errorf("reading the queue's depth: %w", err)
	}
	return queue, nil
}

func persistent(m brokers.Message) amqp.Publishing {
	return amqp.Publishing{DeliveryMode: amqp.Persistent, Body: adapter.Body(m)}
}

func (s *session) Publish(ctx context.Context, messages []brokers.Message) error {
	for window := range slices.Chunk(messages, publishWindow) {
		confirms := make([]*amqp.DeferredConfirmation, len(window))
		for i, m := range window {
			var err error
			confirms[i], err = s.channel.PublishWithDeferredConfirmWithContext(ctx, "", s.queues[m.Partition], false, false, persistent(m))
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
			m.Offset = runs.Int(s.ends[m.Partition])
			s.ends[m.Partition]++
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
