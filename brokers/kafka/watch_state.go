package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
)

// shownPartitions is how many of a member's partitions its status lists.
const shownPartitions = 6

type topicPartition struct {
	topic     string
	partition int32
}

// String gives the form that users see, such as "orders p3".
func (p topicPartition) String() string { return fmt.Sprintf("%s p%d", p.topic, p.partition) }

func compareTopicPartitions(a, b topicPartition) int {
	return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.partition, b.partition))
}

// groupState is a watched group at one moment.
type groupState struct {
	members []memberState // in order of ID
	// isRebalancing is true while a classic or a consumer group waits for its members to take a new assignment.
	isRebalancing bool
	// partitions has those that are assigned to a member, and those for which the group has an offset.
	partitions map[topicPartition]partitionState
}

// memberState is one member of a watched group.
type memberState struct {
	id, clientID string
	assigned     []topicPartition
}

// partitionState is a watched group's progress on one partition.
type partitionState struct {
	offset    int  // the committed offset, or the start offset of a share group; never before the start of the log
	lag       int  // how many records lie ahead of the group
	committed bool // the group has stored an offset
	// hasBrokerLag is true if the broker has told the lag, as it does for a share group.
	hasBrokerLag bool
}

// addMember adds a member and its partitions, whose offsets are still to be read.
func (s *groupState) addMember(id, clientID string, assignment kadm.TopicsSet) {
	m := memberState{id: id, clientID: clientID}
	assignment.Each(func(topic string, partition int32) {
		at := topicPartition{topic: topic, partition: partition}
		m.assigned = append(m.assigned, at)
		s.partitions[at] = partitionState{}
	})
	s.members = append(s.members, m)
}

// lag is that of all partitions together.
func (s groupState) lag() int {
	total := 0
	for _, partition := range s.partitions {
		total += partition.lag
	}
	return total
}

// idleMembers counts the members that have no partition.
func (s groupState) idleMembers() int {
	idle := 0
	for _, m := range s.members {
		if len(m.assigned) == 0 {
			idle++
		}
	}
	return idle
}

// holderOf gives the id of the first member that has the partition, or "" if none has.
func (s groupState) holderOf(at topicPartition) string {
	for _, m := range s.members {
		if slices.Contains(m.assigned, at) {
			return m.id
		}
	}
	return ""
}

func (s groupState) hasMember(id string) bool {
	return slices.ContainsFunc(s.members, func(m memberState) bool { return m.id == id })
}

// uncommitted lists the partitions for which the group has stored no offset.
func (s groupState) uncommitted() (all []topicPartition) {
	for at, partition := range s.partitions {
		if !partition.committed {
			all = append(all, at)
		}
	}
	return all
}

// describeMember returns a member's status: its partitions with their offsets, those with the most lag first.
func (s groupState) describeMember(m memberState) string {
	if len(m.assigned) == 0 {
		return "idle: it holds no partition"
	}
	mostLagFirst := func(a, b topicPartition) int {
		return cmp.Or(cmp.Compare(s.partitions[b].lag, s.partitions[a].lag), compareTopicPartitions(a, b))
	}
	sorted := slices.SortedStableFunc(slices.Values(m.assigned), mostLagFirst)
	shown := sorted[:min(len(sorted), shownPartitions)]

	var parts []string
	for _, at := range shown {
		partition := s.partitions[at]
		parts = append(parts, fmt.Sprintf("%s at %d, lag %d", at, partition.offset, partition.lag))
	}
	if more := len(sorted) - len(shown); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d with less lag", more))
	}
	return strings.Join(parts, "; ")
}
