package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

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
	*driver
	name    string
	durable jetstream.Consumer

	mu         sync.Mutex
	numbers    map[uint64]int // of the messages that await an ack, by stream sequence
	advisories int
}

func (d *driver) NewReader(ctx context.Context, name string) (brokers.Reader, error) {
	if d.spec.Settings.Limit.Count.Is(0) {
		d.spec.Record(adapter.Notice("max_deliver 0 means no limit"))
	}
	r := &reader{driver: d, name: name, numbers: map[uint64]int{}}
	for _, kind := range advisoryFates {
		subject := fmt.Sprintf("$JS.EVENT.ADVISORY.CONSUMER.%s.%s.%s", kind.name, d.spec.Name, name)
		_, err := d.control.Conn().Subscribe(subject, func(m *nats.Msg) { r.advised(kind.name, kind.fate, m.Data) })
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
		MaxDeliver: settings.Limit.Count.N, MaxAckPending: settings.MaxAckPending,
	}
	if settings.Limit.None {
		config.MaxDeliver = -1
	}
	r.durable, err = r.stream.CreateConsumer(ctx, config)
	return explain("creating the durable consumer", err)
}

func (r *reader) advised(name string, fate runs.Fate, data []byte) {
	var advisory struct {
		Sequence   uint64 `json:"stream_seq"`
		Deliveries int    `json:"deliveries"`
	}
	if err := json.Unmarshal(data, &advisory); err != nil {
		r.spec.Record(adapter.Notice("unreadable %s advisory: %v", name, err))
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advisories++
	r.spec.Record(adapter.Gauge("advisories", r.advisories))
	number, known := r.numbers[advisory.Sequence]
	if !known {
		r.spec.Record(adapter.Notice("%s for sequence %d", name, advisory.Sequence))
		return
	}
	r.spec.Record(adapter.Notice("%s #%d", name, number))
	r.spec.Record(adapter.Verdict(r.name, number, fate,
		fmt.Sprintf("the server sent a %s advisory for stream sequence %d, deliveries %d", name, advisory.Sequence, advisory.Deliveries)))
}

func (r *reader) remember(sequence uint64, number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.numbers[sequence] = number
}

func (r *reader) forget(sequence uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.numbers, sequence)
}

func (r *reader) Rules() runs.Rules {
	if limit := r.durable.CachedInfo().Config.MaxDeliver; limit > 0 {
		return runs.Rules{Limit: runs.Int(limit), Deliveries: limit}
	}
	return runs.Rules{}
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
	stream, err := r.stream.Info(ctx)
	if err != nil {
		return nil, jetstream.StreamState{}, explain("reading the stream's state", err)
	}
	r.spec.Record(adapter.Gauge("stored", int(stream.State.Msgs)))
	r.spec.Record(adapter.Gauge("pending", int(durable.NumPending)))
	r.spec.Record(adapter.Gauge("ack_pending", durable.NumAckPending))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spec.Record(adapter.Gauge("advisories", r.advisories))
	return durable, stream.State, nil
}

func (r *reader) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	durable, stream, err := r.read(ctx)
	if err != nil {
		return brokers.Audit{}, err
	}
	// The pending count lags a publish, so it proves nothing until delivery has
	// passed the last message. A work queue may have deleted its last ones.
	reachedEnd := durable.Delivered.Stream >= stream.LastSeq
	if !reachedEnd && r.retention == jetstream.WorkQueuePolicy {
		if reachedEnd, err = r.nothingStoredAfter(ctx, durable.Delivered.Stream); err != nil {
			return brokers.Audit{}, err
		}
	}
	return brokers.Audit{
		Drained: reachedEnd && durable.NumPending == 0 && durable.NumAckPending == 0,
		Evidence: fmt.Sprintf("the consumer has %d pending and %d awaiting an ack, and the stream holds %d",
			durable.NumPending, durable.NumAckPending, stream.Msgs),
	}, nil
}

func (r *reader) nothingStoredAfter(ctx context.Context, sequence uint64) (bool, error) {
	_, err := r.stream.GetMsg(ctx, sequence+1, jetstream.WithGetMsgSubject(r.spec.Name+".>"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return true, nil
	}
	return false, explain("looking for undelivered messages", err)
}

// Rewind replaces the durable with a new one that delivers all that the stream still holds.
func (r *reader) Rewind(ctx context.Context) error {
	if err := r.stream.DeleteConsumer(ctx, r.name); err != nil {
		return explain("deleting the durable consumer", err)
	}
	if err := r.createDurable(ctx); err != nil {
		return err
	}
	r.spec.Record(adapter.Notice("new durable, deliver all"))
	return nil
}
