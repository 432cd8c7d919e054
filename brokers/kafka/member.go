package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// member is what consumers of both kinds of group share: a client, and the
// records of its last poll.
type member struct {
	name    string
	client  *kgo.Client
	polled  []*kgo.Record // not yet handed to the handler
	current *kgo.Record
}

// next hands out the polled records one by one, and polls for up to most when they run out.
func (m *member) next(ctx context.Context, most int) (delivery brokers.Delivery, err error) {
	for len(m.polled) == 0 {
		fetches := m.client.PollRecords(ctx, most)
		m.polled = fetches.Records()
		delivery.Fetched = len(m.polled)
		if err := unlessRetriable(fetches.Err()); err != nil {
			return delivery, err
		}
	}
	m.current, m.polled = m.polled[0], m.polled[1:]
	delivery.Number, err = adapter.Number(m.current.Value)
	return delivery, err
}

func (m *member) leave(ctx context.Context) error {
	defer m.client.Close()
	return m.client.LeaveGroupContext(ctx)
}

func assigned(consumer string, partitions []int32) runs.Event {
	event := runs.Event{Kind: runs.KindAssign, Consumer: consumer}
	for _, partition := range partitions {
		event.Partitions = append(event.Partitions, int(partition))
	}
	slices.Sort(event.Partitions)
	return event
}

func (t *topic) newGroup(reader string) string {
	group := t.spec.Name + "-" + reader
	t.groups = append(t.groups, group)
	return group
}

func (t *topic) deleteGroup(ctx context.Context, group string) error {
	// The coordinator may not have heard yet that the last member has left.
	err := adapter.Until(ctx, func() (bool, error) {
		_, err := t.admin.DeleteGroup(ctx, group)
		if errors.Is(err, kerr.NonEmptyGroup) {
			return false, nil
		}
		return true, err
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return fmt.Errorf("deleting the group %s: %w", group, err)
	}
	return nil
}

// rewound reports the outcome of resetting a group's offsets.
func (t *topic) rewound(err error) error {
	if errors.Is(err, kerr.NonEmptyGroup) || errors.Is(err, kerr.UnknownMemberID) {
		code, _ := errors.AsType[*kerr.Error](err)
		return brokers.Refused("%s while members are active", code.Message)
	}
	if err == nil {
		t.spec.Record(adapter.Notice("offsets reset to the start"))
	}
	return explain("resetting the group's offsets", err, "")
}

// progress is how far a group has got, as its coordinator tells it.
type progress struct {
	offsets []int // by partition
	lag     int
}

func (p progress) record(record func(runs.Event), reader string) {
	for partition, offset := range p.offsets {
		record(adapter.Position(reader, partition, offset))
	}
	record(adapter.Gauge("lag", p.lag))
}

func (p progress) audit(offsetName string) brokers.Audit {
	const listed = 8
	offsets := strings.Trim(fmt.Sprint(p.offsets[:min(len(p.offsets), listed)]), "[]")
	if len(p.offsets) > listed {
		offsets += " ..."
	}
	verb := " is "
	if len(p.offsets) > 1 {
		verb = "s are "
	}
	return brokers.Audit{Drained: p.lag == 0, Evidence: fmt.Sprintf("the group's lag is %d, and its %s%s%s", p.lag, offsetName, verb, offsets)}
}
