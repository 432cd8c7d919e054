package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/capability"
)

// subscriber is a consumer in core NATS. The server pushes messages to it, and takes no answers.
type subscriber struct {
	reader       *coreReader
	conn         *nats.Conn
	subscription *nats.Subscription
	inbox        *adapter.Inbox[arrival] // what has arrived and has not been delivered
	current      int                     // the number of the last delivery

	// These matter only with a pending limit.
	taken       chan struct{}   // tells the callback that Next has taken its message
	unthrottled context.Context // once it has ended, the callback waits for that no more
	unthrottle  context.CancelFunc
	dropped     int // the client's count, as it was last read

	// mu guards unanswered, which the client's goroutine and audits use too.
	mu         sync.Mutex
	unanswered map[int]bool // the numbers of the messages in the inbox, and of the current one until it is answered
}

// arrival is all that is kept of a message, since a whole run may wait in the inbox.
type arrival struct {
	number int
	err    error // if it is not one of the run's
}

var (
	_ brokers.Consumer  = (*subscriber)(nil)
	_ capability.Pinger = (*subscriber)(nil)
)

// Join connects a subscriber, and returns once the server has its subscription.
func (r *coreReader) Join(ctx context.Context, name string) (brokers.Consumer, error) {
	client, err := r.connectConsumer(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &subscriber{
		reader:     r,
		conn:       client.Conn(),
		inbox:      adapter.NewInbox[arrival](),
		taken:      make(chan struct{}, 1),
		unanswered: map[int]bool{},
	}
	s.unthrottled, s.unthrottle = context.WithCancel(context.Background())
	s.conn.SetClosedHandler(func(conn *nats.Conn) {
		logClosed(conn)
		s.inbox.Fail(nats.ErrConnectionClosed)
	})
	if err := s.subscribe(ctx); err != nil {
		s.disconnect()
		return nil, fmt.Errorf("subscribing: %w", err)
	}
	r.subscribers = append(r.subscribers, s)
	return s, nil
}

func (s *subscriber) subscribe(ctx context.Context) error {
	queue := "" // for a plain subscription
	if s.reader.queueGroup {
		queue = s.reader.name
	}
	subscription, err := s.conn.QueueSubscribe(s.reader.allSubjects(), queue, s.onMessage)
	if err != nil {
		return err
	}
	s.subscription = subscription
	// With its default limits, the client would drop messages that come faster than onMessage takes them.
	const unlimited = -1
	messages := unlimited
	if s.reader.overflow != nil {
		messages = s.reader.overflow.limit
	}
	limitsErr := subscription.SetPendingLimits(messages, unlimited)
	flushErr := flush(ctx, s.conn)
	return errors.Join(limitsErr, flushErr)
}

// onMessage is the subscription's callback. Next reports a message that is not one of the run's.
func (s *subscriber) onMessage(msg *nats.Msg) {
	overflow := s.reader.overflow
	number, err := adapter.Number(msg.Data)
	if err == nil {
		s.mu.Lock()
		s.unanswered[number] = true
		s.mu.Unlock()
		if overflow != nil {
			overflow.noteArrival(number)
		}
	}
	s.inbox.Put(arrival{number: number, err: err})
	if overflow != nil {
		s.awaitHandler()
	}
}

// held returns the numbers of the messages that have arrived and that the handler has not finished with.
func (s *subscriber) held() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.unanswered))
}

// catchUp returns once all that the server had for this subscriber is in its inbox. It relies on the answer to
// a flush coming behind every message that the server had for the connection.
func (s *subscriber) catchUp(ctx context.Context) error {
	if err := flush(ctx, s.conn); err != nil {
		return err
	}
	return adapter.Until(ctx, func() (bool, error) {
		awaitingCallback, _, err := s.subscription.Pending()
		return awaitingCallback == 0, err
	})
}

// Next takes the next message from the inbox.
func (s *subscriber) Next(ctx context.Context) (brokers.Delivery, error) {
	next, err := s.inbox.Take(ctx)
	if err != nil {
		return brokers.Delivery{}, err
	}
	select {
	case s.taken <- struct{}{}:
	default: // no callback waits
	}
	s.current = next.number
	return brokers.Delivery{Number: s.current}, next.err
}

// Prefetched lists the inbox.
func (s *subscriber) Prefetched() []int {
	return slices.DeleteFunc(s.held(), func(number int) bool { return number == s.current })
}

// Ack forgets the current message. It sends nothing.
func (s *subscriber) Ack(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unanswered, s.current)
	return nil
}

// Fail does the same, whatever the verb. Even after a hang the message is gone, since nothing waits for an answer.
func (s *subscriber) Fail(ctx context.Context, _ string) error { return s.Ack(ctx) }

// Ping makes a round trip on the subscriber's connection.
func (s *subscriber) Ping(ctx context.Context) error { return flush(ctx, s.conn) }

// Leave unsubscribes, waits until the server knows that, and disconnects. What is in the inbox is lost.
func (s *subscriber) Leave(ctx context.Context) error {
	defer s.disconnect()
	if s.reader.overflow != nil {
		// What the client has buffered must not pass for dropped at the limit.
		if err := s.emptyClient(ctx); err != nil {
			return err
		}
	}
	unsubscribeErr := s.subscription.Unsubscribe()
	flushErr := flush(ctx, s.conn)
	return errors.Join(unsubscribeErr, flushErr)
}

// Crash first catches up, so that it can name every message that is lost with the subscriber.
func (s *subscriber) Crash(ctx context.Context) ([]int, error) {
	defer s.disconnect()
	err := s.emptyClient(ctx)
	return s.held(), err
}

// disconnect closes the connection, and takes the subscriber out of its reader.
func (s *subscriber) disconnect() {
	s.unthrottle()
	s.conn.Close()
	s.reader.subscribers = slices.DeleteFunc(s.reader.subscribers, func(other *subscriber) bool { return other == s })
}
