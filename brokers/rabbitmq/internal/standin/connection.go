package standin

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"net"
	"slices"

	"ackscope/brokers/rabbitmq/internal/wire"
)

const (
	maxChannels      = 2047
	maxFrameSize     = 128 << 10
	minFrameSize     = 4096
	heartbeatSeconds = 60
)

type connection struct {
	server    *Server
	socket    net.Conn
	outbox    *outbox
	frameSize int
	channels  map[uint16]*channel
	// closing is set once the server has sent connection.close. Only the answer to that matters then.
	closing bool
}

func newConnection(server *Server, socket net.Conn) *connection {
	return &connection{
		server: server, socket: socket, frameSize: maxFrameSize, channels: map[uint16]*channel{},
		outbox: &outbox{socket: socket, filled: make(chan struct{}, 1)},
	}
}

// read serves the connection until it ends, in whichever way.
func (c *connection) read() {
	defer c.end()
	in := bufio.NewReader(c.socket)
	greeting := make([]byte, len(wire.ProtocolHeader))
	if _, err := io.ReadFull(in, greeting); err != nil || string(greeting) != wire.ProtocolHeader {
		_, _ = io.WriteString(c.socket, wire.ProtocolHeader)
		return
	}
	c.greet()
	for {
		frame, err := wire.ReadFrame(in, maxFrameSize)
		if err != nil || !c.serve(frame) {
			return
		}
	}
}

func (c *connection) end() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.abandonChannels()
	delete(c.server.connections, c)
	c.outbox.finish()
}

// abandonChannels cancels every consumer before any message comes back, or it would go to one of them.
func (c *connection) abandonChannels() {
	for _, ch := range c.channels {
		ch.cancelAll()
	}
	for _, number := range slices.Sorted(maps.Keys(c.channels)) {
		c.channels[number].abandon()
	}
	clear(c.channels)
}

func (c *connection) greet() {
	properties := wire.Table{
		wire.Text("product", "ackscope's stand-in for RabbitMQ"),
		wire.Text("version", c.server.version),
		wire.Nested("capabilities", wire.Table{wire.True("basic.nack"), wire.True("publisher_confirms"), wire.True("consumer_cancel_notify")}),
	}
	c.outbox.sendMethod(0, wire.ConnectionStart.Fields().Octet(0).Octet(9).Table(properties).LongString("PLAIN").LongString("en_US"))
}

// serve acts on one frame, and reports whether the connection goes on.
func (c *connection) serve(frame wire.Frame) bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	var err error
	switch {
	case frame.Type == wire.HeartbeatFrame:
	case frame.Channel == 0:
		err = c.serveOwn(frame)
	case !c.closing:
		err = c.serveChannel(frame)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return err == nil
	}

	refusal, ok := errors.AsType[fault](err)
	if !ok {
		refusal = fault{codeFrameError, "FRAME_ERROR - " + err.Error()}
	}
	if refusal.endsConnection() {
		c.closing = true
		c.abandonChannels()
		c.outbox.sendMethod(0, refusal.as(wire.ConnectionClose))
		return true
	}
	c.channels[frame.Channel].close(refusal)
	return true
}

// serveOwn handles the connection's own methods. It returns io.EOF when both sides have agreed to close.
func (c *connection) serveOwn(frame wire.Frame) error {
	method, args := wire.ReadMethod(frame.Payload)
	switch {
	case method == wire.ConnectionClose:
		c.abandonChannels()
		c.outbox.sendMethod(0, wire.ConnectionCloseOK.Fields())
		return io.EOF
	case method == wire.ConnectionCloseOK:
		return io.EOF
	case c.closing:
	case method == wire.ConnectionStartOK: // any login will do
		c.outbox.sendMethod(0, wire.ConnectionTune.Fields().Short(maxChannels).Long(maxFrameSize).Short(heartbeatSeconds))
	case method == wire.ConnectionTuneOK:
		args.Short()
		if size := args.Long(); size >= minFrameSize && size < maxFrameSize {
			c.frameSize = int(size)
		}
		if args.Short() > 0 {
			c.outbox.startHeartbeats()
		}
	case method == wire.ConnectionOpen:
		c.outbox.sendMethod(0, wire.ConnectionOpenOK.Fields().ShortString(""))
	default:
		return notImplemented("%s", method)
	}
	return nil
}

func (c *connection) serveChannel(frame wire.Frame) error {
	var method wire.Method
	if frame.Type == wire.MethodFrame {
		method, _ = wire.ReadMethod(frame.Payload)
	}
	switch ch := c.channels[frame.Channel]; {
	case ch == nil && method == wire.ChannelOpen:
		c.channels[frame.Channel] = newChannel(c, frame.Channel)
		c.outbox.sendMethod(frame.Channel, wire.ChannelOpenOK.Fields().LongString(""))
	case ch == nil && method == wire.ChannelCloseOK: // both sides closed at once
	case ch == nil:
		return fault{codeChannelError, "CHANNEL_ERROR - expected 'channel.open'"}
	case method == wire.ChannelClose || method == wire.ChannelCloseOK:
		ch.abandon()
		delete(c.channels, frame.Channel)
		if method == wire.ChannelClose {
			ch.send(wire.ChannelCloseOK.Fields())
		}
	case !ch.closing:
		return ch.serve(frame)
	}
	return nil
}
