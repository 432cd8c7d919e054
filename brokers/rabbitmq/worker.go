package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"slices"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// worker is a consumer of a quorum queue.
type worker struct {
	queue   *quorumQueue
	name    string
	conn    *amqp.Connection
	channel *amqp.Channel
	inbox   *inbox
	current amqp.Delivery

	// These belong to the goroutine that calls the reader.
	subscriptions int
	drained       chan struct{} // closed once the subscription's last delivery is in the inbox
}

func (q *quorumQueue) Join(_ context.Context, name string) (brokers.Consumer, error) {
	conn, err := connect(q.at, q.spec.Name+"-"+name)
	if err != nil {
		return nil, err
	}
	w := &worker{queue: q, name: name, conn: conn, inbox: newInbox()}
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

func openChannel(conn *amqp.Connection, prefetch int) (*amqp.Channel, error) {
	channel, err := conn.Channel()
	if err != nil {
		return nil, err
	}
	return channel, channel.Qos(prefetch, 0, false)
}

// watch passes the broker's reason for ending the subscription on to Next.
func (w *worker) watch(closed <-chan *amqp.Error, cancelled <-chan string) {
	for range cancelled {
		w.inbox.fail(errors.New("RabbitMQ cancelled the consumer"))
	}
	if reason := <-closed; reason != nil {
		w.inbox.fail(fmt.Errorf("RabbitMQ closed the channel: %w", reason))
	}
}

func (w *worker) tag() string { return fmt.Sprintf("%s.%d", w.name, w.subscriptions) }

func (w *worker) subscribe() error {
	w.subscriptions++
	deliveries, err := w.channel.Consume(w.queue.spec.Name, w.tag(), false, false, false, false, nil)
	if err != nil {
		return fmt.Errorf("subscribing: %w", err)
	}
	drained := make(chan struct{})
	w.drained = drained
	go func() {
		defer close(drained)
		for delivery := range deliveries {
			w.inbox.put(delivery)
		}
	}()
	return nil
}

func (w *worker) unsubscribe() error {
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
		w.inbox.put(delivery)
	}
	_, err = w.queue.ready(w.channel)
	return err
}

func (w *worker) Next(ctx context.Context) (_ brokers.Delivery, err error) {
	if w.current, err = w.inbox.take(ctx); err != nil {
		return brokers.Delivery{}, err
	}
	number, err := adapter.Number(w.current.Body)
	return brokers.Delivery{Number: number, Counters: counters(w.current.Headers, "x-acquired-count", "x-delivery-count")}, err
}

func (w *worker) Ack(context.Context) error {
	defer w.inbox.answered()
	return w.current.Ack(false)
}

func (w *worker) Fail(_ context.Context, verb string) error {
	defer w.inbox.answered()
	if verb == verbReject {
		return w.current.Reject(true)
	}
	return w.current.Nack(false, verb != verbDiscard)
}

// Leave cancels before it closes: a plain close can lose acks that the channel still holds.
func (w *worker) Leave(context.Context) error {
	w.queue.workers = slices.DeleteFunc(w.queue.workers, func(other *worker) bool { return other == w })
	return errors.Join(w.unsubscribe(), disconnect(w.conn))
}
