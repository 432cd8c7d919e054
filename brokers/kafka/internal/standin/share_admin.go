package standin

import (
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A stock Kafka's settings.
var stockTerms = terms{limit: 5, lock: 30 * time.Second}

const stockSession = 45 * time.Second

// The settings of a group, which kfake would accept and then ignore.
const (
	limitConfig   = "share.delivery.count.limit"
	lockConfig    = "share.record.lock.duration.ms"
	sessionConfig = "share.session.timeout.ms"
	resetConfig   = "share.auto.offset.reset"
)

// bounds are those of the lab's Kafka.
var bounds = map[string]struct{ least, most int }{limitConfig: {2, 10}, lockConfig: {1000, 60_000}, sessionConfig: {2000, 60_000}}

// configureGroups applies the settings of share groups, or answers with a refusal.
func (s *Server) configureGroups(request *kmsg.IncrementalAlterConfigsRequest) (refusal kmsg.Response) {
	for _, resource := range request.Resources {
		for _, config := range resource.Configs {
			if resource.ResourceType != kmsg.ConfigResourceTypeGroupConfig || config.Value == nil {
				continue
			}
			number, _ := strconv.Atoi(*config.Value)
			if b, bounded := bounds[config.Name]; bounded && (number < b.least || number > b.most) {
				response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
				response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{{
					ResourceType: resource.ResourceType, ResourceName: resource.ResourceName,
					ErrorCode: kerr.InvalidConfig.Code, ErrorMessage: new(fmt.Sprintf("%s is out of range", config.Name)),
				}}
				return response
			}
			switch g := s.group(resource.ResourceName); config.Name {
			case limitConfig:
				g.limit = number
			case lockConfig:
				g.lock = time.Duration(number) * time.Millisecond
			case resetConfig:
				g.fromEarliest = *config.Value == "earliest"
			case sessionConfig:
				// kfake keeps the members, and has one timeout for all groups. So does a run.
				s.session = time.Duration(number) * time.Millisecond
				request.Resources = append(request.Resources, kmsg.IncrementalAlterConfigsRequestResource{
					ResourceType: kmsg.ConfigResourceTypeBroker,
					Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "group." + sessionConfig, Value: config.Value}},
				})
			}
		}
	}
	return nil
}

func (s *Server) noteMembership(request *kmsg.ShareGroupHeartbeatRequest) {
	members := s.group(request.GroupID).members
	if members[request.MemberID] = time.Now(); request.MemberEpoch == closing {
		delete(members, request.MemberID)
	}
}

func (s *Server) describeOffsets(request *kmsg.DescribeShareGroupOffsetsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.DescribeShareGroupOffsetsResponse)
	for _, asked := range request.Groups {
		g, described := s.group(asked.GroupID), kmsg.DescribeShareGroupOffsetsResponseGroup{GroupID: asked.GroupID}
		byTopic := map[[16]byte][]kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition{}
		for id := range g.ledgers {
			l := s.ledger(g, id)
			byTopic[id.topic] = append(byTopic[id.topic], kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition{
				Partition: id.number, StartOffset: int64(l.start()), Lag: int64(l.lag(s.log(id))),
			})
		}
		for id, partitions := range byTopic {
			if topic := s.cluster.TopicIDInfo(id); topic != nil {
				described.Topics = append(described.Topics, kmsg.DescribeShareGroupOffsetsResponseGroupTopic{Topic: topic.Topic, TopicID: id, Partitions: partitions})
			}
		}
		response.Groups = append(response.Groups, described)
	}
	return response
}

func (s *Server) alterOffsets(request *kmsg.AlterShareGroupOffsetsRequest) kmsg.Response {
	g, response := s.group(request.GroupID), request.ResponseKind().(*kmsg.AlterShareGroupOffsetsResponse)
	for _, heard := range g.members {
		if time.Since(heard) < s.session {
			response.ErrorCode = kerr.NonEmptyGroup.Code
			return response
		}
	}
	for _, topic := range request.Topics {
		info := s.cluster.TopicInfo(topic.Topic)
		if info == nil {
			response.ErrorCode = kerr.UnknownTopicOrPartition.Code
			return response
		}
		for _, partition := range topic.Partitions {
			g.ledgers[partitionID{info.TopicID, partition.Partition}] = newLedger(&g.terms, int(partition.StartOffset))
		}
	}
	return response
}
