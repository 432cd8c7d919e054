// Package decoder follows the AMQP 0-9-1 that passes through a proxy, and tells an observer of each delivery
// and each answer.
//
// A framer for each direction cuts the bytes into frames. The connection's decoder hands each frame to
// its channel, which knows the consumers and the deliveries that await an answer.
package decoder

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// Options are shared by the decoders of one proxy.
type Options struct {
	Observer traffic.Observer
	Topology *Topology
	// NackWarning is raised at the first nack that asks for the message again, unless it is empty.
	NackWarning string
	// BodySize is how many bytes of each body the observer gets.
	BodySize int
	// FollowsPublishes notes in the topology where clients publish.
	FollowsPublishes bool
}

// decoder follows one connection. It reads no method of the login, so it holds no credentials.
type decoder struct {
	options      Options
	clientFramer *framer
	brokerFramer *framer

	// mu is held for each frame, because the two directions run at the same time.
	mu       sync.Mutex
	channels map[uint16]*channel
	// gaveUp is set once either direction cannot be decoded. The other one alone would mislead.
	gaveUp bool
}

// New returns the decoder for one connection. It changes no byte.
func New(options Options) proxy.Decoder {
	options.Observer.Connect()
	d := &decoder{options: options, channels: map[uint16]*channel{}}
	d.clientFramer = &framer{
		protocolHeader: []byte(wire.ProtocolHeader),
		onFrame:        d.locked(d.clientFrame),
		onError:        d.giveUp,
	}
	d.brokerFramer = &framer{onFrame: d.locked(d.brokerFrame), onError: d.giveUp}
	return d
}

// FromClient decodes bytes from the client, and returns them unchanged.
func (d *decoder) FromClient(data []byte) []byte {
	d.clientFramer.feed(data)
	return data
}

// FromBroker decodes bytes from the broker, and returns them unchanged.
func (d *decoder) FromBroker(data []byte) []byte {
	d.brokerFramer.feed(data)
	return data
}

// End reports all that the connection's consumers still held as lost.
func (d *decoder) End() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closeAllChannels(lostChannel, "connection lost")
}

// locked wraps a frame handler so that it runs under the lock, and not at all once the decoder has given up.
func (d *decoder) locked(handle func(wire.Frame) error) func(wire.Frame) error {
	return func(frame wire.Frame) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.gaveUp {
			return nil
		}
		return handle(frame)
	}
}

// giveUp stops decoding the connection, and warns the user. Its bytes still pass.
func (d *decoder) giveUp(why error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.gaveUp {
		return
	}
	d.gaveUp = true
	d.options.Observer.Warn(runs.WarningUndecoded, proxy.Undecoded(why))
	d.closeAllChannels(unseen, "no longer decoded")
}

// closeAllChannels is closeChannel for each one, in the order of their numbers.
func (d *decoder) closeAllChannels(answer traffic.Answer, why string) {
	for _, number := range slices.Sorted(maps.Keys(d.channels)) {
		d.closeChannel(number, answer, why)
	}
}

// closeChannel forgets a channel. Its unanswered deliveries get the answer, and its consumers leave with the reason.
func (d *decoder) closeChannel(number uint16, answer traffic.Answer, why string) {
	if ch := d.channels[number]; ch != nil {
		ch.close(answer, why)
		delete(d.channels, number)
	}
}

// clientFrame handles a frame from the client. Only methods matter: the messages that it publishes are not read.
func (d *decoder) clientFrame(frame wire.Frame) error {
	if frame.Type != wire.MethodFrame {
		return nil
	}
	method, args := wire.ReadMethod(frame.Payload)
	switch method {
	case wire.ChannelOpen:
		d.channels[frame.Channel] = newChannel(d.options)
	case wire.ChannelClose:
		d.closeChannel(frame.Channel, lostChannel, "channel closed")
	case wire.ConnectionClose:
		d.closeAllChannels(lostChannel, "connection closed")
	default:
		if ch := d.channels[frame.Channel]; ch != nil {
			ch.clientMethod(method, args)
		}
	}
	return args.Err()
}

// brokerFrame handles a frame from the broker.
func (d *decoder) brokerFrame(frame wire.Frame) error {
	ch := d.channels[frame.Channel]
	if frame.Type != wire.MethodFrame {
		if ch == nil || ch.incoming == nil {
			return nil
		}
		return ch.contentFrame(frame)
	}

	method, args := wire.ReadMethod(frame.Payload)
	switch {
	case method == wire.ChannelClose || method == wire.ConnectionClose:
		d.closedByBroker(frame.Channel, method, args)
	case ch != nil:
		ch.brokerMethod(method, args)
	default:
		return nil
	}
	return args.Err()
}

// closedByBroker handles channel.close and connection.close from the broker.
func (d *decoder) closedByBroker(number uint16, method wire.Method, args *wire.Decoder) {
	code := args.Short()
	reason := args.ShortString()
	d.warnOfClosing(method, code, reason)

	answer := lostChannel
	if strings.Contains(reason, "delivery acknowledgement") { // a consumer timeout, before 4.3
		answer = takenBack
	}
	d.closeChannel(number, answer, "closed by the broker")
	if method == wire.ConnectionClose {
		d.closeAllChannels(lostChannel, "closed by the broker")
	}
}

// userName matches the name of a login in the broker's reason for closing.
var userName = regexp.MustCompile(`user '[^']*'`)

// warnOfClosing passes the broker's reason on to the user, without the name of the login.
func (d *decoder) warnOfClosing(method wire.Method, code uint16, reason string) {
	closed := "channel"
	if method == wire.ConnectionClose {
		closed = "connection"
	}
	reason = userName.ReplaceAllString(reason, "this user")
	reason = strings.TrimSuffix(reason, ".")
	text := fmt.Sprintf("RabbitMQ closed a %s (%d): %s.", closed, code, reason)
	d.options.Observer.Warn(fmt.Sprint("closed ", code), text)
}
