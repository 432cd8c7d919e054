package standin

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// closing is the epoch with which a member ends its session or leaves its group.
	closing = -1
	// recordLimit is the acquire mode in which a fetch stops at exactly its count.
	recordLimit = 1
)

type shareGroup struct {
	terms
	fromEarliest bool
	members      map[string]time.Time // when each last sent a heartbeat
	// sessions holds the partitions that each member fetches from, the one whose turn is next first.
	sessions map[string][]partitionID
	ledgers  map[partitionID]*ledger
}

func (s *Server) group(name string) *shareGroup {
	if s.groups[name] == nil {
		s.groups[name] = &shareGroup{
			terms: stockTerms, members: map[string]time.Time{}, sessions: map[string][]partitionID{}, ledgers: map[partitionID]*ledger{},
		}
	}
	return s.groups[name]
}

// ledger returns a group's state for a partition, as of now.
func (s *Server) ledger(g *shareGroup, id partitionID) *ledger {
	if g.ledgers[id] == nil {
		start := s.log(id).end()
		if g.fromEarliest {
			start = 0
		}
		g.ledgers[id] = newLedger(&g.terms, start)
	}
	g.ledgers[id].catchUp(time.Now(), s.logStart(id))
	return g.ledgers[id]
}

func (s *Server) wakeFetches() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) endSession(g *shareGroup, member string) {
	delete(g.sessions, member)
	for _, l := range g.ledgers {
		if l.releaseAllOf(member); len(g.sessions) == 0 {
			l.reload()
		}
	}
	s.wakeFetches()
}

// acknowledge returns the error code for one partition's answers.
func (s *Server) acknowledge(g *shareGroup, id partitionID, member string, all []answers) int16 {
	defer s.wakeFetches()
	if !s.ledger(g, id).acknowledge(member, all, time.Now()) {
		return kerr.InvalidRecordState.Code
	}
	return 0
}

func (s *Server) shareAcknowledge(request *kmsg.ShareAcknowledgeRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ShareAcknowledgeResponse)
	g, member := s.group(orEmpty(request.GroupID)), orEmpty(request.MemberID)
	for _, topic := range request.Topics {
		answered := kmsg.ShareAcknowledgeResponseTopic{TopicID: topic.TopicID}
		for _, partition := range topic.Partitions {
			var all []answers
			for _, a := range partition.AcknowledgementBatches {
				all = append(all, answers{a.FirstOffset, a.LastOffset, a.AcknowledgeTypes})
			}
			answered.Partitions = append(answered.Partitions, kmsg.ShareAcknowledgeResponseTopicPartition{
				Partition: partition.Partition, ErrorCode: s.acknowledge(g, partitionID{topic.TopicID, partition.Partition}, member, all),
			})
		}
		response.Topics = append(response.Topics, answered)
	}
	if request.ShareSessionEpoch == closing {
		s.endSession(g, member)
	}
	response.AcquisitionLockTimeoutMillis = int32(g.lock.Milliseconds())
	return response
}

func (s *Server) shareFetch(request *kmsg.ShareFetchRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ShareFetchResponse)
	g, member := s.group(orEmpty(request.GroupID)), orEmpty(request.MemberID)
	response.AcquisitionLockTimeoutMillis = int32(g.lock.Milliseconds())
	s.followSession(g, member, request, response)
	if request.ShareSessionEpoch == closing {
		s.endSession(g, member)
	}

	want := demand{int(request.MaxRecords), request.ShareAcquireMode == recordLimit}
	deadline := time.Now().Add(time.Duration(request.MaxWaitMillis) * time.Millisecond)
	for s.acquire(g, member, want, response); len(response.Topics) == 0 && time.Now().Before(deadline); s.acquire(g, member, want, response) {
		s.sleep(deadline)
	}
	return response
}

// sleep lets other requests through until records may have become available.
func (s *Server) sleep(deadline time.Time) {
	changed := s.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	s.cluster.SleepControl(func() {
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
		}
	})
}

// followSession applies a fetch's changes to its session, and the acknowledgements that ride on it.
func (s *Server) followSession(g *shareGroup, member string, request *kmsg.ShareFetchRequest, response *kmsg.ShareFetchResponse) {
	session := g.sessions[member]
	if request.ShareSessionEpoch == 0 {
		session = nil
	}
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			id := partitionID{topic.TopicID, partition.Partition}
			if !slices.Contains(session, id) {
				session = append(session, id)
			}
			var all []answers
			for _, a := range partition.AcknowledgementBatches {
				all = append(all, answers{a.FirstOffset, a.LastOffset, a.AcknowledgeTypes})
			}
			if len(all) > 0 {
				partOf(response, id).AcknowledgeErrorCode = s.acknowledge(g, id, member, all)
			}
		}
	}
	for _, topic := range request.ForgottenTopicsData {
		session = slices.DeleteFunc(session, func(id partitionID) bool {
			return id.topic == topic.TopicID && slices.Contains(topic.Partitions, id.number)
		})
	}
	g.sessions[member] = session
}

// acquire fills a fetch from a member's partitions, starting at a different one each time.
func (s *Server) acquire(g *shareGroup, member string, want demand, response *kmsg.ShareFetchResponse) {
	session := g.sessions[member]
	if len(session) > 1 {
		g.sessions[member] = append(slices.Clone(session[1:]), session[0])
	}
	for _, id := range session {
		l := s.ledger(g, id)
		offsets := l.acquire(s.log(id), member, want, time.Now())
		if len(offsets) == 0 {
			continue
		}
		want.records -= len(offsets)
		part := partOf(response, id)
		part.Records = s.log(id).read(offsets)
		for _, offset := range offsets {
			part.AcquiredRecords = append(part.AcquiredRecords, kmsg.ShareFetchResponseTopicPartitionAcquiredRecord{
				FirstOffset: int64(offset), LastOffset: int64(offset), DeliveryCount: int16(l.open[offset].deliveries),
			})
		}
	}
}

// partOf finds a partition's place in a response, or makes one.
func partOf(response *kmsg.ShareFetchResponse, id partitionID) *kmsg.ShareFetchResponseTopicPartition {
	t := slices.IndexFunc(response.Topics, func(t kmsg.ShareFetchResponseTopic) bool { return t.TopicID == id.topic })
	if t < 0 {
		t, response.Topics = len(response.Topics), append(response.Topics, kmsg.ShareFetchResponseTopic{TopicID: id.topic})
	}
	parts := &response.Topics[t].Partitions
	p := slices.IndexFunc(*parts, func(p kmsg.ShareFetchResponseTopicPartition) bool { return p.Partition == id.number })
	if p < 0 {
		p, *parts = len(*parts), append(*parts, kmsg.ShareFetchResponseTopicPartition{Partition: id.number})
	}
	return &(*parts)[p]
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
