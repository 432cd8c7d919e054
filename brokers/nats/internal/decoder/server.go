// Package decoder follows the NATS protocol that passes through a proxy, and tells an observer of each delivery
// and each answer. It changes only the INFO lines, which would lead a client past the proxy.
//
// A JetStream delivery has a reply subject that names its stream, consumer, sequence and count of deliveries. An answer
// is a publish to that subject, on any connection. So one Server keeps the deliveries of all connections.
package decoder

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"ackscope/internal/traffic"
)

// mostRemembered bounds each list that grows with what clients do.
const mostRemembered = 50_000

// Options say how a proxy's connections are decoded.
type Options struct {
	Observer traffic.Observer
	// BodySize is how many bytes of each body the observer gets.
	// With traffic.WholeSize the server also notes the subjects that clients publish to.
	BodySize int
}

// ConsumerID names a JetStream consumer.
type ConsumerID struct{ Stream, Name string }

// KeyOf is the key by which an observer knows a message of a stream.
func KeyOf(stream string, sequence uint64) string {
	return "sequence " + strconv.FormatUint(sequence, 10) + " of " + stream
}

// Server is the state that all connections of one proxy share. Its unexported methods need mu to be held.
type Server struct {
	options Options

	mu          sync.Mutex
	connections map[*connection]bool
	consumers   map[ConsumerID]*consumer
	pushedTo    map[string]ConsumerID // by the subject to which a push consumer delivers
	published   map[string]bool
}

// NewServer returns the state of a proxy that has had no client yet.
func NewServer(options Options) *Server {
	return &Server{
		options:     options,
		connections: map[*connection]bool{},
		consumers:   map[ConsumerID]*consumer{},
		pushedTo:    map[string]ConsumerID{},
		published:   map[string]bool{},
	}
}

// Published lists the subjects that clients have published to, other than those of JetStream's API and of replies.
func (s *Server) Published() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.published))
}

// Attached lists the JetStream consumers from which some client is reading.
func (s *Server) Attached() (ids []ConsumerID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.connections {
		for id := range conn.attached {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
