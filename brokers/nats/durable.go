package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// The advisories by which the server says that it is done with a message.
var advisoryFates = []struct {
	name string
	fate runs.Fate
}{
	{"MAX_DELIVERIES", runs.Exhausted},
	{"MSG_TERMINATED", runs.Terminated},
}

// reader is a durable pull consumer.
type reader struct {
	*stream
	name    string
	durable jetstream.Consumer
	members int
	hosting atomic.Bool // then a follower has the verdicts

	mu         sync.Mutex
	advisories int
}

func (s *stream) NewReader(ctx context.Context, name string) (brokers.Reader, error) {
	if s.spec.Settings.Limit.Count.Is(0) {
		s.spec.Record(adapter.Notice("max_deliver 0 means no limit"))
	}
	if s.access.lacksEvents() {
		s.spec.Record(adapter.Warning("advisories", "%s", eventsAdvice))
	}
	r := &reader{stream: s, name: name}
	for _, kind := range advisoryFates {
		subject := fmt.Sprintf("%s.ADVISORY.CONSUMER.%s.%s.%s", s.access.events(), kind.name, streamName(s.spec), name)
		_, err := s.control.Conn().Subscribe(subject, func(m *nats.Msg) { r.advised(kind.name, kind.fate, m.Data) })
		if err != nil {
			return nil, fmt.Errorf("subscribing to advisories: %w", err)
		}
	}
	return r, r.createDurable(ctx)
}

func (r *reader) createDurable(ctx context.Context) (err error) {
	settings := r.spec.Settings
	config := jetstream.ConsumerConfig{
		Durable: r.name, DeliverPolicy: jetstream.DeliverAllPolicy, AckPolicy: jetstream.AckExplicitPolicy,
		MaxDeliver: settings.Limit.Count.N, MaxAckPending: settings.MaxAckPending, AckWait: settings.AckTimeout, BackOff: settings.Backoff,
	}
	if settings.Limit.None {
		config.MaxDeliver = -1
	}
	r.durable, err = r.handle.CreateConsumer(ctx, config)
	if hasCode(err, errMaxAckPending) && config.MaxAckPending == defaultMaxAckPending {
		// With none given, the server takes the most that the account allows, as it does for any client.
		config.MaxAckPending = 0
		r.durable, err = r.handle.CreateConsumer(ctx, config)
		if err == nil {
			r.spec.Record(adapter.Warning("max-ack-pending", "max_ack_pending is %d in this run, since the account does not allow %d",
				r.durable.CachedInfo().Config.MaxAckPending, defaultMaxAckPending))
		}
	}
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == errSecondConsumer {
		return brokers.Refused("%s (error %d)", api.Description, api.ErrorCode)
	}
	return explain("creating the durable consumer", err)
}

func (r *reader) advised(name string, fate runs.Fate, data []byte) {
	var advisory advisory
	if err := json.Unmarshal(data, &advisory); err != nil {
		r.spec.Record(adapter.Notice("unreadable %s advisory: %v", name, err))
		return
	}
	number, known := r.numberAt(advisory.Sequence)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advisories++
	r.spec.Record(adapter.ReaderGauge(r.name, "advisories", r.advisories))
	// Our own terms give no reason. The server gives one when storage loses a message in flight.
	if advisory.Reason != "" {
		r.spec.Record(adapter.Notice("sequence %d: %s", advisory.Sequence, advisory.Reason))
		return
	}
	if r.hosting.Load() {
		return
	}
	if !known {
		r.spec.Record(adapter.Notice("%s for sequence %d", name, advisory.Sequence))
		return
	}
	r.spec.Record(adapter.Notice("%s #%d", name, number))
	r.spec.Record(adapter.Verdict(r.name, number, fate,
		fmt.Sprintf("the server sent a %s advisory for stream sequence %d, deliveries %d", name, advisory.Sequence, advisory.Deliveries)))
}

func (r *reader) Rules() runs.Rules {
	config, rules := r.durable.CachedInfo().Config, runs.Rules{}
	if config.MaxDeliver > 0 {
		rules.Limit, rules.Deliveries = runs.Int(config.MaxDeliver), config.MaxDeliver
	}
	// The first step of a backoff takes the place of ack_wait.
	if r.spec.Settings.AckTimeout > 0 || len(config.BackOff) > 0 {
		rules.TimeoutMillis = config.AckWait.Milliseconds()
	}
	return rules
}

// AwaitAssignments has nothing to wait for: whoever pulls gets the next message.
func (r *reader) AwaitAssignments(context.Context) error { return nil }

func (r *reader) Observe(ctx context.Context) error {
	_, _, err := r.read(ctx)
	return err
}

func (r *reader) read(ctx context.Context) (*jetstream.ConsumerInfo, jetstream.StreamState, error) {
	durable, err := r.durable.Info(ctx)
	if err != nil {
		return nil, jetstream.StreamState{}, explain("reading the consumer's state", err)
	}
	state, err := r.state(ctx)
	if err != nil {
		return nil, state, err
	}
	floor := adapter.Position(r.name, 0, int(durable.AckFloor.Stream))
	floor.Name = "ack floor"
	r.spec.Record(floor)
	r.spec.Record(adapter.ReaderGauge(r.name, "pending", int(durable.NumPending)))
	r.spec.Record(adapter.ReaderGauge(r.name, brokers.GaugeAckPending, durable.NumAckPending))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spec.Record(adapter.ReaderGauge(r.name, "advisories", r.advisories))
	return durable, state, nil
}

func (r *reader) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	durable, state, err := r.read(ctx)
	if err != nil {
		return brokers.Audit{}, err
	}
	// The pending count lags a publish, so it proves nothing until delivery has passed the last message.
	reachedEnd, err := r.holdsNothingFrom(ctx, durable.Delivered.Stream+1, state)
	if err != nil {
		return brokers.Audit{}, err
	}
	return brokers.Audit{
		Drained: reachedEnd && durable.NumPending == 0 && durable.NumAckPending == 0,
		Left:    runs.Int(int(durable.NumPending) + durable.NumAckPending),
		Evidence: fmt.Sprintf("the consumer has %d pending and %d awaiting an ack, and the stream holds %d",
			durable.NumPending, durable.NumAckPending, state.Msgs),
	}, nil
}

// Rewind replaces the durable with a new one that delivers all that the stream still holds.
func (r *reader) Rewind(ctx context.Context) error {
	if err := r.handle.DeleteConsumer(ctx, r.name); err != nil {
		return explain("deleting the durable consumer", err)
	}
	if err := r.createDurable(ctx); err != nil {
		return err
	}
	r.spec.Record(adapter.Notice("new durable, deliver all"))
	return nil
}
