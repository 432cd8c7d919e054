package standin

import (
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// kfake compacts all but the last batch, whenever it is asked to. Kafka compacts
// closed segments. The two agree just after a batch has opened a new segment.

func (s *Server) topicConfig(id [16]byte, name string) string {
	if info := s.cluster.TopicIDInfo(id); info != nil && info.Configs[name] != nil {
		return *info.Configs[name]
	}
	return ""
}

func (s *Server) rollSegment(id partitionID, stamped time.Time) {
	l := s.log(id)
	age, err := strconv.Atoi(s.topicConfig(id.topic, "segment.ms"))
	switch {
	case l.segmentOpened.IsZero():
		l.segmentOpened = stamped
	case err == nil && stamped.Sub(l.segmentOpened) > time.Duration(age)*time.Millisecond:
		l.segmentOpened, s.segmentClosed = stamped, true
	}
}

// clean does what Kafka's background threads would have done by now.
func (s *Server) clean() {
	if s.segmentClosed {
		s.segmentClosed = false
		s.cluster.Compact()
	}
	s.cluster.ApplyRetention()
}

func (s *Server) logStart(id partitionID) int {
	if topic := s.cluster.TopicIDInfo(id.topic); topic != nil {
		if info := s.cluster.PartitionInfo(topic.Topic, id.number); info != nil {
			return int(info.LogStartOffset)
		}
	}
	return 0
}

// skipGap moves a fetch over what compaction took from the head of a log. kfake would call that out of range.
func (s *Server) skipGap(request *kmsg.FetchRequest) {
	for _, topic := range request.Topics {
		if s.topicConfig(topic.TopicID, "cleanup.policy") != "compact" {
			continue
		}
		for i, partition := range topic.Partitions {
			topic.Partitions[i].FetchOffset = max(partition.FetchOffset, int64(s.logStart(partitionID{topic.TopicID, partition.Partition})))
		}
	}
}

// allowOldTrims makes a trim to an offset that is already gone do nothing, as in Kafka. kfake would call it out of range.
func (s *Server) allowOldTrims(request *kmsg.DeleteRecordsRequest) {
	for _, topic := range request.Topics {
		for i, partition := range topic.Partitions {
			if info := s.cluster.PartitionInfo(topic.Topic, partition.Partition); info != nil && partition.Offset >= 0 {
				topic.Partitions[i].Offset = max(partition.Offset, info.LogStartOffset)
			}
		}
	}
}
