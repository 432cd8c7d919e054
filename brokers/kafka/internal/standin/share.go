package standin

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// closing is the epoch with which a member ends its session or leaves its group.
const closing = -1

type partitionID struct {
	topic  [16]byte
	number int32
}

type shareGroup struct {
	members map[string]bool
	// sessions holds the partitions that each member fetches from, the one whose turn is next first.
	sessions map[string][]partitionID
	ledgers  map[partitionID]*ledger
}

func (s *Server) group(name string) *shareGroup {
	if s.groups[name] == nil {
		s.groups[name] = &shareGroup{members: map[string]bool{}, sessions: map[string][]partitionID{}, ledgers: map[partitionID]*ledger{}}
	}
	return s.groups[name]
}

func (g *shareGroup) ledger(id partitionID) *ledger {
	if g.ledgers[id] == nil {
		g.ledgers[id] = &ledger{open: map[int]*record{}}
	}
	return g.ledgers[id]
}

func (s *Server) wakeFetches() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) noteBatches(request *kmsg.ProduceRequest) {
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			var batch kmsg.RecordBatch
			if batch.ReadFrom(partition.Records) == nil {
				id := partitionID{topic.TopicID, partition.Partition}
				s.logs[id] = append(s.logs[id], s.logs[id].end()+int(batch.NumRecords))
			}
		}
	}
	s.wakeFetches()
}

func (s *Server) noteMembership(request *kmsg.ShareGroupHeartbeatRequest) {
	members := s.group(request.GroupID).members
	if members[request.MemberID] = true; request.MemberEpoch == closing {
		delete(members, request.MemberID)
	}
}

func (s *Server) noteReset(request *kmsg.AlterShareGroupOffsetsRequest) {
	group := s.group(request.GroupID)
	for _, topic := range request.Topics {
		info := s.cluster.TopicInfo(topic.Topic)
		if info == nil || len(group.members) > 0 {
			continue // kfake is about to refuse it
		}
		for _, partition := range topic.Partitions {
			*group.ledger(partitionID{info.TopicID, partition.Partition}) = ledger{fresh: int(partition.StartOffset), open: map[int]*record{}}
		}
	}
}

func (s *Server) noteAcknowledgements(request *kmsg.ShareAcknowledgeRequest) {
	if request.GroupID == nil || request.MemberID == nil {
		return
	}
	group, member := s.group(*request.GroupID), *request.MemberID
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			for _, ack := range partition.AcknowledgementBatches {
				group.ledger(partitionID{topic.TopicID, partition.Partition}).acknowledge(member, ack.FirstOffset, ack.LastOffset, ack.AcknowledgeTypes, s.limit)
			}
		}
	}
	if request.ShareSessionEpoch == closing {
		s.endSession(group, member)
	}
	s.wakeFetches()
}

func (s *Server) endSession(group *shareGroup, member string) {
	delete(group.sessions, member)
	for _, l := range group.ledgers {
		l.releaseAllOf(member, s.limit)
	}
}

// shapeFetch makes kfake hand out whole producer batches. kfake gives exactly as
// many records as a fetch asks for, so the fetch is rewritten to ask for as many
// as Kafka would give.
func (s *Server) shapeFetch(request *kmsg.ShareFetchRequest) {
	if request.GroupID == nil || request.MemberID == nil {
		return
	}
	group, member := s.group(*request.GroupID), *request.MemberID
	carriesAcks := s.followSession(group, member, request)
	if request.ShareSessionEpoch == closing {
		s.endSession(group, member)
		s.wakeFetches()
	}
	if request.ShareSessionEpoch == closing || request.IsRenewAck {
		return
	}

	// The waiting is done here. A fetch that kfake parked would later take records unseen.
	deadline := time.Now().Add(time.Duration(request.MaxWaitMillis) * time.Millisecond)
	request.MaxWaitMillis = 0
	for !s.acquire(group, member, request) {
		if carriesAcks || !time.Now().Before(deadline) {
			fetchOnly(request, group.sessions[member], nil)
			return
		}
		changed := s.changed
		s.cluster.SleepControl(func() {
			select {
			case <-changed:
			case <-time.After(time.Until(deadline)):
			}
		})
	}
}

// followSession applies a fetch's changes to its session, and the acknowledgements that ride on it.
func (s *Server) followSession(group *shareGroup, member string, request *kmsg.ShareFetchRequest) (carriesAcks bool) {
	session := group.sessions[member]
	if request.ShareSessionEpoch == 0 {
		session = nil
	}
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			id := partitionID{topic.TopicID, partition.Partition}
			if !slices.Contains(session, id) {
				session = append(session, id)
			}
			for _, ack := range partition.AcknowledgementBatches {
				group.ledger(id).acknowledge(member, ack.FirstOffset, ack.LastOffset, ack.AcknowledgeTypes, s.limit)
				carriesAcks = true
			}
		}
	}
	for _, topic := range request.ForgottenTopicsData {
		session = slices.DeleteFunc(session, func(id partitionID) bool {
			return id.topic == topic.TopicID && slices.Contains(topic.Partitions, id.number)
		})
	}
	if group.sessions[member] = session; carriesAcks {
		s.wakeFetches()
	}
	return carriesAcks
}

// acquire points a fetch at the next partition that has records for it. It takes
// one partition a fetch, because kfake would share a count among several in no fixed order.
func (s *Server) acquire(group *shareGroup, member string, request *kmsg.ShareFetchRequest) bool {
	session := group.sessions[member]
	for i, id := range session {
		if count := group.ledger(id).acquire(s.logs[id], member, int(request.MaxRecords), s.limit, time.Now()); count > 0 {
			others := slices.Concat(session[i+1:], session[:i])
			request.MaxRecords = int32(count)
			fetchOnly(request, []partitionID{id}, others)
			group.sessions[member] = append(others, id)
			return true
		}
	}
	return false
}

// fetchOnly makes kfake's copy of the session hold the wanted partitions and not the others.
func fetchOnly(request *kmsg.ShareFetchRequest, wanted, others []partitionID) {
	if request.ShareSessionEpoch == 0 {
		request.Topics = nil // a new session is exactly what its first fetch lists
	}
	for _, id := range wanted {
		request.Topics = append(request.Topics, kmsg.ShareFetchRequestTopic{
			TopicID: id.topic, Partitions: []kmsg.ShareFetchRequestTopicPartition{{Partition: id.number}},
		})
	}
	for _, id := range others {
		request.ForgottenTopicsData = append(request.ForgottenTopicsData, kmsg.ShareFetchRequestForgottenTopicsData{
			TopicID: id.topic, Partitions: []int32{id.number},
		})
	}
}
