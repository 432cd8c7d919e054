package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// group is what readers of both kinds share.
type group struct {
	*driver
	reader, id string
	unsure     *unsureAcks
}

// unsureAcks are the messages whose ack failed in a way that the broker may still have acted on.
type unsureAcks struct {
	mu      sync.Mutex
	numbers []int
}

func (u *unsureAcks) add(record *kgo.Record) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if number, err := numberOf(record); err == nil {
		u.numbers = append(u.numbers, number)
	}
}

// verdict is for a message that the group is past, although no ack of it was confirmed.
func (g group) verdict(m brokers.Message, fate runs.Fate, evidence string) runs.Event {
	g.unsure.mu.Lock()
	defer g.unsure.mu.Unlock()
	if slices.Contains(g.unsure.numbers, m.Number) {
		fate, evidence = runs.Unknown, "the group is past it, and its ack got no clear answer, so the broker may or may not have taken that"
	}
	return adapter.Verdict(g.reader, m.Number, fate, evidence)
}

func (d *driver) newGroup(reader string) group {
	return group{d, reader, groupID(d.spec, reader), new(unsureAcks)}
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
	// left counts the records that the group is still to get. It is unset where the offsets do not tell that exactly.
	left runs.OptInt
}

func (g group) record(ctx context.Context, p progress) error {
	for partition, offset := range p.offsets {
		g.spec.Record(adapter.Position(g.reader, partition, offset))
	}
	g.spec.Record(adapter.ReaderGauge(g.reader, "lag", p.lag))
	return g.recordSize(ctx)
}

func (p progress) audit(offsetName string) brokers.Audit {
	return brokers.Audit{Drained: p.lag == 0, Left: p.left, Evidence: fmt.Sprintf("the group's lag is %d, and its %s", p.lag, adapter.Figures(offsetName, p.offsets))}
}
