package decoder

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// shareAnswers are by the protocol's number for each. A gap (0) and a renewal (4) end no delivery.
var shareAnswers = map[int8]traffic.Answer{
	1: {Verb: "accept", Outcome: traffic.Acked},
	2: {Verb: "release", Outcome: traffic.Requeued},
	3: {Verb: "reject", Outcome: traffic.Refused, Fate: runs.Archived},
}

// acquiredRecord is a followed record that a member of a share group holds.
type acquiredRecord struct {
	by       *member
	delivery traffic.Delivery
}

// acknowledgement is one type for a range of offsets, or one for each offset.
type acknowledgement struct {
	first, last int64
	types       []int8
}

// beginShareFetch follows a request, which carries the answers to the records of the last.
func (c *Cluster) beginShareFetch(conn *connection, clientID string, request *kmsg.ShareFetchRequest) {
	if request.GroupID == nil || request.MemberID == nil {
		return
	}
	c.groups[*request.GroupID] = Group{IsShare: true}
	m := c.findOrAddMember(*request.GroupID, *request.MemberID, clientID)
	for _, topic := range request.Topics {
		for _, wanted := range topic.Partitions {
			partition := c.partition("", topic.TopicID, wanted.Partition)
			c.noteFetch(m, conn, partition)
			for _, batch := range wanted.AcknowledgementBatches {
				c.acknowledge(m, partition, acknowledgement{batch.FirstOffset, batch.LastOffset, batch.AcknowledgeTypes})
			}
		}
	}
}

func (c *Cluster) shareAcknowledge(request *kmsg.ShareAcknowledgeRequest) {
	m := c.findShareMember(request.GroupID, request.MemberID)
	if m == nil {
		return
	}
	for _, topic := range request.Topics {
		for _, answered := range topic.Partitions {
			partition := c.partition("", topic.TopicID, answered.Partition)
			for _, batch := range answered.AcknowledgementBatches {
				c.acknowledge(m, partition, acknowledgement{batch.FirstOffset, batch.LastOffset, batch.AcknowledgeTypes})
			}
		}
	}
}

func (c *Cluster) findShareMember(group, id *string) *member {
	if group == nil || id == nil {
		return nil
	}
	return c.findMember(*group, *id, "")
}

func (c *Cluster) acknowledge(m *member, partition Partition, ack acknowledgement) {
	if len(ack.types) == 1 {
		c.acknowledgeRange(m, partition, ack.first, ack.last, ack.types[0])
		return
	}
	for i, kind := range ack.types {
		offset := ack.first + int64(i)
		c.acknowledgeRange(m, partition, offset, offset, kind)
	}
}

// acknowledgeRange answers the followed records in a range, and counts the others.
func (c *Cluster) acknowledgeRange(m *member, partition Partition, first, last int64, kind int8) {
	answer, ends := shareAnswers[kind]
	consumer := m.consumers[partition.Topic]
	if !ends || consumer == nil || first < 0 || last < first || last-first >= runs.MaxMessages {
		return
	}
	acquired := c.acquired[groupPartition{group: m.group, Partition: partition}]
	unfollowed := 0
	for i := range last - first + 1 {
		record, isFollowed := acquired[first+i]
		if !isFollowed {
			unfollowed++
		} else if record.by == m {
			record.delivery.Answer(answer)
			delete(acquired, first+i)
		}
	}
	if unfollowed > 0 {
		consumer.Count(unfollowed, answer)
	}
}

// endShareFetch reports the records that a member has acquired. The response may have others of the same batches.
func (c *Cluster) endShareFetch(request *kmsg.ShareFetchRequest, response *kmsg.ShareFetchResponse) {
	m := c.findShareMember(request.GroupID, request.MemberID)
	if m == nil {
		return
	}
	for _, topic := range response.Topics {
		for _, fetched := range topic.Partitions {
			partition := c.partition("", topic.TopicID, fetched.Partition)
			if m.consumers[partition.Topic] != nil {
				c.acquire(m, partition, fetched)
			}
		}
	}
}

// acquire follows each record that has come before, and the others as for a consumer group.
func (c *Cluster) acquire(m *member, partition Partition, fetched kmsg.ShareFetchResponseTopicPartition) {
	key := groupPartition{group: m.group, Partition: partition}
	if c.acquired[key] == nil {
		c.acquired[key] = map[int64]acquiredRecord{}
	}
	batches := &kmsg.FetchResponseTopicPartition{RecordBatches: fetched.Records}
	for _, run := range fetched.AcquiredRecords {
		var records []record
		if run.DeliveryCount > 1 {
			records = c.decodeRecords(partition, run.FirstOffset, batches, false)
		} else {
			records = c.readRecords(partition, run.FirstOffset, batches, false).followed
		}
		for _, r := range records {
			if r.offset > run.LastOffset {
				break
			}
			if earlier, isHeld := c.acquired[key][r.offset]; isHeld {
				earlier.delivery.Answer(traffic.NoAnswer) // its lock has run out
			}
			r.message.Attempt = int(run.DeliveryCount)
			r.message.Again = run.DeliveryCount > 1
			if r.message.Again {
				r.message.Particulars = &witness.Particulars{Counters: runs.Counters{"delivery count": r.message.Attempt}}
			}
			c.acquired[key][r.offset] = acquiredRecord{by: m, delivery: m.consumers[partition.Topic].Deliver(r.message)}
		}
	}
}

// releaseAcquired ends the deliveries that a member of a share group holds.
func (c *Cluster) releaseAcquired(m *member, answer traffic.Answer) {
	for key, acquired := range c.acquired {
		if key.group != m.group {
			continue
		}
		for _, offset := range slices.Sorted(maps.Keys(acquired)) {
			if acquired[offset].by == m {
				acquired[offset].delivery.Answer(answer)
				delete(acquired, offset)
			}
		}
	}
}
