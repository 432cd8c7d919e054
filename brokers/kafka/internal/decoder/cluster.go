// Package decoder follows the Kafka protocol that passes through a proxy. It points every node's address at
// the proxy, and works out deliveries and answers from fetches and commits.
//
// A client spreads its requests over several connections, and a fetch names no group. So each connection only
// pairs requests with responses, and one Cluster keeps who reads which partition, and how far they have got.
//
// The wire shows no handler. A record counts as tried again when a fetch goes back to it, and as acknowledged
// when its group commits past it.
package decoder

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ackscope/internal/traffic"
)

// Options say how a proxy's connections are decoded.
type Options struct {
	Observer traffic.Observer
	// Redirect gives the address at which the proxy listens for a node.
	Redirect func(Address) Address
	// BodySize is how many bytes of each value the observer gets. With traffic.WholeSize it gets every record, and
	// the cluster notes what clients produce to. Otherwise most records of a large fetch are only counted.
	BodySize int
	// OnUse is called before a request that names a topic or a group goes to the broker. It may be nil.
	OnUse func(Use)
}

// Address is where a node listens.
type Address struct {
	Host string
	Port int32
}

// Use is a topic or a group that a client names. One of the two is set.
type Use struct {
	Topic, Group string
	// ByConsumer is true of a topic that a client asks about after it has looked for a group's coordinator.
	ByConsumer bool
}

// Partition is one partition of one topic.
type Partition struct {
	Topic  string
	Number int32
}

// String gives the form that users see, such as "orders p3".
func (p Partition) String() string { return fmt.Sprintf("%s p%d", p.Topic, p.Number) }

// KeyOf is the key by which an observer knows a record.
func KeyOf(partition Partition, offset int64) string {
	return fmt.Sprintf("offset %d of %s", offset, partition)
}

// Group is what the wire has shown of a group.
type Group struct {
	IsShare bool
	// SessionTimeout is 0 unless the group has the classic protocol, in which the client chooses it.
	SessionTimeout time.Duration
}

// Cluster is the state that all connections of one proxy share. Its unexported methods need mu to be held.
type Cluster struct {
	options Options

	mu         sync.Mutex
	topicNames map[[16]byte]string
	groups     map[string]Group
	members    []*member
	// groupClients has the ids of the clients that have looked for a group's coordinator.
	groupClients map[string]bool
	cursors      map[groupPartition]*cursor
	acquired     map[groupPartition]map[int64]acquiredRecord // by offset
	// transactions has the commits that await the end of their transaction, by its id.
	transactions map[string][]commit
	subscribed   map[string]bool
	produced     map[string]bool
}

// groupPartition is a partition as one group reads it.
type groupPartition struct {
	group string
	Partition
}

// NewCluster returns the state of a proxy that has had no client yet.
func NewCluster(options Options) *Cluster {
	return &Cluster{
		options:      options,
		topicNames:   map[[16]byte]string{},
		groups:       map[string]Group{},
		groupClients: map[string]bool{},
		cursors:      map[groupPartition]*cursor{},
		acquired:     map[groupPartition]map[int64]acquiredRecord{},
		transactions: map[string][]commit{},
		subscribed:   map[string]bool{},
		produced:     map[string]bool{},
	}
}

// Groups returns those in which a client has taken part, by their ids.
func (c *Cluster) Groups() map[string]Group {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.groups)
}

// HasConnectedMember reports whether a member of a group is fetching through the proxy, or is yet to start.
func (c *Cluster) HasConnectedMember(group string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.members, func(m *member) bool { return m.group == group && !m.isDisconnected })
}

// Produced lists the topics that clients have produced to.
func (c *Cluster) Produced() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.produced))
}

// IsSubscribed reports whether a client has subscribed to a topic, or has fetched from it.
func (c *Cluster) IsSubscribed(topic string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.subscribed[topic]
}

// PartitionsOf lists, in order, the partitions that are being fetched for a subscription.
func (c *Cluster) PartitionsOf(subscription traffic.Subscription) (numbers []int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		for partition := range m.fetchedOn {
			if m.group == subscription.Group && partition.Topic == subscription.Queue {
				numbers = append(numbers, partition.Number)
			}
		}
	}
	slices.Sort(numbers)
	return numbers
}

// topic gives a topic's name, for which newer versions of a request have only its id.
func (c *Cluster) topic(name string, id [16]byte) string {
	if name != "" {
		return name
	}
	if known := c.topicNames[id]; known != "" {
		return known
	}
	return fmt.Sprintf("topic-%x", id[:4]) // the client has its metadata from before the proxy
}

// partition is a partition of the topic with that name or id.
func (c *Cluster) partition(name string, id [16]byte, number int32) Partition {
	return Partition{Topic: c.topic(name, id), Number: number}
}
