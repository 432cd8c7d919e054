package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// holdConnection keeps a slow member's connection open. Closing it would release its records.
const holdConnection = 10 * time.Minute

type shareMember struct {
	member
	group      *shareGroup
	unanswered bool

	mu     sync.Mutex
	ackErr error // set by the client's callback
}

func (g *shareGroup) Join(_ context.Context, name string) (_ brokers.Consumer, err error) {
	m := &shareMember{member: member{name: name}, group: g}
	m.client, err = g.connect(name,
		kgo.ShareGroup(g.group), kgo.ConsumeTopics(g.spec.Name), kgo.ConnIdleTimeout(holdConnection),
		kgo.ShareMaxRecords(int32(g.spec.Settings.InFlight)),
		// By default the client acquires records ahead of the poll, which would hold more than in-flight says.
		kgo.MaxConcurrentFetches(0),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.ackErr = errors.Join(m.ackErr, results.Error())
		}),
	)
	if err != nil {
		return nil, err
	}
	g.members++
	return m, nil
}

// Next takes all that the broker has acquired for this member, since the client
// accepts whatever is unanswered at the next poll.
func (m *shareMember) Next(ctx context.Context) (brokers.Delivery, error) {
	// Now and then the client slips in a fetch just as a poll returns. That can put a release
	// behind later records, so the run says when it happened.
	if early := m.client.BufferedFetchRecords(); early > 0 && len(m.polled) == 0 {
		m.group.spec.Record(adapter.Notice("%s fetched %d ahead of its poll", m.name, early))
	}
	delivery, err := m.next(ctx, 0)
	if err == nil {
		m.unanswered = true
		delivery.Counters = runs.Counters{"delivery count": int(m.current.DeliveryCount())}
	}
	return delivery, err
}

func (m *shareMember) Ack(ctx context.Context) error { return m.answer(ctx, kgo.AckAccept) }

func (m *shareMember) Fail(ctx context.Context, verb string) error {
	if verb == verbReject {
		return m.answer(ctx, kgo.AckReject)
	}
	return m.answer(ctx, kgo.AckRelease)
}

// answer waits for the broker, which passes over a record whose release it is still storing.
func (m *shareMember) answer(ctx context.Context, status kgo.AckStatus) error {
	m.current.Ack(status)
	m.unanswered = false
	if err := m.client.FlushAcks(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.ackErr
	m.ackErr = nil
	if errors.Is(err, kerr.InvalidRecordState) {
		return brokers.Refused("%s, the record's lock had expired", kerr.InvalidRecordState.Message)
	}
	return err
}

func (m *shareMember) Leave(ctx context.Context) error {
	m.group.members--
	if m.unanswered {
		m.current.Ack(kgo.AckRelease)
	}
	for _, record := range m.polled {
		record.Ack(kgo.AckRelease)
	}
	return m.leave(ctx)
}
