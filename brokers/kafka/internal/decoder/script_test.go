package decoder

import (
	"encoding/binary"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/internal/proxy/proxytest"
	"ackscope/runs"
)

type turn = proxytest.Turn

var ordersID = [16]byte{1}

// exchangeOf encodes a request and its response, in one version.
func exchangeOf(version int16, request kmsg.Request, response kmsg.Response) []turn {
	const correlationID = 7
	request.SetVersion(version)
	response.SetVersion(version)
	sent := kmsg.NewRequestFormatter(kmsg.FormatterClientID("app")).AppendRequest(nil, request, correlationID)
	return []turn{{FromClient: true, Bytes: sent}, {Bytes: responseFrame(correlationID, response)}}
}

func responseFrame(correlationID uint32, response kmsg.Response) []byte {
	frame := binary.BigEndian.AppendUint32(make([]byte, sizeLength), correlationID)
	if response.IsFlexible() {
		frame = append(frame, 0) // no tagged fields
	}
	frame = response.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeLength))
	return frame
}

// batchOf encodes the records from one offset up to another.
func batchOf(from, to int64) []byte {
	batch := kmsg.RecordBatch{
		FirstOffset:     from,
		Magic:           2,
		LastOffsetDelta: int32(to - from - 1),
		NumRecords:      int32(to - from),
	}
	for offset := from; offset < to; offset++ {
		record := kmsg.Record{OffsetDelta: int32(offset - from), Value: []byte("order")}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	const beforeLength = 12
	batch.Length = int32(len(batch.AppendTo(nil)) - beforeLength)
	return batch.AppendTo(nil)
}

func metadata() []turn {
	topics := []kmsg.MetadataResponseTopic{{Topic: new("orders"), TopicID: ordersID}}
	return exchangeOf(12, &kmsg.MetadataRequest{}, &kmsg.MetadataResponse{Topics: topics})
}

// joins has a member of billing get partition 0 of orders.
func joins(member string) []turn {
	assignment := kmsg.ConsumerMemberAssignment{
		Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: []int32{0}}},
	}
	return join(
		exchangeOf(3, &kmsg.FindCoordinatorRequest{CoordinatorKey: "billing"}, &kmsg.FindCoordinatorResponse{}),
		exchangeOf(5, &kmsg.JoinGroupRequest{Group: "billing", ProtocolType: "consumer"}, &kmsg.JoinGroupResponse{}),
		exchangeOf(3, &kmsg.SyncGroupRequest{Group: "billing", MemberID: member},
			&kmsg.SyncGroupResponse{MemberAssignment: assignment.AppendTo(nil)}),
	)
}

func leaves(member string) []turn {
	return exchangeOf(1, &kmsg.LeaveGroupRequest{Group: "billing", MemberID: member}, &kmsg.LeaveGroupResponse{})
}

// fetches asks from an offset, and gets those batches. An offset of -1 names no partition, as a session allows.
func fetches(offset int64, batches []byte) []turn {
	request := &kmsg.FetchRequest{SessionEpoch: 1}
	if offset >= 0 {
		partitions := []kmsg.FetchRequestTopicPartition{{FetchOffset: offset}}
		request.Topics = []kmsg.FetchRequestTopic{{TopicID: ordersID, Partitions: partitions}}
	}
	fetched := kmsg.NewFetchResponseTopicPartition()
	fetched.RecordBatches = batches
	topics := []kmsg.FetchResponseTopic{{TopicID: ordersID, Partitions: []kmsg.FetchResponseTopicPartition{fetched}}}
	return exchangeOf(16, request, &kmsg.FetchResponse{Topics: topics})
}

func commitsWith(offset int64, errorCode int16) []turn {
	wanted := []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}}
	results := []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: errorCode}}
	return exchangeOf(
		9,
		&kmsg.OffsetCommitRequest{
			Group:  "billing",
			Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "orders", Partitions: wanted}},
		},
		&kmsg.OffsetCommitResponse{Topics: []kmsg.OffsetCommitResponseTopic{{Topic: "orders", Partitions: results}}},
	)
}

func commits(offset int64) []turn { return commitsWith(offset, 0) }

func join(parts ...[]turn) (all []turn) {
	for _, part := range parts {
		all = append(all, part...)
	}
	return all
}

func toProxy(Address) Address { return Address{Host: "proxy.example", Port: 19092} }

// newScripted returns a tap and a function that opens a connection through it.
func newScripted() (proxytest.Tap, func() proxy.Decoder) {
	tap := proxytest.NewTap()
	return tap, NewCluster(Options{Observer: tap.Observer, Redirect: toProxy}).NewDecoder
}

// decode plays each script on a connection of its own, one after the other.
func decode(connections ...[]turn) runs.Result {
	tap, connect := newScripted()
	for _, turns := range connections {
		proxytest.Play(connect(), join(metadata(), turns), math.MaxInt)
	}
	return tap.Close().Result()
}
