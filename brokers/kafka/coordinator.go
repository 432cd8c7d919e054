package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// group is what readers of both kinds share.
type group struct {
	*driver
	reader, id string
}

func (d *driver) newGroup(reader string) group { return group{d, reader, groupID(d.spec, reader)} }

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
