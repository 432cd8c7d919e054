package probes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
)

// restartDelay is how long a consumer is down after a crash or an eviction.
const restartDelay = 100 * time.Millisecond

// member is one consumer with its handler. It keeps its name and place however often it comes and goes.
type member struct {
	*stage
	name string
	team string // the reader that the scenario started it for
	crew *crew

	// These are the engine's. A member is present from its start step to its stop step.
	present bool
	cancel  context.CancelFunc // nil unless its handler was started
	done    chan struct{}

	// consumer is nil while it is not attached. It belongs to the handler while that runs.
	consumer brokers.Consumer
	// answers is the context of the handler's answers. A new one for each would slow a loop by some percent.
	answers    context.Context
	endAnswers context.CancelFunc
}

// answerContext is that of call, with up to a second less.
func (m *member) answerContext(ctx context.Context) context.Context {
	if m.answers != nil {
		if deadline, _ := m.answers.Deadline(); time.Until(deadline) > m.patience-time.Second {
			return m.answers
		}
		m.endAnswers()
	}
	m.answers, m.endAnswers = context.WithTimeout(context.WithoutCancel(ctx), m.patience)
	return m.answers
}

func (m *member) join(ctx context.Context) error {
	// The join comes first in the journal because the broker may assign partitions at once.
	joined := runs.Event{Kind: runs.KindJoin, Reader: m.crew.name, Consumer: m.name}
	if m.team != mainReader {
		joined.Name = m.team
	}
	m.journal.Record(joined)
	err := m.inTurn(ctx, func(ctx context.Context) error {
		consumer, err := m.crew.reader.Join(ctx, m.name)
		if err == nil {
			m.consumer = consumer
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("attaching %s: %w", m.name, err)
	}
	return nil
}

// leave needs the turn.
func (m *member) leave(ctx context.Context, reason, text string) error {
	consumer := m.consumer
	m.consumer = nil
	m.journal.Record(runs.Event{Kind: runs.KindLeave, Consumer: m.name, Name: reason, Text: text})
	if err := consumer.Leave(ctx); err != nil {
		return fmt.Errorf("detaching %s: %w", m.name, err)
	}
	return nil
}

// run starts the handler, unless it has been started.
func (m *member) run(ctx context.Context) {
	if m.cancel != nil {
		return
	}
	ctx, m.cancel = context.WithCancel(ctx)
	m.done = make(chan struct{})
	// A lull counts from now.
	m.crew.begin()
	m.crew.end()
	go func() {
		defer close(m.done)
		for ctx.Err() == nil && m.consumer != nil {
			if err := m.handleNext(ctx); err != nil {
				m.breakOff(fmt.Errorf("consumer %s: %w", m.name, err))
				return
			}
		}
	}()
}

// hasStopped reports whether the handler has ended by itself.
func (m *member) hasStopped() bool {
	select {
	case <-m.done:
		return m.cancel != nil
	default:
		return false
	}
}

// halt ends the handlers, all at once.
func halt(members []*member) {
	for _, m := range members {
		if m.cancel != nil {
			m.cancel()
		}
	}
	for _, m := range members {
		if m.cancel != nil {
			<-m.done
			m.cancel = nil
		}
	}
}

// handleNext is the handler. Each answer is journalled before it is sent, or its
// effect on another consumer could appear in the journal ahead of it.
func (m *member) handleNext(ctx context.Context) error {
	delivery, err := m.consumer.Next(ctx)
	if ctx.Err() != nil {
		return nil
	}
	m.crew.begin()
	defer m.crew.end()
	if errors.Is(err, brokers.ErrEvicted) {
		return m.comeBack(ctx, m.inTurn(ctx, func(ctx context.Context) error { return m.leave(ctx, runs.LeftEvicted, err.Error()) }))
	}
	if err != nil {
		return err
	}

	event := runs.Event{Consumer: m.name, Message: runs.Int(delivery.Number), Attempt: m.crew.countAttempt(delivery.Number)}
	if most := m.plan.settings.maxAttempts; most > 0 && event.Attempt > most {
		m.abort(errMaxAttempts)
		return nil
	}
	m.recordDelivery(event, delivery)
	if m.plan.fails(delivery.Number, event.Attempt) && !m.fixed.Load() {
		return m.fail(ctx, event)
	}
	if !sleep(ctx, m.plan.work(delivery.Number, event.Attempt)) {
		return nil
	}
	event.Kind, event.Verb = runs.KindAck, m.plan.setup.Ack
	m.journal.Record(event)
	return m.send(ctx, event, m.consumer.Ack)
}

func (m *member) recordDelivery(event runs.Event, delivery brokers.Delivery) {
	m.curtain.RLock()
	defer m.curtain.RUnlock()
	event.Kind, event.Count, event.Counters = runs.KindDeliver, delivery.Fetched, delivery.Counters
	event.Headers = delivery.Headers
	m.journal.Record(event)
}

func (m *member) fail(ctx context.Context, event runs.Event) error {
	verb := m.plan.verb
	event.Kind, event.Verb = runs.KindFail, verb.Word
	m.journal.Record(event)
	switch verb.Then {
	case brokers.Stops:
		return m.inTurn(ctx, func(ctx context.Context) error { return m.leave(ctx, runs.LeftStopped, "halted") })
	case brokers.Crashes:
		return m.comeBack(ctx, m.crash(ctx))
	case brokers.Stalls:
		<-ctx.Done()
		return nil
	}
	err := m.send(ctx, event, func(ctx context.Context) error { return m.consumer.Fail(ctx, verb.Name) })
	if err == nil && verb.Then == brokers.Retries {
		sleep(ctx, m.plan.settings.RetryDelay)
	}
	return err
}

// send gives an answer. One that the broker declines is a finding, and no fault.
func (m *member) send(ctx context.Context, event runs.Event, answer func(context.Context) error) error {
	err := m.impatient(answer(m.answerContext(ctx)))
	if err == nil {
		return nil
	}
	event.Text = fmt.Sprintf("%s of #%d failed: %v", event.Verb, event.Message.N, err)
	if event.Kind == runs.KindAck {
		event.Kind = runs.KindUnconfirmed
	} else {
		event.Kind = runs.KindNotice
	}
	m.journal.Record(event)
	if errors.Is(err, brokers.ErrRefused) {
		return nil
	}
	return err
}

func (m *member) crash(ctx context.Context) error {
	m.curtain.Lock()
	defer m.curtain.Unlock()
	return m.inTurn(ctx, func(ctx context.Context) error {
		held, err := m.consumer.Crash(ctx)
		m.consumer = nil
		m.journal.Record(runs.Event{
			Kind: runs.KindLeave, Consumer: m.name, Name: runs.LeftCrashed, Held: held, Text: "crashed, holding #" + report.Ranges(held),
		})
		return err
	})
}

// comeBack joins again, unless going down went wrong.
func (m *member) comeBack(ctx context.Context, down error) error {
	if down != nil || !sleep(ctx, restartDelay) {
		return down
	}
	return m.join(ctx)
}

// sleep reports whether it got to the end.
func sleep(ctx context.Context, length time.Duration) bool {
	if length == 0 {
		return true
	}
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
