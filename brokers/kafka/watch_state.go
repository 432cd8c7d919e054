package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The types of group that read topics, as Kafka names them.
const (
	kindClassic  = "classic"
	kindConsumer = "consumer"
	kindShare    = "share"
	kindStreams  = "streams"
)

type place struct {
	topic     string
	partition int32
}

func (p place) String() string { return fmt.Sprintf("%s p%d", p.topic, p.partition) }

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.partition, b.partition))
}

// groupState is someone else's group at one moment.
type groupState struct {
	members    []groupMemberState
	partitions map[place]partitionState
}

type groupMemberState struct {
	id, client string
	places     []place
}

type partitionState struct {
	offset, lag int
	committed   bool
	lagIsKnown  bool
}

func (s groupState) lag() (total int) {
	for _, p := range s.partitions {
		total += p.lag
	}
	return total
}

func (s groupState) idle() int {
	return len(slices.DeleteFunc(slices.Clone(s.members), func(m groupMemberState) bool { return len(m.places) > 0 }))
}

func (s groupState) isHeld(at place) bool {
	return slices.ContainsFunc(s.members, func(m groupMemberState) bool { return slices.Contains(m.places, at) })
}

// groupKinds comes before any question about one group, which could make a new cluster create its coordinators' topic.
// With an error it gives the groups of the nodes that did answer.
func (d *driver) groupKinds(ctx context.Context) (map[string]string, error) {
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, d.client)
	if listed == nil {
		return nil, explain("listing the groups", err, "")
	}
	err = explain("listing the groups", cmp.Or(err, kerr.ErrorForCode(listed.ErrorCode)), "")
	kinds := map[string]string{}
	for _, group := range listed.Groups {
		kind := strings.ToLower(cmp.Or(group.GroupType, kindClassic))
		if kind == kindConsumer || kind == kindShare || kind == kindStreams || kind == kindClassic && (group.ProtocolType == kindConsumer || group.ProtocolType == "") {
			kinds[group.Group] = kind
		}
	}
	return kinds, err
}

func (d *driver) readGroup(ctx context.Context, group, kind string) (s groupState, err error) {
	s.partitions = map[place]partitionState{}
	if err = s.readMembers(ctx, d.client, group, kind); err == nil {
		err = s.readOffsets(ctx, d.admin, group, kind)
	}
	if err == nil {
		err = s.readLag(ctx, d.admin)
	}
	slices.SortFunc(s.members, func(a, b groupMemberState) int { return cmp.Compare(a.id, b.id) })
	return s, err
}

func (s *groupState) add(id, client string, assignment kadm.TopicsSet) {
	m := groupMemberState{id: id, client: client}
	assignment.Each(func(topic string, partition int32) {
		m.places, s.partitions[place{topic, partition}] = append(m.places, place{topic, partition}), partitionState{}
	})
	s.members = append(s.members, m)
}

func (s *groupState) readMembers(ctx context.Context, client *kgo.Client, group, kind string) error {
	admin := kadm.NewClient(client)
	switch kind {
	case kindStreams:
		return s.readStreamsMembers(ctx, client, group)
	case kindShare:
		described, err := admin.DescribeShareGroups(ctx, group)
		for _, m := range described[group].Members {
			s.add(m.MemberID, m.ClientID, m.Assignment)
		}
		return cmp.Or(err, described[group].Err)
	case kindConsumer:
		described, err := admin.DescribeConsumerGroups(ctx, group)
		for _, m := range described[group].Members {
			s.add(m.MemberID, m.ClientID, m.Assignment)
		}
		return cmp.Or(err, described[group].Err)
	}
	described, err := admin.DescribeGroups(ctx, group)
	for _, m := range described[group].Members {
		var held kadm.TopicsSet
		if assignment, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assignment.Topics {
				held.Add(topic.Topic, topic.Partitions...)
			}
		}
		s.add(m.MemberID, m.ClientID, held)
	}
	// Before 4.0, Kafka calls a group that is missing, or of another type, dead.
	if described[group].State == "Dead" {
		err = cmp.Or(err, error(kerr.GroupIDNotFound))
	}
	return cmp.Or(err, described[group].Err)
}

// readStreamsMembers finds the partitions behind each member's active tasks: a task reads one of each source topic of its subtopology.
func (s *groupState) readStreamsMembers(ctx context.Context, client *kgo.Client, group string) error {
	// The client does not route this request itself.
	coordinator := kadm.NewClient(client).FindGroupCoordinators(ctx, group)[group]
	if coordinator.Err != nil {
		return coordinator.Err
	}
	request := kmsg.NewPtrStreamsGroupDescribeRequest()
	request.Groups = []string{group}
	response, err := request.RequestWith(ctx, client.Broker(int(coordinator.NodeID)))
	if err != nil {
		return err
	}
	for _, described := range response.Groups {
		if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
			return err
		}
		sources := map[string][]string{}
		if described.Topology != nil {
			for _, part := range described.Topology.Subtopologies {
				sources[part.SubtopologyID] = slices.Clone(part.SourceTopics)
				for _, topic := range part.RepartitionSourceTopics {
					sources[part.SubtopologyID] = append(sources[part.SubtopologyID], topic.Topic)
				}
			}
		}
		for _, m := range described.Members {
			var held kadm.TopicsSet
			for _, tasks := range m.Assignment.ActiveTasks {
				for _, topic := range sources[tasks.SubtopologyID] {
					held.Add(topic, tasks.Partitions...)
				}
			}
			s.add(m.MemberID, m.ClientID, held)
		}
	}
	return nil
}

func (s *groupState) readOffsets(ctx context.Context, admin *kadm.Client, group, kind string) error {
	if kind == kindShare {
		described, err := admin.DescribeShareGroupOffsets(ctx, group)
		for topic, partitions := range described[group].Offsets {
			for partition, o := range partitions {
				s.partitions[place{topic, partition}] = partitionState{int(o.StartOffset), int(o.Lag), o.StartOffset >= 0, o.Lag >= 0}
			}
		}
		return cmp.Or(err, described.Error())
	}
	committed, err := admin.FetchOffsets(ctx, group)
	committed.Each(func(o kadm.OffsetResponse) {
		s.partitions[place{o.Topic, o.Partition}] = partitionState{offset: int(o.At), committed: o.At >= 0}
	})
	return cmp.Or(err, committed.Error())
}

// readLag counts from the start of the log where the group's offset is missing, or lies before that.
func (s *groupState) readLag(ctx context.Context, admin *kadm.Client) error {
	var topics kadm.TopicsSet
	for at := range s.partitions {
		topics.Add(at.topic)
	}
	if len(topics) == 0 {
		return nil
	}
	starts, startsErr := admin.ListStartOffsets(ctx, topics.Topics()...)
	ends, err := admin.ListEndOffsets(ctx, topics.Topics()...)
	for at, p := range s.partitions {
		// A deleted topic has no lag. Any other error would only pass for none.
		if unread := cmp.Or(starts[at.topic][at.partition].Err, ends[at.topic][at.partition].Err); !errors.Is(unread, kerr.UnknownTopicOrPartition) {
			err = cmp.Or(err, unread)
		}
		p.offset = max(p.offset, int(starts[at.topic][at.partition].Offset))
		if ahead := max(int(ends[at.topic][at.partition].Offset)-p.offset, 0); !p.lagIsKnown || ahead < p.lag {
			p.lag = ahead
		}
		s.partitions[at] = p
	}
	return cmp.Or(startsErr, err)
}
