package decoder

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/internal/traffic"
)

// The reasons, other than a seek, why a group fetches a record again.
var (
	leftGroup  = traffic.Answer{Verb: "left the group", Outcome: traffic.Abandoned}
	rebalanced = traffic.Answer{Verb: "rebalance", Outcome: traffic.TimedOut}
)

// mostRemembered is the number of members, groups or clients from which those that have gone are forgotten.
const mostRemembered = 1000

// member is a client that reads partitions. It has no id if it has assigned them to itself, and then it may
// have no group either.
type member struct {
	group, id, clientID string

	isDisconnected bool
	assigned       map[Partition]bool
	fetchedOn      map[Partition]*connection
	consumers      map[string]traffic.Consumer // by topic; nil for one that the observer does not follow
}

// findMember returns nil if there is none. One with no id is known by its client's.
func (c *Cluster) findMember(group, id, clientID string) *member {
	for _, m := range c.members {
		if m.group == group && m.id == id && (id != "" || m.clientID == clientID) {
			return m
		}
	}
	return nil
}

func (c *Cluster) findOrAddMember(group, id, clientID string) *member {
	if m := c.findMember(group, id, clientID); m != nil {
		return m
	}
	m := &member{
		group:     group,
		id:        id,
		clientID:  clientID,
		assigned:  map[Partition]bool{},
		fetchedOn: map[Partition]*connection{},
		consumers: map[string]traffic.Consumer{},
	}
	c.members = append(c.members, m)
	if _, known := c.groups[group]; !known && group != "" {
		c.groups[group] = Group{}
	}
	return m
}

// readerOf finds the member that a connection fetches a partition for. A fetch names only its client, whose id
// many processes share, so each connection takes a member that no other has taken. It returns nil for a fetch
// that is left over from an earlier assignment.
func (c *Cluster) readerOf(conn *connection, clientID string, partition Partition) *member {
	if m := conn.readers[partition]; m != nil && m.assigned[partition] {
		return m
	}
	var found *member
	for _, m := range c.members {
		isCandidate := m.clientID == clientID && m.assigned[partition]
		if isCandidate && (found == nil || m.fetchedOn[partition] == nil) {
			found = m
		}
	}
	if found == nil && !c.groupClients[clientID] {
		found = c.findOrAddMember("", "", clientID)
		found.assigned[partition] = true
	}
	conn.readers[partition] = found
	return found
}

// noteFetch tells the observer of a member at its first fetch from a topic, which is when it is ready for records.
func (c *Cluster) noteFetch(m *member, conn *connection, partition Partition) {
	m.fetchedOn[partition] = conn
	m.isDisconnected = false
	if _, attached := m.consumers[partition.Topic]; attached {
		return
	}
	c.subscribed[partition.Topic] = true
	subscription := traffic.Subscription{Queue: partition.Topic, Group: m.group, AutoAck: m.group == ""}
	subscription.Secondary = m.group == ""
	m.consumers[partition.Topic] = c.options.Observer.Attach(subscription)
}

// disconnect detaches each member that has no connection for fetches but this one. Such a member keeps its
// partitions, as it does with the broker, since it may connect again.
func (c *Cluster) disconnect(conn *connection) {
	for _, m := range c.members {
		before := len(m.fetchedOn)
		maps.DeleteFunc(m.fetchedOn, func(_ Partition, on *connection) bool { return on == conn })
		if before > 0 && len(m.fetchedOn) == 0 {
			m.isDisconnected = true
			c.detach(m, traffic.Disconnected, "connection lost")
		}
	}
	isOver := func(m *member) bool { return len(m.fetchedOn) == 0 && c.groups[m.group].IsShare }
	c.members = slices.DeleteFunc(c.members, isOver)
	if max(len(c.members), len(c.groups), len(c.groupClients)) > mostRemembered {
		c.forgetDisconnected()
	}
}

// forgetDisconnected keeps a tap small among clients that make up a new id or group at each start.
func (c *Cluster) forgetDisconnected() {
	c.members = slices.DeleteFunc(c.members, func(m *member) bool { return len(m.fetchedOn) == 0 })
	groups, clients := map[string]bool{}, map[string]bool{}
	for _, m := range c.members {
		groups[m.group] = true
		clients[m.clientID] = true
	}
	maps.DeleteFunc(c.groups, func(id string, _ Group) bool { return !groups[id] })
	maps.DeleteFunc(c.groupClients, func(id string, _ bool) bool { return !clients[id] })
	maps.DeleteFunc(c.acquired, func(at groupPartition, _ map[int64]acquiredRecord) bool { return !groups[at.group] })
	for key, at := range c.cursors {
		if !groups[key.group] {
			at.answerBefore(at.served, uncommitted)
			delete(c.cursors, key)
		}
	}
}

// detach notes why a member's records will be fetched again, and tells the observer that it has gone.
func (c *Cluster) detach(m *member, answer traffic.Answer, why string) {
	for partition := range m.assigned {
		c.cursorOf(m.group, partition).interrupt(answer)
	}
	c.releaseAcquired(m, answer)
	for _, topic := range slices.Sorted(maps.Keys(m.consumers)) {
		if consumer := m.consumers[topic]; consumer != nil {
			consumer.Detach(why)
		}
	}
	clear(m.consumers)
}

func (c *Cluster) leave(group, id string) {
	m := c.findMember(group, id, "")
	if m == nil {
		return
	}
	c.detach(m, leftGroup, "left the group")
	clear(m.assigned)
	c.members = slices.DeleteFunc(c.members, func(other *member) bool { return other == m })
}

// assign gives a member its partitions, and takes those from the others of its group.
func (c *Cluster) assign(m *member, partitions []Partition) {
	for partition := range m.assigned {
		if !slices.Contains(partitions, partition) {
			c.cursorOf(m.group, partition).interrupt(rebalanced)
		}
	}
	clear(m.assigned)
	for _, partition := range partitions {
		m.assigned[partition] = true
	}
	for _, other := range c.members {
		if other != m && other.group == m.group {
			maps.DeleteFunc(other.assigned, func(partition Partition, _ bool) bool { return m.assigned[partition] })
		}
	}
	isDead := func(other *member) bool { return other != m && len(other.assigned) == 0 && len(other.fetchedOn) == 0 }
	c.members = slices.DeleteFunc(c.members, isDead)
}

func (c *Cluster) findCoordinator(clientID string, request *kmsg.FindCoordinatorRequest) (uses []Use) {
	const ofAGroup = 0
	if request.CoordinatorType != ofAGroup {
		return nil
	}
	c.groupClients[clientID] = true
	for _, group := range append(request.CoordinatorKeys, request.CoordinatorKey) {
		if group != "" {
			uses = append(uses, Use{Group: group})
		}
	}
	return uses
}

// join follows JoinGroup, with which the classic protocol begins each rebalance.
func (c *Cluster) join(request *kmsg.JoinGroupRequest) {
	if request.ProtocolType != "consumer" {
		return
	}
	c.groups[request.Group] = Group{SessionTimeout: time.Duration(request.SessionTimeoutMillis) * time.Millisecond}
	for _, protocol := range request.Protocols {
		var metadata kmsg.ConsumerMemberMetadata
		_ = metadata.ReadFrom(protocol.Metadata) // the topics come first, whatever a client appends
		c.subscribe(metadata.Topics)
	}
	if m := c.findMember(request.Group, request.MemberID, ""); m != nil {
		for partition := range m.assigned {
			c.cursorOf(m.group, partition).interrupt(rebalanced)
		}
	}
}

func (c *Cluster) subscribe(topics []string) {
	for _, topic := range topics {
		c.subscribed[topic] = true
	}
}

// sync follows the response that ends a classic rebalance.
func (c *Cluster) sync(clientID string, request *kmsg.SyncGroupRequest, response *kmsg.SyncGroupResponse) {
	if _, isConsumers := c.groups[request.Group]; !isConsumers || response.ErrorCode != 0 {
		return
	}
	var assignment kmsg.ConsumerMemberAssignment
	_ = assignment.ReadFrom(response.MemberAssignment) // it is empty for a member that gets nothing
	var partitions []Partition
	for _, topic := range assignment.Topics {
		for _, number := range topic.Partitions {
			partitions = append(partitions, Partition{Topic: topic.Topic, Number: number})
		}
	}
	c.assign(c.findOrAddMember(request.Group, request.MemberID, clientID), partitions)
}

func (c *Cluster) leaveClassic(request *kmsg.LeaveGroupRequest) {
	c.leave(request.Group, request.MemberID)
	for _, leaving := range request.Members {
		c.leave(request.Group, leaving.MemberID)
	}
}

// heartbeat follows the one request of the consumer protocol, and of share groups. A negative epoch leaves.
func (c *Cluster) heartbeat(group, id string, epoch int32, topics []string) {
	c.subscribe(topics)
	if epoch < 0 {
		c.leave(group, id)
	}
}

// endHeartbeat follows an assignment of the consumer protocol. It has only the ids of topics. If one is not
// known yet, the member's OffsetFetch gives its name later.
func (c *Cluster) endHeartbeat(
	clientID string, request *kmsg.ConsumerGroupHeartbeatRequest, response *kmsg.ConsumerGroupHeartbeatResponse,
) {
	if response.ErrorCode != 0 || response.Assignment == nil || request.MemberEpoch < 0 {
		return
	}
	id := request.MemberID
	if response.MemberID != nil {
		id = *response.MemberID
	}
	var partitions []Partition
	for _, topic := range response.Assignment.Topics {
		for _, number := range topic.Partitions {
			partitions = append(partitions, c.partition("", topic.TopicID, number))
		}
	}
	c.assign(c.findOrAddMember(request.Group, id, clientID), partitions)
}

// fetchOffsets follows OffsetFetch, which every consumer with a group sends before its first fetch from a partition.
func (c *Cluster) fetchOffsets(clientID string, request *kmsg.OffsetFetchRequest) {
	for _, topic := range request.Topics {
		c.claim(request.Group, clientID, topic.Topic, topic.Partitions)
	}
	for _, group := range request.Groups {
		for _, topic := range group.Topics {
			c.claim(group.Group, clientID, c.topic(topic.Topic, topic.TopicID), topic.Partitions)
		}
	}
}

// claim notes that a client is about to read partitions for a group. Unless an assignment has said so already,
// they go to its newest member of that group, or else to one that stands for a client which assigns its own.
func (c *Cluster) claim(group, clientID, topic string, numbers []int32) {
	for _, number := range numbers {
		partition := Partition{Topic: topic, Number: number}
		var owner *member
		for _, m := range c.members {
			isTheirs := m.group == group && m.clientID == clientID
			if isTheirs && (owner == nil || !owner.assigned[partition]) {
				owner = m
			}
		}
		if owner == nil {
			owner = c.findOrAddMember(group, "", clientID)
		}
		owner.assigned[partition] = true
	}
}
