package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/internal/traffic"
	"ackscope/runs/witness"
)

// stockSession is Kafka's default session timeout. No request tells that of a classic group.
const stockSession = 45 * time.Second

// stall is what a watch knows of a partition since the group last made progress there.
type stall struct {
	offset, lag int
	since       time.Time

	holder    string // the id of the member that had it last; empty once that has gone
	heldSince time.Time
	// departures counts the members that have gone while it was theirs, or nobody's.
	departures int
	// lastJoin is when a member last joined the group beside the holder, as the successor of a dead one does.
	lastJoin time.Time

	// suspectedLag is the lag when the suspicion arose, or 0. The culprit was in the log by then.
	suspectedLag int
	record       string // describes the record at the offset, if the user has asked for bodies
}

// memberChanges are the differences between two polls.
type memberChanges struct {
	gone      []string
	anyJoined bool
}

func changesBetween(before, after groupState) (changes memberChanges) {
	for _, m := range before.members {
		if !after.hasMember(m.id) {
			changes.gone = append(changes.gone, m.id)
		}
	}
	isNew := func(m memberState) bool { return !before.hasMember(m.id) }
	changes.anyJoined = len(before.members) > 0 && slices.ContainsFunc(after.members, isNew)
	return changes
}

// updateStall notes a partition's state. Progress, or having nothing to do, starts its stall afresh.
func (g *groupWatcher) updateStall(at topicPartition, changes memberChanges) *stall {
	current := g.state.partitions[at]
	s, known := g.stalls[at]
	// A share group's stored start offset trails, so a lag that falls is progress too.
	if !known || s.lag == 0 || current.lag < s.lag || current.offset != s.offset {
		s = &stall{offset: current.offset, since: time.Now()}
		g.stalls[at] = s
		changes.gone = nil
	}
	s.lag = current.lag

	if slices.Contains(changes.gone, s.holder) || (s.holder == "" && len(changes.gone) > 0) {
		s.departures++
		s.holder = ""
	}
	if changes.anyJoined && s.holder != "" {
		s.lastJoin = time.Now()
	}
	if holder := g.state.holderOf(at); holder != "" && holder != s.holder {
		s.holder = holder
		s.heldSince = time.Now()
		s.lastJoin = time.Time{}
	}
	// A watch that begins after the join still sees the rebalance that it has started.
	if g.state.isRebalancing && s.lastJoin.IsZero() {
		s.lastJoin = time.Now()
	}
	return s
}

// isSuspect reports whether a stall that has lasted for patience points to a record. One member that has died does
// not: the group waits for its session, and the next member then needs its time too. A second at that offset does.
func (s *stall) isSuspect(isAssigned bool, patience time.Duration) bool {
	mayAwaitSession := time.Since(s.lastJoin) < stockSession
	holderIsStuck := isAssigned && !mayAwaitSession && time.Since(s.heldSince) >= patience
	return s.suspectedLag > 0 || s.departures >= 2 || holderIsStuck
}

// warnOfStalls looks for partitions with lag and no progress for patience. Each suspect one has a warning of its own,
// and the group has one for what keeps its members from the others. An empty text withdraws a warning.
func (g *groupWatcher) warnOfStalls(
	ctx context.Context, w *witness.Witness, changes memberChanges, patience time.Duration,
) {
	const awaitsSession = "It may be waiting for a member that has died, until that one's session timeout (45s by default)"
	state := g.state
	groupWarning, sessionWarning := "", ""
	g.unassignedLag = ""
	for _, at := range slices.SortedFunc(maps.Keys(state.partitions), compareTopicPartitions) {
		s := g.updateStall(at, changes)
		shownStall := time.Since(s.since).Round(time.Second)
		isAssigned := state.holderOf(at) != ""
		partitionWarning := ""
		switch {
		case s.lag == 0 || time.Since(s.since) < patience:
			// There is nothing to suspect yet.
		case s.isSuspect(isAssigned, patience):
			g.suspect(ctx, at, s)
			partitionWarning = s.suspicion(at, state.partitions[at].committed)
		case len(state.members) == 0:
		case state.idleMembers() == len(state.members):
			const format = "No member holds a partition, and a lag of %d has stood for %s: the group is rebalancing. " +
				"%s, or be rebalancing without end."
			groupWarning = fmt.Sprintf(format, state.lag(), shownStall, awaitsSession)
		case isAssigned && !s.lastJoin.IsZero():
			const format = "A member has joined, and %s has stood for %s with its earlier one. %s."
			sessionWarning = fmt.Sprintf(format, at, shownStall, awaitsSession)
		case isAssigned:
			g.unassignedLag = fmt.Sprintf("a member has only just taken over %s, where a lag of %d stands", at, s.lag)
		default:
			const format = "no member holds %s, where a lag of %d stands: " +
				"its consumer has gone, or the group no longer reads that topic"
			g.unassignedLag = fmt.Sprintf(format, at, s.lag)
		}
		if len(state.members) == 0 && s.lag > 0 && time.Since(s.since) >= patience {
			groupWarning = fmt.Sprintf("The group has no member, and a lag of %d waits for one.", state.lag())
		}
		w.Warn("stuck "+at.String(), partitionWarning)
	}
	w.Warn("no member", groupWarning)
	w.Warn("session", sessionWarning)
}

// suspect marks a stall as suspect, and the first time reads its record if the user has asked for that.
func (g *groupWatcher) suspect(ctx context.Context, at topicPartition, s *stall) {
	if s.suspectedLag > 0 {
		return
	}
	s.suspectedLag = s.lag
	if !g.readsBodies {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout/3)
	defer cancel()
	records, err := g.readRange(ctx, at, int64(s.offset), int64(s.offset)+1)
	switch {
	case err != nil:
		s.record = fmt.Sprintf("The record there could not be read, which takes the right to read the topic: %v.", err)
	case len(records) == 0:
		s.record = "That offset has no record, as after compaction or a transaction."
	default:
		s.record = fmt.Sprintf("The record there has %s and %s.",
			preview("key", records[0].Key), preview("value", records[0].Value))
	}
}

// preview quotes the start of a key or a value.
func preview(part string, data []byte) string {
	switch {
	case data == nil:
		return "no " + part
	case len(data) > traffic.PreviewSize:
		return fmt.Sprintf("a %s that begins %q", part, data[:traffic.PreviewSize])
	}
	return fmt.Sprintf("the %s %q", part, data)
}

// suspicion says where the culprit lies, and adds any harmless explanation.
func (s *stall) suspicion(at topicPartition, isCommitted bool) string {
	stalledFor := time.Since(s.since).Round(time.Second)
	const format = "Suspicion of a poison record: %s has stood at offset %d for %s, with a lag of %d."
	text := fmt.Sprintf(format, at, s.offset, stalledFor, s.lag)
	if s.suspectedLag > 1 {
		const inRange = " If commits lag the handler, as on a timer, the culprit lies in the offsets %d to %d."
		text += fmt.Sprintf(inRange, s.offset, s.offset+s.suspectedLag-1)
	}
	switch {
	case s.departures >= 2:
		text += fmt.Sprintf(" %d members have gone in turn since, as in a crash loop.", s.departures)
	case !isCommitted:
		text += " Nothing is committed, so it may have started at the end."
	case s.lag == 1:
		text += " That one may be a transaction's marker."
	case s.departures == 0 && stalledFor < stockSession:
		text += " A member that has died looks the same, until its session timeout."
	}
	if s.record != "" {
		text += " " + s.record
	}
	return text
}
