package rabbitmq

import (
	"cmp"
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

// worker is a consumer of a quorum queue.
type worker struct {
	queue    *quorumQueue
	name     string
	conn     link
	channel  *amqp.Channel
	inbox    *adapter.Inbox[amqp.Delivery]
	current  amqp.Delivery
	lastAcks []int         // the messages whose acks may still be on their way, oldest first
	watched  chan struct{} // closed once the inbox has the reason for a closed channel

	// These belong to the goroutine that calls the reader.
	subscriptions int
	subscribed    bool
	drained       chan struct{} // closed once the subscription's last delivery is in the inbox
}

func (q *quorumQueue) Join(_ context.Context, name string) (brokers.Consumer, error) {
	conn, err := q.connectConsumer(name)
	if err != nil {
		return nil, err
	}
	w := &worker{queue: q, name: name, conn: conn, inbox: adapter.NewInbox[amqp.Delivery](), watched: make(chan struct{})}
	if w.channel, err = openChannel(conn, q.spec.Settings.InFlight); err == nil {
		go w.watch(w.channel.NotifyClose(make(chan *amqp.Error, 1)), w.channel.NotifyCancel(make(chan string, 1)))
		err = w.subscribe()
	}
	if err != nil {
		return nil, errors.Join(err, disconnect(conn))
	}
	q.workers = append(q.workers, w)
	return w, nil
}

func openChannel(conn link, prefetch int) (*amqp.Channel, error) {
	channel, err := conn.Channel()
	if err != nil {
		return nil, err
	}
	return channel, channel.Qos(prefetch, 0, false)
}

// watch passes the broker's reason for ending the subscription on to Next. For a
// consumer timeout, 4.3 cancels the consumer, and older releases close its channel.
func (w *worker) watch(closed <-chan *amqp.Error, cancelled <-chan string) {
	defer close(w.watched)
	for range cancelled {
		w.inbox.Fail(brokers.Evicted("RabbitMQ cancelled the consumer"))
	}
	switch reason := <-closed; {
	case reason == nil:
	case reason.Code == amqp.PreconditionFailed && strings.Contains(reason.Reason, "timed out"):
		w.inbox.Fail(brokers.Evicted("RabbitMQ closed the channel: ack timed out (%d)", reason.Code))
	default:
		w.inbox.Fail(fmt.Errorf("RabbitMQ closed the channel: %w", reason))
	}
}

func (w *worker) tag() string { return fmt.Sprintf("%s.%d", w.name, w.subscriptions) }

func (w *worker) subscribe() error {
	w.subscriptions++
	deliveries, err := w.channel.Consume(w.queue.spec.Name, w.tag(), false, false, false, false, nil)
	if err != nil {
		return explain("subscribing", err)
	}
	drained := make(chan struct{})
	w.drained, w.subscribed = drained, true
	go func() {
		defer close(drained)
		for delivery := range deliveries {
			w.receive(delivery)
		}
	}()
	return nil
}

func (w *worker) receive(delivery amqp.Delivery) {
	if number, err := adapter.Number(delivery.Body); err == nil {
		counts := counters(delivery.Headers, acquiredHeader, failuresHeader)
		w.queue.deliveries.noteDelivery(number, unacked{
			to: w, tag: delivery.DeliveryTag, arrived: time.Now(),
			returns: max(counts[acquiredHeader], counts[failuresHeader]), failures: counts[failuresHeader],
		})
		if delivery.Redelivered {
			w.queue.retractAck(number)
		}
	}
	w.inbox.Put(delivery)
}

// retractAck is for a message that has turned up again. If a worker had acknowledged it, the broker did not take that ack.
func (q *quorumQueue) retractAck(number int) {
	if worker, acked := q.deliveries.takeUnsureAck(number); acked {
		q.spec.Record(runs.Event{
			Kind: runs.KindUnconfirmed, Consumer: worker, Message: runs.Int(number), Verb: "ack",
			Text: fmt.Sprintf("the broker did not take the ack of #%d", number),
		})
	}
}

func (w *worker) isEvicted() bool { return errors.Is(w.inbox.Err(), brokers.ErrEvicted) }

// unlessEvicted excuses a call that failed because a timeout has closed the channel. The call can return before watch has the reason.
func (w *worker) unlessEvicted(err error) error {
	if err != nil && w.channel.IsClosed() {
		<-w.watched
	}
	if w.isEvicted() {
		return nil
	}
	return err
}

// Ping excuses an evicted worker: a request that crosses the broker's closing of the channel costs the whole connection.
func (w *worker) Ping(ctx context.Context) error { return w.unlessEvicted(w.conn.ping(ctx)) }

// Unsubscribe sends the acks that the channel still holds, which a plain close can lose.
func (w *worker) Unsubscribe(ctx context.Context) error {
	defer w.conn.severAfter(ctx)()
	if w.isEvicted() {
		return nil
	}
	return w.unlessEvicted(w.unsubscribe())
}

func (w *worker) unsubscribe() error {
	if !w.subscribed {
		return nil
	}
	w.subscribed = false
	if err := w.channel.Cancel(w.tag(), false); err != nil {
		return fmt.Errorf("cancelling the subscription: %w", err)
	}
	<-w.drained
	return nil
}

// catchUp returns once the queue has applied this worker's answers and has sent
// what they set free. basic.get goes through the queue's log behind them, and
// the next reply on the channel comes behind the deliveries.
func (w *worker) catchUp() error {
	delivery, got, err := w.channel.Get(w.queue.spec.Name, false)
	if err != nil {
		return fmt.Errorf("asking the queue for a message: %w", err)
	}
	if got {
		w.receive(delivery)
	}
	_, err = w.queue.inspect(w.channel)
	return err
}

func (w *worker) Next(ctx context.Context) (_ brokers.Delivery, err error) {
	if w.current, err = w.inbox.Take(ctx); err != nil {
		return brokers.Delivery{}, err
	}
	number, err := adapter.Number(w.current.Body)
	delivery := brokers.Delivery{Number: number, Counters: counters(w.current.Headers, acquiredHeader, failuresHeader)}
	if w.current.Redelivered {
		delivery.Headers = runs.Headers{"redelivered": "true", "delivery-tag": fmt.Sprint(w.current.DeliveryTag)}
	}
	return delivery, err
}

func (w *worker) Ack(context.Context) error {
	return w.answer(func() error {
		// The broker sends no more than in-flight messages ahead of the acks that it has, so older ones have arrived.
		sure := max(len(w.lastAcks)-w.queue.spec.Settings.InFlight, 0)
		number := w.number()
		w.queue.deliveries.noteAck(number, w, w.current.DeliveryTag, w.lastAcks[:sure])
		w.lastAcks = append(w.lastAcks[sure:], number)
		err := w.current.Ack(false)
		if err != nil {
			w.queue.deliveries.takeUnsureAck(number) // the caller records this one as not taken
		}
		return err
	})
}

// number is that of the current delivery, which Next has checked.
func (w *worker) number() int {
	number, _ := adapter.Number(w.current.Body)
	return number
}

func (w *worker) Fail(_ context.Context, verb string) error {
	if verb == adapter.VerbHang {
		return nil
	}
	return w.answer(func() error {
		failures, _ := w.current.Headers[failuresHeader].(int64)
		// Only 4.3 delays a retry, which is all that mayDie matters to, and there a nack does not count.
		mayDie := verb == verbDiscard || verb == verbReject && w.queue.isLastChance(int(failures))
		w.queue.deliveries.noteReturn(w.number(), w, w.current.DeliveryTag, mayDie)
		if verb == verbReject {
			return w.current.Reject(true)
		}
		return w.current.Nack(false, verb != verbDiscard)
	})
}

// isLastChance reports whether one more failure takes a message past the limit.
func (q *quorumQueue) isLastChance(failures int) bool {
	return q.rules.Limit.Set && failures >= q.rules.Limit.N
}

// answer sends nothing after a timeout. On 4.3 that would remove no message, and
// would revive a consumer that the client has forgotten.
func (w *worker) answer(send func() error) error {
	err := w.inbox.Err()
	if err == nil {
		if err = send(); errors.Is(err, amqp.ErrClosed) {
			<-w.watched
			err = cmp.Or(w.inbox.Err(), err)
		}
	}
	if errors.Is(err, brokers.ErrEvicted) {
		return brokers.Refused("too late: %s", err.Error())
	}
	w.inbox.Answered()
	return err
}

func (w *worker) Leave(ctx context.Context) error {
	defer w.conn.severAfter(ctx)()
	err := w.Unsubscribe(ctx)
	w.queue.deliveries.noteGone(w, !w.isEvicted(), w.queue.isLastChance)
	return errors.Join(err, w.unlessEvicted(disconnect(w.conn)), w.awaitGone(ctx))
}

// Crash first lets the prefetch fill, so that what it takes with it does not depend on a race.
func (w *worker) Crash(ctx context.Context) (held []int, err error) {
	defer w.conn.severAfter(ctx)()
	err = adapter.Until(ctx, func() (bool, error) {
		queue, err := w.queue.inspect(w.channel)
		return queue.Messages == 0 || w.inbox.Unanswered() >= w.queue.spec.Settings.InFlight, err
	})
	err = w.unlessEvicted(err)
	_ = w.conn.socket.Close()
	<-w.drained
	w.queue.deliveries.noteGone(w, false, w.queue.isLastChance)
	for _, delivery := range append([]amqp.Delivery{w.current}, w.inbox.Waiting()...) {
		if number, err := adapter.Number(delivery.Body); err == nil {
			held = append(held, number)
		}
	}
	return held, errors.Join(err, w.awaitGone(ctx))
}

// awaitGone returns once the queue has taken back what the worker held.
func (w *worker) awaitGone(ctx context.Context) error {
	q := w.queue
	q.workers = slices.DeleteFunc(q.workers, func(other *worker) bool { return other == w })
	defer q.conn.severAfter(ctx)()
	return adapter.Until(ctx, func() (bool, error) {
		queue, err := q.inspect(q.channel)
		return queue.Consumers <= len(q.workers), err
	})
}
