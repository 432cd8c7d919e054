package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// groupHeartbeat is how soon a member learns of a rebalance. The client's default is 3 s.
const groupHeartbeat = 100 * time.Millisecond

type groupDriver struct{ *topic }

func (d groupDriver) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	return &consumerGroup{topic: d.topic, name: name, group: d.newGroup(name), held: map[string][]int32{}}, nil
}

// consumerGroup speaks the classic protocol with the range assignor, as the Java client does by default.
type consumerGroup struct {
	*topic
	name, group string

	mu   sync.Mutex
	held map[string][]int32 // partitions by consumer, as each client knows them
}

func (g *consumerGroup) Rules() runs.Rules { return runs.Rules{Offsets: true} }

func (g *consumerGroup) Join(_ context.Context, name string) (brokers.Consumer, error) {
	hold := func(partitions []int32) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.held[name] = partitions
	}
	hold(nil)
	client, err := g.connect(name,
		kgo.ConsumerGroup(g.group), kgo.ConsumeTopics(g.spec.Name), kgo.DisableAutoCommit(),
		kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(groupHeartbeat),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
			g.spec.Record(assigned(name, topics[g.spec.Name]))
			hold(slices.Sorted(slices.Values(topics[g.spec.Name])))
		}),
		kgo.OnPartitionsRevoked(func(context.Context, *kgo.Client, map[string][]int32) { hold(nil) }),
	)
	if err != nil {
		return nil, err
	}
	return &groupMember{member: member{name: name, client: client}, group: g}, nil
}

func (g *consumerGroup) AwaitAssignments(ctx context.Context) error {
	return adapter.Until(ctx, func() (bool, error) {
		groups, err := g.admin.DescribeGroups(ctx, g.group)
		if err != nil {
			return false, unlessRetriable(err)
		}
		return g.agrees(groups[g.group]), nil
	})
}

// agrees reports whether the group is stable and every client knows the share that the coordinator gave it.
func (g *consumerGroup) agrees(described kadm.DescribedGroup) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	dealt := 0
	for _, m := range described.Members {
		var partitions []int32
		if assignment, ok := m.Assigned.AsConsumer(); ok && len(assignment.Topics) > 0 {
			partitions = slices.Sorted(slices.Values(assignment.Topics[0].Partitions))
		}
		if !slices.Equal(partitions, g.held[m.ClientID]) {
			return false
		}
		dealt += len(partitions)
	}
	return described.State == "Stable" && len(described.Members) == len(g.held) && dealt == len(g.ends)
}

func (g *consumerGroup) Observe(ctx context.Context) error {
	_, err := g.Audit(ctx, nil)
	return err
}

func (g *consumerGroup) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	committed, err := g.admin.FetchOffsets(ctx, g.group)
	if err == nil {
		err = committed.Error()
	}
	if err != nil {
		return brokers.Audit{}, explain("fetching the committed offsets", err, "")
	}
	var p progress
	for partition, end := range g.ends {
		offset, _ := committed.Lookup(g.spec.Name, int32(partition))
		// A partition with no commit is read from its start.
		next := max(int(offset.At), 0)
		p.offsets, p.lag = append(p.offsets, next), p.lag+end-next
	}
	p.record(g.spec.Record, g.name)
	return p.audit("committed offset"), nil
}

func (g *consumerGroup) Rewind(ctx context.Context) error {
	start, err := g.logStart(ctx)
	if err == nil {
		var committed kadm.OffsetResponses
		if committed, err = g.admin.CommitOffsets(ctx, g.group, start); err == nil {
			err = committed.Error()
		}
	}
	return g.rewound(err)
}

type groupMember struct {
	member
	group *consumerGroup
}

func (m *groupMember) Next(ctx context.Context) (brokers.Delivery, error) {
	delivery, err := m.next(ctx, m.group.spec.Settings.InFlight)
	if err == nil {
		delivery.Counters = runs.Counters{"offset": int(m.current.Offset)}
	}
	return delivery, err
}

func (m *groupMember) Ack(ctx context.Context) error {
	err := m.client.CommitRecords(ctx, m.current)
	if errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) {
		return brokers.Refused("%w", err)
	}
	return err
}

// Fail seeks back. The rest of that partition's poll lies behind the record and
// is fetched again; the other partitions carry on.
func (m *groupMember) Fail(context.Context, string) error {
	failed := m.current
	m.polled = slices.DeleteFunc(m.polled, func(r *kgo.Record) bool { return r.Partition == failed.Partition })
	m.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{
		failed.Topic: {failed.Partition: {Epoch: -1, Offset: failed.Offset}},
	})
	return nil
}

func (m *groupMember) Leave(ctx context.Context) error {
	err := m.leave(ctx)
	m.group.mu.Lock()
	defer m.group.mu.Unlock()
	delete(m.group.held, m.name)
	return err
}
