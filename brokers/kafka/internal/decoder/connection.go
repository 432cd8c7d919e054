package decoder

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/internal/proxy"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// mostPending bounds the requests that await a response, far above what any client has in flight.
const mostPending = 1024

// followedKeys are the requests that are decoded. Those of a login are not among them.
var followedKeys = []kmsg.Key{
	kmsg.Fetch, kmsg.Produce, kmsg.OffsetCommit, kmsg.ShareFetch, kmsg.ShareAcknowledge,
	kmsg.Metadata, kmsg.FindCoordinator, kmsg.DescribeCluster, kmsg.CreateTopics,
	kmsg.JoinGroup, kmsg.SyncGroup, kmsg.LeaveGroup, kmsg.ConsumerGroupHeartbeat, kmsg.ShareGroupHeartbeat,
	kmsg.OffsetFetch, kmsg.TxnOffsetCommit, kmsg.EndTxn,
}

// connection pairs the requests of one connection with their responses.
type connection struct {
	cluster             *Cluster
	requests, responses splitter

	pendingMu sync.Mutex
	pending   []exchange // oldest first
	// answering is the request whose response is being read.
	answering exchange

	// The cluster's lock guards these.
	fetchOffsets map[Partition]int64   // the fetch session: a request names only the partitions that have changed
	readers      map[Partition]*member // whose fetches these are
}

// exchange is a request that awaits its response.
type exchange struct {
	correlationID int32
	clientID      string
	request       kmsg.Request
}

// NewDecoder returns the decoder for one connection, to any node.
func (c *Cluster) NewDecoder() proxy.Decoder {
	c.options.Observer.Connect()
	conn := &connection{cluster: c, fetchOffsets: map[Partition]int64{}, readers: map[Partition]*member{}}
	conn.requests = splitter{wants: conn.wantsRequest, onFrame: conn.onRequest, onError: conn.warn}
	conn.responses = splitter{wants: conn.wantsResponse, onFrame: conn.onResponse, onError: conn.warn}
	return conn
}

func (conn *connection) FromClient(data []byte) []byte { return conn.requests.feed(data) }
func (conn *connection) FromBroker(data []byte) []byte { return conn.responses.feed(data) }

// End reports the members that fetched over no other connection as gone.
func (conn *connection) End() {
	conn.cluster.mu.Lock()
	defer conn.cluster.mu.Unlock()
	conn.cluster.disconnect(conn)
}

func (conn *connection) warn(why error) {
	conn.cluster.options.Observer.Warn(runs.WarningUndecoded, proxy.Undecoded(why))
}

func (conn *connection) wantsRequest(head []byte) bool {
	return slices.Contains(followedKeys, kmsg.Key(binary.BigEndian.Uint16(head)))
}

// onRequest changes no request.
func (conn *connection) onRequest(frame []byte) []byte {
	sent, err := readRequest(frame[sizeLength:])
	if err != nil {
		conn.warn(err)
		return frame
	}
	if produce, isProduce := sent.request.(*kmsg.ProduceRequest); !isProduce || produce.Acks != 0 {
		conn.pendingMu.Lock()
		conn.pending = append(conn.pending[max(len(conn.pending)-mostPending, 0):], sent)
		conn.pendingMu.Unlock()
	}

	uses := conn.cluster.followRequest(conn, sent)
	if onUse := conn.cluster.options.OnUse; onUse != nil {
		for _, use := range uses {
			onUse(use)
		}
	}
	return frame
}

func readRequest(data []byte) (exchange, error) {
	header := kbin.Reader{Src: data}
	key := header.Int16()
	version := header.Int16()
	sent := exchange{correlationID: header.Int32(), request: kmsg.RequestForKey(key)}
	if clientID := header.NullableString(); clientID != nil {
		sent.clientID = *clientID
	}
	if version < 0 || version > sent.request.MaxVersion() {
		return exchange{}, fmt.Errorf("this ackscope does not know version %d of %s", version, kmsg.NameForKey(key))
	}
	sent.request.SetVersion(version)
	if sent.request.IsFlexible() {
		skipTags(&header)
	}
	if !header.Ok() || sent.request.ReadFrom(header.Src) != nil {
		return exchange{}, fmt.Errorf("a request of the kind %s is malformed", kmsg.NameForKey(key))
	}
	return sent, nil
}

// skipTags passes over the tagged fields of a header.
func skipTags(header *kbin.Reader) {
	for count := header.Uvarint(); count > 0 && header.Ok(); count-- {
		header.Uvarint() // the tag
		header.Span(int(header.Uvarint()))
	}
}

// wantsResponse takes the request that a response answers from the pending. Responses come in order,
// so the requests before that one have had none, and never will.
func (conn *connection) wantsResponse(head []byte) bool {
	id := int32(binary.BigEndian.Uint32(head))
	conn.pendingMu.Lock()
	defer conn.pendingMu.Unlock()
	index := slices.IndexFunc(conn.pending, func(sent exchange) bool { return sent.correlationID == id })
	if index < 0 {
		return false
	}
	conn.answering = conn.pending[index]
	conn.pending = conn.pending[index+1:]
	return true
}

// onResponse encodes a response anew only if it has the address of a node.
func (conn *connection) onResponse(frame []byte) []byte {
	sent := conn.answering
	response := sent.request.ResponseKind()
	body := kbin.Reader{Src: frame[headLength:]}
	if response.IsFlexible() {
		skipTags(&body)
	}
	if !body.Ok() || response.ReadFrom(body.Src) != nil {
		conn.warn(fmt.Errorf("a response of the kind %s is malformed", kmsg.NameForKey(response.Key())))
		return frame
	}
	conn.cluster.followResponse(conn, sent, response)
	if !redirect(response, conn.cluster.options.Redirect) {
		return frame
	}
	header := frame[:len(frame)-len(body.Src)]
	rewritten := response.AppendTo(slices.Clone(header))
	binary.BigEndian.PutUint32(rewritten, uint32(len(rewritten)-sizeLength))
	return rewritten
}

// followRequest handles what counts as soon as it is asked, and returns the topics and groups that it names.
func (c *Cluster) followRequest(conn *connection, sent exchange) (uses []Use) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch request := sent.request.(type) {
	case *kmsg.FetchRequest:
		c.beginFetch(conn, sent.clientID, request)
	case *kmsg.ShareFetchRequest:
		c.beginShareFetch(conn, sent.clientID, request)
	case *kmsg.ShareAcknowledgeRequest:
		c.shareAcknowledge(request)
	case *kmsg.JoinGroupRequest:
		c.join(request)
	case *kmsg.LeaveGroupRequest:
		c.leaveClassic(request)
	case *kmsg.ConsumerGroupHeartbeatRequest:
		c.heartbeat(request.Group, request.MemberID, request.MemberEpoch, request.SubscribedTopicNames)
	case *kmsg.ShareGroupHeartbeatRequest:
		c.heartbeat(request.GroupID, request.MemberID, request.MemberEpoch, request.SubscribedTopicNames)
	case *kmsg.OffsetFetchRequest:
		c.fetchOffsets(sent.clientID, request)
	case *kmsg.ProduceRequest:
		c.produce(request)
	case *kmsg.FindCoordinatorRequest:
		return c.findCoordinator(sent.clientID, request)
	case *kmsg.MetadataRequest:
		for _, topic := range request.Topics {
			if topic.Topic != nil {
				uses = append(uses, Use{Topic: *topic.Topic, ByConsumer: c.groupClients[sent.clientID]})
			}
		}
	case *kmsg.CreateTopicsRequest:
		for _, topic := range request.Topics {
			uses = append(uses, Use{Topic: topic.Topic})
		}
	}
	return uses
}

// followResponse handles what counts only once the broker has answered.
func (c *Cluster) followResponse(conn *connection, sent exchange, received kmsg.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch response := received.(type) {
	case *kmsg.FetchResponse:
		c.endFetch(conn, sent.request.(*kmsg.FetchRequest), response)
	case *kmsg.ShareFetchResponse:
		c.endShareFetch(sent.request.(*kmsg.ShareFetchRequest), response)
	case *kmsg.OffsetCommitResponse:
		c.commitOffsets(sent.request.(*kmsg.OffsetCommitRequest), response)
	case *kmsg.TxnOffsetCommitResponse:
		c.addToTransaction(sent.request.(*kmsg.TxnOffsetCommitRequest))
	case *kmsg.EndTxnResponse:
		c.endTransaction(sent.request.(*kmsg.EndTxnRequest), response)
	case *kmsg.SyncGroupResponse:
		c.sync(sent.clientID, sent.request.(*kmsg.SyncGroupRequest), response)
	case *kmsg.ConsumerGroupHeartbeatResponse:
		c.endHeartbeat(sent.clientID, sent.request.(*kmsg.ConsumerGroupHeartbeatRequest), response)
	case *kmsg.MetadataResponse:
		for _, topic := range response.Topics {
			if topic.Topic != nil {
				c.topicNames[topic.TopicID] = *topic.Topic
			}
		}
	}
}

// produce notes the topics, and drops the records, which lie in a buffer that is about to be used again.
func (c *Cluster) produce(request *kmsg.ProduceRequest) {
	if c.options.BodySize == traffic.WholeSize {
		for _, topic := range request.Topics {
			c.produced[c.topic(topic.Topic, topic.TopicID)] = true
		}
	}
	request.Topics = nil
}
