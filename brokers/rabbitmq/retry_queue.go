package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// retryQueue is where the consumers of a stream set messages aside. Any goroutine may use it.
type retryQueue struct {
	spec brokers.Spec

	mu      sync.Mutex
	channel *amqp.Channel
}

func (r *retryQueue) name() string { return retryQueueName(r.spec) }

// declare makes the queue if the run has a use for it.
func (r *retryQueue) declare(s *session) (err error) {
	if r.spec = s.spec; s.spec.Settings.OnFail != adapter.VerbSetAside {
		return nil
	}
	if err := s.declareSideQueue(r.name()); err != nil {
		return err
	}
	if r.channel, err = s.conn.Channel(); err != nil {
		return err
	}
	return r.channel.Confirm(false)
}

// movePast skips a failed message or sets it aside. advance moves the reader's offset.
func (r *retryQueue) movePast(ctx context.Context, verb, reader string, number, offset int, advance func(context.Context) error) error {
	verdict := adapter.Skipped(reader, number, offset)
	if verb == adapter.VerbSetAside {
		if err := r.roundTrip(ctx, number); err != nil {
			return fmt.Errorf("copying to the retry queue: %w", err)
		}
		verdict = adapter.SetAside(reader, number, "the retry queue")
	}
	err := advance(ctx)
	if err == nil {
		r.spec.Record(verdict)
	}
	return err
}

func (r *retryQueue) roundTrip(ctx context.Context, number int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	confirm, err := r.channel.PublishWithDeferredConfirmWithContext(ctx, "", r.name(), false, false, persistent(brokers.Message{Number: number}))
	if err != nil {
		return err
	}
	if confirmed, err := confirm.WaitContext(ctx); !confirmed {
		if r.channel.IsClosed() {
			err = errConnectionLost
		}
		return errors.Join(errors.New("RabbitMQ did not confirm the copy"), err)
	}
	return adapter.Until(ctx, func() (bool, error) {
		_, got, err := r.channel.Get(r.name(), true)
		return got, err
	})
}
