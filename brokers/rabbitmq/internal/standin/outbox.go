package standin

import (
	"net"
	"sync"
	"time"

	"ackscope/brokers/rabbitmq/internal/wire"
)

// heartbeatInterval is often enough for the shortest timeout that a client can ask for, which is 1 s.
const heartbeatInterval = 500 * time.Millisecond

// outbox queues a connection's frames, so that a slow client holds up nobody else.
type outbox struct {
	socket net.Conn
	filled chan struct{}

	mu       sync.Mutex
	pending  []byte
	beating  bool
	finished bool
}

func (o *outbox) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) send(frame wire.Frame) { o.update(func() { o.pending = frame.AppendTo(o.pending) }) }

func (o *outbox) sendMethod(channel uint16, payload wire.Fields) {
	o.send(wire.Frame{Type: wire.MethodFrame, Channel: channel, Payload: payload})
}

func (o *outbox) startHeartbeats() { o.update(func() { o.beating = true }) }

// finish closes the socket once all that is queued has been written.
func (o *outbox) finish() { o.update(func() { o.finished = true }) }

func (o *outbox) write() {
	defer o.socket.Close()
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	var writing []byte
	for {
		beat := false
		select {
		case <-o.filled:
		case <-heartbeat.C:
			beat = true
		}
		o.mu.Lock()
		if beat && o.beating {
			o.pending = wire.Frame{Type: wire.HeartbeatFrame}.AppendTo(o.pending)
		}
		writing, o.pending = o.pending, writing[:0]
		finished := o.finished
		o.mu.Unlock()
		if _, err := o.socket.Write(writing); err != nil || finished {
			return
		}
	}
}
