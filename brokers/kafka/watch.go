package kafka

import (
	"context"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/capability"
	"ackscope/runs/report"
	"ackscope/runs/witness"
)

// groupWatcher watches one of the user's own groups. It only describes the group and lists offsets:
// it joins nothing, and fetches a record only if the user has asked for bodies.
type groupWatcher struct {
	*driver
	// Find sets these two.
	groupID   string
	groupType string

	roster      witness.Roster // the members that the witness has been told of
	state       groupState     // as it was last read
	stalls      map[topicPartition]*stall
	readsBodies bool
	// unassignedLag tells of a partition whose lag stays, and that no member has had for long. It may be empty.
	unassignedLag string
}

var (
	_ brokers.Watcher             = (*groupWatcher)(nil)
	_ capability.CoverageReporter = (*groupWatcher)(nil)
	_ capability.BodyReader       = (*groupWatcher)(nil)
)

// Watch connects a watcher to a cluster. It needs only the right to describe the group and its topics.
func Watch(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error) {
	d, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	return &groupWatcher{driver: d, roster: witness.Roster{}, stalls: map[topicPartition]*stall{}}, nil
}

// Close disconnects. A watcher has created nothing to remove.
func (g *groupWatcher) Close() { g.client.Close() }

// ReadBodies makes a suspicion show the record at its offset.
func (g *groupWatcher) ReadBodies() { g.readsBodies = true }

// Sight tells the user what a watch of a group can and cannot see.
func (g *groupWatcher) Sight() string {
	if g.readsBodies {
		return "It sees members, stored offsets and a suspect record, and no failure: a slow handler looks like a stuck one."
	}
	return "It sees members and stored offsets, and no record or failure: a slow handler looks like a stuck one."
}

// LookedAt names the figures that the watch has read.
func (g *groupWatcher) LookedAt() string {
	return "the group's members, and its offsets and lag on " + report.Count(len(g.state.partitions), "partition")
}

// Blind says why those figures cannot show that all is well, or is empty if they can.
func (g *groupWatcher) Blind() string {
	if len(g.state.partitions) == 0 {
		return "the group has no assignment and no offset on a topic that this user may describe"
	}
	if len(g.state.members) == 0 {
		return "the group has no member"
	}
	return g.unassignedLag
}

// Poll reads the group, records its gauges and members, and warns of lag that has made no progress for patience.
func (g *groupWatcher) Poll(ctx context.Context, w *witness.Witness, patience time.Duration) error {
	state, err := g.readState(ctx)
	if err != nil {
		// The members may be cut off for as long as the watch is, so that time must not count against them.
		clear(g.stalls)
		return err
	}
	changes := changesBetween(g.state, state)
	g.state = state
	w.Record(adapter.Gauge("lag", state.lag()))
	w.Record(adapter.Gauge("members", len(state.members)))
	w.Record(adapter.Gauge("idle members", state.idleMembers()))

	var members []witness.Member
	for _, m := range state.members {
		members = append(members, witness.Member{ID: m.id, Name: m.clientID, Status: state.describeMember(m)})
	}
	g.roster.Update(w, members)
	g.warnOfStalls(ctx, w, changes, patience)
	return nil
}

// readState reads the group. If that fails, it looks for the nodes and the group's type again, since both can
// change while the group lives, and tries once more.
func (g *groupWatcher) readState(ctx context.Context) (groupState, error) {
	state, err := g.readGroup(ctx, g.groupID, g.groupType, g.state.uncommitted()...)
	if err == nil || ctx.Err() != nil {
		return state, err
	}
	_ = g.findNodes(ctx) // if that fails, so does the next request
	if err := g.findGroupType(ctx); err != nil {
		return state, err
	}
	state, err = g.readGroup(ctx, g.groupID, g.groupType, g.state.uncommitted()...)
	return state, explain("reading the group", err)
}
