package kafka

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/internal/adapter"
)

// longestAnswer is far more than a broker takes over any request but a join.
const longestAnswer = 5 * time.Second

var errSilent = errors.New("one of its connections has stopped answering")

// sockets are all the connections that a member's client has made. The client dials again
// without a word when one fails, so only they can tell that it happened.
type sockets struct {
	access access
	// onLoss is called, from any goroutine, for each connection that fails.
	onLoss func()
	losses atomic.Int64

	mu    sync.Mutex
	open  []*socket
	isCut bool
}

// socket is a connection that knows whether a request on it awaits its answer.
type socket struct {
	net.Conn
	of *sockets
	// asked is when that request was written, or nil.
	asked atomic.Pointer[time.Time]
}

func (s *sockets) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.access.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isCut {
		_ = conn.Close()
		return nil, net.ErrClosed
	}
	opened := &socket{Conn: conn, of: s}
	s.open = append(s.open, opened)
	return opened, nil
}

// cut closes them, and every later one too.
func (s *sockets) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isCut = true
	for _, opened := range s.open {
		conn := opened.Conn
		if secured, isTLS := conn.(*tls.Conn); isTLS {
			conn = secured.NetConn() // or it would say goodbye
		}
		_ = conn.Close()
	}
}

// awaitAnswers returns once every request that is now on its way has had its answer.
func (s *sockets) awaitAnswers(ctx context.Context) error {
	start := time.Now()
	return adapter.Until(ctx, func() (bool, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, opened := range s.open {
			switch asked := opened.asked.Load(); {
			case asked == nil || asked.After(start):
			case time.Since(*asked) > longestAnswer:
				return false, errSilent
			default:
				return false, nil
			}
		}
		return true, nil
	})
}

// Write takes one whole request, as the client writes them.
func (c *socket) Write(request []byte) (int, error) {
	if !waitsForOthers(request) {
		c.asked.CompareAndSwap(nil, new(time.Now()))
	}
	n, err := c.Conn.Write(request)
	c.noteError(err)
	return n, err
}

// waitsForOthers is true of a request that the coordinator holds until the whole group has joined.
func waitsForOthers(request []byte) bool {
	const keyAt = 4 // after the length
	if len(request) < keyAt+2 {
		return false
	}
	key := kmsg.Key(binary.BigEndian.Uint16(request[keyAt:]))
	return key == kmsg.JoinGroup || key == kmsg.SyncGroup
}

func (c *socket) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.noteError(err)
	c.asked.Store(nil)
	return n, err
}

// noteError passes over what the client does itself: it closes a connection, and cancels a request by its deadline.
func (c *socket) noteError(err error) {
	asked := c.asked.Load()
	timedOut := asked != nil && time.Since(*asked) > longestAnswer
	if err == nil || errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) && !timedOut {
		return
	}
	c.of.losses.Add(1)
	c.of.onLoss()
}

func (c *socket) Close() error {
	c.of.mu.Lock()
	c.of.open = slices.DeleteFunc(c.of.open, func(other *socket) bool { return other == c })
	c.of.mu.Unlock()
	return c.Conn.Close()
}
