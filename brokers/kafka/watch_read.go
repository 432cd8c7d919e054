package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// readGroup reads a group's members, then its offsets, and then the bounds of the logs that give its lag.
// It also counts the partitions that are given. A group that has never committed shows those only while it is stable.
func (d *driver) readGroup(ctx context.Context, id, groupType string, known ...topicPartition) (groupState, error) {
	state := groupState{partitions: map[topicPartition]partitionState{}}
	for _, at := range known {
		state.partitions[at] = partitionState{}
	}
	if err := d.readMembers(ctx, id, groupType, &state); err != nil {
		return groupState{}, err
	}
	slices.SortFunc(state.members, func(a, b memberState) int { return cmp.Compare(a.id, b.id) })

	readOffsets := d.readCommittedOffsets
	if groupType == typeShare {
		readOffsets = d.readShareOffsets
	}
	if err := readOffsets(ctx, id, &state); err != nil {
		return groupState{}, err
	}
	if err := d.readLag(ctx, &state); err != nil {
		return groupState{}, err
	}
	return state, nil
}

// readMembers adds a group's members to the state. Each type of group has its own request for that.
func (d *driver) readMembers(ctx context.Context, id, groupType string, state *groupState) error {
	switch groupType {
	case typeStreams:
		return d.readStreamsMembers(ctx, id, state)
	case typeShare:
		return d.readShareMembers(ctx, id, state)
	case typeConsumer:
		return d.readConsumerMembers(ctx, id, state)
	default:
		return d.readClassicMembers(ctx, id, state)
	}
}

func (d *driver) readShareMembers(ctx context.Context, id string, state *groupState) error {
	groups, err := d.admin.DescribeShareGroups(ctx, id)
	if err != nil {
		return err
	}
	for _, listed := range groups[id].Members {
		state.addMember(listed.MemberID, listed.ClientID, listed.Assignment)
	}
	return groups[id].Err
}

func (d *driver) readConsumerMembers(ctx context.Context, id string, state *groupState) error {
	groups, err := d.admin.DescribeConsumerGroups(ctx, id)
	if err != nil {
		return err
	}
	state.isRebalancing = groups[id].State == "Reconciling"
	for _, listed := range groups[id].Members {
		state.addMember(listed.MemberID, listed.ClientID, listed.Assignment)
	}
	return groups[id].Err
}

func (d *driver) readClassicMembers(ctx context.Context, id string, state *groupState) error {
	groups, err := d.admin.DescribeGroups(ctx, id)
	if err != nil {
		return err
	}
	// Before 4.0, Kafka calls a group dead if it is missing or of another type.
	if groups[id].State == "Dead" {
		return kerr.GroupIDNotFound
	}
	state.isRebalancing = groups[id].State == "PreparingRebalance"
	for _, listed := range groups[id].Members {
		var assigned kadm.TopicsSet
		if assignment, ok := listed.Assigned.AsConsumer(); ok {
			for _, topic := range assignment.Topics {
				assigned.Add(topic.Topic, topic.Partitions...)
			}
		}
		state.addMember(listed.MemberID, listed.ClientID, assigned)
	}
	return groups[id].Err
}

// readStreamsMembers finds the partitions behind each member's active tasks.
// A task reads one partition of each source topic of its subtopology.
func (d *driver) readStreamsMembers(ctx context.Context, id string, state *groupState) error {
	// The client does not route this request to the coordinator itself.
	coordinator := d.admin.FindGroupCoordinators(ctx, id)[id]
	if coordinator.Err != nil {
		return coordinator.Err
	}
	request := kmsg.NewPtrStreamsGroupDescribeRequest()
	request.Groups = []string{id}
	response, err := request.RequestWith(ctx, d.client.Broker(int(coordinator.NodeID)))
	if err != nil {
		return err
	}
	for _, described := range response.Groups {
		if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
			return err
		}
		sources := sourceTopics(described)
		for _, listed := range described.Members {
			var assigned kadm.TopicsSet
			for _, tasks := range listed.Assignment.ActiveTasks {
				for _, topic := range sources[tasks.SubtopologyID] {
					assigned.Add(topic, tasks.Partitions...)
				}
			}
			state.addMember(listed.MemberID, listed.ClientID, assigned)
		}
	}
	return nil
}

// sourceTopics returns the topics that a streams group reads, repartition topics too, by the ID of the subtopology.
func sourceTopics(described kmsg.StreamsGroupDescribeResponseGroup) map[string][]string {
	if described.Topology == nil {
		return nil
	}
	sources := map[string][]string{}
	for _, subtopology := range described.Topology.Subtopologies {
		topics := slices.Clone(subtopology.SourceTopics)
		for _, repartition := range subtopology.RepartitionSourceTopics {
			topics = append(topics, repartition.Topic)
		}
		sources[subtopology.SubtopologyID] = topics
	}
	return sources
}

// readShareOffsets adds a share group's start offsets to the state, with the lags that the broker tells.
func (d *driver) readShareOffsets(ctx context.Context, id string, state *groupState) error {
	groups, err := d.admin.DescribeShareGroupOffsets(ctx, id)
	if err != nil {
		return err
	}
	for topic, partitions := range groups[id].Offsets {
		for partition, described := range partitions {
			// The broker gives -1 for a figure that it does not have.
			state.partitions[topicPartition{topic: topic, partition: partition}] = partitionState{
				offset:       int(described.StartOffset),
				lag:          int(described.Lag),
				committed:    described.StartOffset >= 0,
				hasBrokerLag: described.Lag >= 0,
			}
		}
	}
	return groups.Error()
}

// readCommittedOffsets adds the offsets of any other type of group to the state.
func (d *driver) readCommittedOffsets(ctx context.Context, id string, state *groupState) error {
	commits, err := d.admin.FetchOffsets(ctx, id)
	if err != nil {
		return err
	}
	commits.Each(func(commit kadm.OffsetResponse) {
		at := topicPartition{topic: commit.Topic, partition: commit.Partition}
		state.partitions[at] = partitionState{offset: int(commit.At), committed: commit.At >= 0}
	})
	return commits.Error()
}

// readLag sets the lag of each partition in the state to the distance from the group's offset to the end of the log,
// unless the broker has told a smaller one. An offset that is missing, or lies before the start of the log, is
// moved up to that start.
func (d *driver) readLag(ctx context.Context, state *groupState) error {
	var topics kadm.TopicsSet
	for at := range state.partitions {
		topics.Add(at.topic)
	}
	if len(topics) == 0 {
		return nil
	}
	starts, err := d.admin.ListStartOffsets(ctx, topics.Topics()...)
	if err != nil {
		return err
	}
	ends, err := d.admin.ListEndOffsets(ctx, topics.Topics()...)
	if err != nil {
		return err
	}
	for at, partition := range state.partitions {
		start := starts[at.topic][at.partition]
		end := ends[at.topic][at.partition]
		// A deleted topic has no lag. After any other error, a lag of 0 would be a false all-clear.
		listErr := cmp.Or(start.Err, end.Err)
		if listErr != nil && !errors.Is(listErr, kerr.UnknownTopicOrPartition) {
			return listErr
		}
		partition.offset = max(partition.offset, int(start.Offset))
		distance := max(int(end.Offset)-partition.offset, 0)
		if !partition.hasBrokerLag || distance < partition.lag {
			partition.lag = distance
		}
		state.partitions[at] = partition
	}
	return nil
}
