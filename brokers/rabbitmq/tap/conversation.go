package tap

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// conversation follows one connection. It reads no method of the login, so it holds no credentials.
type conversation struct {
	Proxy
	witness                *witness.Witness
	fromClient, fromBroker *framer

	mu       sync.Mutex
	channels map[uint16]*channel
	lost     bool // once either side cannot be decoded, the other alone would mislead
}

func newConversation(p Proxy, w *witness.Witness) *conversation {
	c := &conversation{Proxy: p, witness: w, channels: map[uint16]*channel{}}
	c.fromClient = &framer{greeting: []byte(wire.ProtocolHeader), frame: c.locked(c.clientFrame), fault: c.giveUp}
	c.fromBroker = &framer{frame: c.locked(c.brokerFrame), fault: c.giveUp}
	return c
}

func (c *conversation) locked(follow func(wire.Frame) error) func(wire.Frame) error {
	return func(f wire.Frame) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.lost {
			return nil
		}
		return follow(f)
	}
}

func (c *conversation) giveUp(why error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.lost {
		c.witness.Warn(runs.WarningUndecoded, fmt.Sprintf("A connection is passed on but not shown, because %v.", why))
		c.closeAll(verbUnseen, "no longer decoded")
	}
	c.lost = true
}

func (c *conversation) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeAll(witness.VerbLost, "connection lost")
}

func (c *conversation) closeAll(verb, why string) {
	for _, number := range slices.Sorted(maps.Keys(c.channels)) {
		c.close(number, verb, why)
	}
}

func (c *conversation) close(number uint16, verb, why string) {
	if ch := c.channels[number]; ch != nil {
		ch.close(verb, why)
		delete(c.channels, number)
	}
}

func (c *conversation) clientFrame(f wire.Frame) error {
	if f.Type != wire.MethodFrame {
		return nil
	}
	method, args := wire.ReadMethod(f.Payload)
	switch ch := c.channels[f.Channel]; {
	case method == wire.ChannelOpen:
		c.channels[f.Channel] = &channel{conversation: c, consumers: map[string]*consumer{}}
	case method == wire.ChannelClose:
		c.close(f.Channel, witness.VerbLost, "channel closed")
	case method == wire.ConnectionClose:
		c.closeAll(witness.VerbLost, "connection closed")
	case ch != nil:
		ch.clientMethod(method, args)
	}
	return args.Err()
}

func (c *conversation) brokerFrame(f wire.Frame) error {
	ch := c.channels[f.Channel]
	if f.Type != wire.MethodFrame {
		if ch == nil || ch.incoming == nil {
			return nil
		}
		return ch.content(f)
	}
	switch method, args := wire.ReadMethod(f.Payload); {
	case method == wire.ChannelClose || method == wire.ConnectionClose:
		code, reason, verb := args.Short(), args.ShortString(), witness.VerbLost
		c.warnOfClosing(method, code, reason)
		if strings.Contains(reason, "delivery acknowledgement") { // a consumer timeout, before 4.3
			verb = VerbTakenBack
		}
		if c.close(f.Channel, verb, "closed by the broker"); method == wire.ConnectionClose {
			c.closeAll(witness.VerbLost, "closed by the broker")
		}
		return args.Err()
	case ch != nil:
		ch.brokerMethod(method, args)
		return args.Err()
	}
	return nil
}

var userName = regexp.MustCompile(`user '[^']*'`)

func (c *conversation) warnOfClosing(method wire.Method, code uint16, reason string) {
	closed := "channel"
	if method == wire.ConnectionClose {
		closed = "connection"
	}
	reason = strings.TrimSuffix(userName.ReplaceAllString(reason, "this user"), ".")
	c.witness.Warn(fmt.Sprint("closed ", code), fmt.Sprintf("RabbitMQ closed a %s (%d): %s.", closed, code, reason))
}
