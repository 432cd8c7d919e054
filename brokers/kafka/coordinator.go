package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// removableGroup is a group of either kind, as cleaning up sees it.
type removableGroup interface {
	id() string
	// dismissDead takes crashed members off the group's list, which keeps them for a whole session timeout.
	dismissDead(ctx context.Context) error
}

// group is what readers of both kinds share.
type group struct {
	*driver
	reader string
}

func (g group) id() string { return g.spec.Name + "-" + g.reader }

func (d *driver) deleteGroup(ctx context.Context, g removableGroup) error {
	// The coordinator may not have heard yet that the last member has left.
	err := adapter.Until(ctx, func() (bool, error) {
		_, err := d.admin.DeleteGroup(ctx, g.id())
		if errors.Is(err, kerr.NonEmptyGroup) {
			return false, g.dismissDead(ctx)
		}
		return true, err
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return fmt.Errorf("deleting the group %s: %w", g.id(), err)
	}
	return nil
}

// rewound reports the outcome of resetting a group's offsets.
func (g group) rewound(err error) error {
	if errors.Is(err, kerr.NonEmptyGroup) || errors.Is(err, kerr.UnknownMemberID) {
		code, _ := errors.AsType[*kerr.Error](err)
		return brokers.Refused("%s while members are active", code.Message)
	}
	if err == nil {
		g.spec.Record(adapter.Notice("offsets reset to the start"))
	}
	return explain("resetting the group's offsets", err, "")
}

// progress is how far a group has got, as its coordinator tells it.
type progress struct {
	offsets []int // by partition
	lag     int
}

func (g group) record(ctx context.Context, p progress) error {
	for partition, offset := range p.offsets {
		g.spec.Record(adapter.Position(g.reader, partition, offset))
	}
	g.spec.Record(adapter.ReaderGauge(g.reader, "lag", p.lag))
	return g.recordSize(ctx)
}

func (p progress) audit(offsetName string) brokers.Audit {
	return brokers.Audit{Drained: p.lag == 0, Evidence: fmt.Sprintf("the group's lag is %d, and its %s", p.lag, adapter.Figures(offsetName, p.offsets))}
}
