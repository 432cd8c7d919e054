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
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The types of group that read topics, as Kafka names them.
const (
	kindClassic  = "classic"
	kindConsumer = "consumer"
	kindShare    = "share"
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
func (d *driver) groupKinds(ctx context.Context) (map[string]string, error) {
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, d.client)
	if err != nil {
		return nil, explain("listing the groups", err, "")
	}
	kinds := map[string]string{}
	for _, group := range listed.Groups {
		kind := strings.ToLower(cmp.Or(group.GroupType, kindClassic))
		if kind == kindConsumer || kind == kindShare || kind == kindClassic && (group.ProtocolType == kindConsumer || group.ProtocolType == "") {
			kinds[group.Group] = kind
		}
	}
	return kinds, nil
}

func (d *driver) readGroup(ctx context.Context, group, kind string) (s groupState, err error) {
	s.partitions = map[place]partitionState{}
	if err = s.readMembers(ctx, d.admin, group, kind); err == nil {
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

func (s *groupState) readMembers(ctx context.Context, admin *kadm.Client, group, kind string) error {
	switch kind {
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
	return cmp.Or(err, described[group].Err)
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
