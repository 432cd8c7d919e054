package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

type groupDriver struct{ *driver }

func dialGroup(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
	d, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	return groupDriver{d}, nil
}

func (d groupDriver) Create(ctx context.Context, spec brokers.Spec) error {
	err := d.createLog(ctx, spec)
	if err == nil && spec.Settings.OnFail == adapter.VerbSetAside {
		d.aside, err = d.createTopic(ctx, retryTopic(spec), 1, nil)
	}
	return err
}

func (d groupDriver) NewReader(ctx context.Context, name string) (brokers.Reader, error) {
	g := &consumerGroup{group: d.newGroup(name), members: map[string]*groupMember{}}
	if err := d.noteGroup(ctx, kindConsumerGroup, g.id); err != nil || !d.spec.Settings.ResetToLatest {
		return g, err
	}
	// Left to the client, "latest" would race the next publish.
	return g, explain("starting the group at the end of the log", g.commit(ctx, d.ends), "")
}

// consumerGroup speaks the classic protocol with the range assignor, as the Java client does by default.
type consumerGroup struct {
	group
	members map[string]*groupMember
}

func (g *consumerGroup) Rules() runs.Rules { return runs.Rules{Offsets: true} }

func (g *consumerGroup) AwaitAssignments(ctx context.Context) error {
	return adapter.Until(ctx, func() (bool, error) {
		for _, m := range g.members {
			if err := m.standing.rejection(); err != nil {
				return false, explain(fmt.Sprint("joining with a session timeout of ", g.spec.Settings.SessionTimeout), err, "a stock broker allows 6s to 30m")
			}
		}
		groups, err := g.admin.DescribeGroups(ctx, g.id)
		if err != nil {
			return false, unlessRetriable(err)
		}
		return g.agrees(groups[g.id]), nil
	})
}

// agrees reports whether the group is stable and every client knows the share that the coordinator gave it.
func (g *consumerGroup) agrees(described kadm.DescribedGroup) bool {
	dealt := 0
	for _, listed := range described.Members {
		var partitions []int32
		if assignment, ok := listed.Assigned.AsConsumer(); ok && len(assignment.Topics) > 0 {
			partitions = slices.Sorted(slices.Values(assignment.Topics[0].Partitions))
		}
		if m := g.members[listed.ClientID]; m == nil || !m.standing.holds(partitions) {
			return false
		}
		dealt += len(partitions)
	}
	return described.State == "Stable" && len(described.Members) == len(g.members) && dealt == len(g.ends)
}

func (g *consumerGroup) Observe(ctx context.Context) error {
	_, err := g.readProgress(ctx)
	return err
}

func (g *consumerGroup) readProgress(ctx context.Context) (p progress, _ error) {
	committed, err := g.admin.FetchOffsets(ctx, g.id)
	if err := cmp.Or(err, committed.Error()); err != nil {
		return p, explain("fetching the committed offsets", err, "")
	}
	starts, err := g.log.starts(ctx)
	if err != nil {
		return p, err
	}
	for partition, end := range g.ends {
		// A partition with no commit is read from its start.
		next := starts[partition]
		if offset, found := committed.Lookup(g.log.name, int32(partition)); found && offset.At >= 0 {
			next = int(offset.At)
		}
		p.offsets, p.lag = append(p.offsets, next), p.lag+end-next
	}
	return p, g.record(ctx, p)
}

// Audit finds the messages that a reset has carried the group past.
func (g *consumerGroup) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	p, err := g.readProgress(ctx)
	if err != nil {
		return brokers.Audit{}, err
	}
	audit := p.audit("committed offset")
	starts, err := g.log.starts(ctx)
	for _, m := range open {
		if next := p.offsets[m.Partition]; err == nil && m.Offset.N < next && m.Offset.N >= starts[m.Partition] {
			audit.Verdicts = append(audit.Verdicts, adapter.Verdict(g.reader, m.Number, runs.Skipped,
				fmt.Sprintf("never handled, and still in the log at offset %d, but the group has committed %d", m.Offset.N, next)))
		}
	}
	return audit, err
}

func (g *consumerGroup) Rewind(ctx context.Context) error {
	starts, err := g.log.starts(ctx)
	if err == nil && len(g.members) == 0 {
		err = g.dismissDead(ctx)
	}
	if err == nil {
		err = g.commit(ctx, starts)
	}
	return g.rewound(err)
}

// commit sets the offsets from outside, which only an empty group allows.
func (g *consumerGroup) commit(ctx context.Context, offsets []int) error {
	committed, err := g.admin.CommitOffsets(ctx, g.id, g.log.at(offsets))
	return cmp.Or(err, committed.Error())
}

func (g *consumerGroup) Resume(context.Context) error {
	for _, m := range g.members {
		m.resume()
	}
	return nil
}

func (g *consumerGroup) dismissDead(ctx context.Context) error {
	return g.dismiss(ctx, func(string) bool { return true })
}

// dismiss makes members leave, from outside.
func (g *consumerGroup) dismiss(ctx context.Context, which func(clientID string) bool) error {
	groups, err := g.admin.DescribeGroups(ctx, g.id)
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group = g.id
	for _, listed := range groups[g.id].Members {
		if which(listed.ClientID) {
			request.Members = append(request.Members, kmsg.LeaveGroupRequestMember{MemberID: listed.MemberID})
		}
	}
	if len(request.Members) > 0 {
		_, err = request.RequestWith(ctx, g.client)
	}
	return err
}
