package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	limitConfig = "share.delivery.count.limit"
	stockLimits = "a stock broker allows 2 to 10"
	// defaultLimit stands in where a broker is too old to describe a group's limit.
	defaultLimit = 5
)

type shareDriver struct{ *topic }

func dialShare(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
	t, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	if t.features.share < 1 {
		t.client.Close()
		return nil, fmt.Errorf("this cluster (Kafka %s) has no share groups; they need Kafka 4.2 or later with share.version 1", t.features.version())
	}
	return shareDriver{t}, nil
}

func (d shareDriver) NewReader(ctx context.Context, name string) (brokers.Reader, error) {
	g := &shareGroup{topic: d.topic, name: name, group: d.newGroup(name), limit: defaultLimit}
	settings := []groupSetting{{g.group, "share.auto.offset.reset", "earliest"}}
	switch limit := d.spec.Settings.Limit; {
	case limit.None:
		return nil, brokers.Invalid("a share group always has a delivery limit; set limit to default or to a number (%s)", stockLimits)
	case limit.Count.Set && d.features.metadata < perGroupLimitLevel:
		return nil, fmt.Errorf("a limit for one share group needs Kafka 4.3, and this is %s; set limit=default", d.features.version())
	case limit.Count.Set:
		settings = append(settings, groupSetting{g.group, limitConfig, strconv.Itoa(limit.Count.N)})
	}
	inEffect, err := d.configure(ctx, settings)
	if errors.Is(err, brokers.ErrInvalid) {
		return nil, fmt.Errorf("%w (%s)", err, stockLimits)
	}
	if limit, unknown := strconv.Atoi(inEffect[limitConfig]); unknown == nil {
		g.limit = limit
	}
	return g, err
}

type shareGroup struct {
	*topic
	name, group string
	limit       int
	members     int
}

func (g *shareGroup) Rules() runs.Rules {
	return runs.Rules{Limit: runs.Int(g.limit), Deliveries: g.limit}
}

func (g *shareGroup) AwaitAssignments(ctx context.Context) error {
	return adapter.Until(ctx, func() (bool, error) {
		groups, err := g.admin.DescribeShareGroups(ctx, g.group)
		if err != nil || !g.isSettled(groups[g.group]) {
			return false, unlessRetriable(err)
		}
		for _, m := range groups[g.group].Members {
			g.spec.Record(assigned(m.ClientID, m.Assignment.Sorted()[0].Partitions))
		}
		return true, nil
	})
}

// isSettled reports whether every member has the latest assignment. A group is
// "Stable" long before that, while its first member still holds every partition.
func (g *shareGroup) isSettled(described kadm.DescribedShareGroup) bool {
	for _, m := range described.Members {
		if m.MemberEpoch != described.GroupEpoch || len(m.Assignment[g.spec.Name]) == 0 {
			return false
		}
	}
	return len(described.Members) == g.members && described.AssignmentEpoch == described.GroupEpoch &&
		len(described.AssignedPartitions()[g.spec.Name]) == len(g.ends)
}

func (g *shareGroup) Observe(ctx context.Context) error {
	_, _, err := g.readProgress(ctx)
	return err
}

// readProgress also says for each partition whether the group is done with all of it.
// Only the lag can tell: the stored start offset trails the real one by a write.
func (g *shareGroup) readProgress(ctx context.Context) (p progress, finished []bool, err error) {
	groups, err := g.admin.DescribeShareGroupOffsets(ctx, g.group)
	if err == nil {
		err = groups.Error()
	}
	if err != nil {
		return p, nil, explain("describing the share group's offsets", err, "")
	}
	for partition, end := range g.ends {
		offset, found := groups[g.group].Offsets.Lookup(g.spec.Name, int32(partition))
		start, lag := max(int(offset.StartOffset), 0), int(offset.Lag)
		if !found || offset.Err != nil || lag < 0 {
			lag = end - start
		}
		p.offsets, p.lag, finished = append(p.offsets, start), p.lag+lag, append(finished, lag == 0)
	}
	p.record(g.spec.Record, g.name)
	return p, finished, nil
}

// Audit finds archived records. Kafka does not tell them from accepted ones, so
// the proof is that the group is past a record which no consumer accepted.
func (g *shareGroup) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	p, finished, err := g.readProgress(ctx)
	if err != nil {
		return brokers.Audit{}, err
	}
	audit := p.audit("last stored start offset")
	for _, m := range open {
		if !finished[m.Partition] && p.offsets[m.Partition] <= m.Offset.N {
			continue
		}
		records, _, err := g.plainRead(ctx, m.Partition, m.Offset.N, nil)
		if err != nil && !errors.Is(err, kerr.OffsetOutOfRange) {
			return audit, explain("reading the archived record", err, "")
		}
		if len(records) == 0 || !m.Offset.Is(int(records[0].Offset)) {
			continue
		}
		audit.Verdicts = append(audit.Verdicts, adapter.Verdict(g.name, m.Number, runs.Archived,
			fmt.Sprintf("never accepted, yet the group is done with it (lag %d); a plain read still finds it at offset %d", p.lag, m.Offset.N)))
	}
	return audit, nil
}

func (g *shareGroup) Rewind(ctx context.Context) error {
	start, err := g.logStart(ctx)
	if err == nil {
		var altered kadm.AlterShareGroupOffsetsResponses
		if altered, err = g.admin.AlterShareGroupOffsets(ctx, g.group, start); err == nil {
			err = altered.Error()
		}
	}
	return g.rewound(err)
}
