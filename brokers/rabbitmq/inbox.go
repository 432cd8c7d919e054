package rabbitmq

import (
	"context"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"
)

// inbox holds a worker's prefetched deliveries. Unlike the client's own buffer
// it can be counted, and it outlives a subscription.
type inbox struct {
	changed chan struct{}

	mu       sync.Mutex
	waiting  []amqp.Delivery
	received int
	answers  int
	err      error
}

func newInbox() *inbox { return &inbox{changed: make(chan struct{}, 1)} }

func (in *inbox) put(delivery amqp.Delivery) {
	in.change(func() {
		in.waiting = append(in.waiting, delivery)
		in.received++
	})
}

func (in *inbox) fail(err error) { in.change(func() { in.err = err }) }

func (in *inbox) answered() { in.change(func() { in.answers++ }) }

func (in *inbox) change(apply func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	apply()
	select {
	case in.changed <- struct{}{}:
	default:
	}
}

func (in *inbox) take(ctx context.Context) (amqp.Delivery, error) {
	for ctx.Err() == nil {
		if delivery, ok, err := in.tryTake(); ok || err != nil {
			return delivery, err
		}
		select {
		case <-in.changed:
		case <-ctx.Done():
		}
	}
	return amqp.Delivery{}, ctx.Err()
}

func (in *inbox) tryTake() (delivery amqp.Delivery, ok bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.err != nil || len(in.waiting) == 0 {
		return delivery, false, in.err
	}
	delivery, in.waiting = in.waiting[0], in.waiting[1:]
	return delivery, true, nil
}

func (in *inbox) arrivals() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.received
}

func (in *inbox) unanswered() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.received - in.answers
}
