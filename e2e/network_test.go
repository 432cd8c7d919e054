package e2e

import (
	"bytes"
	"encoding/binary"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// network is a TCP proxy on loopback that stands between clients and brokers, and can be made to fail.
//
//	client ── link.near ── network ── link.far ── broker
type network struct {
	mu           sync.Mutex
	listeners    []net.Listener
	links        []*link // in the order in which they were made
	isCut        bool    // new connections are closed at once
	isSilent     bool    // new connections lose all that is sent
	stalledUntil time.Time
	// onRequest is called with all that a client sends, before it is passed on. It may cause a fault.
	onRequest func(from *link, data []byte)
}

// link is one connection through a network.
type link struct {
	near net.Conn // to the client
	far  net.Conn // to the broker

	// The network's mutex guards these.
	isSilent bool      // it loses all that is sent
	hungUp   time.Time // when the client closed it
}

func newNetwork(t testing.TB) *network {
	n := new(network)
	t.Cleanup(n.close)
	return n
}

// forward returns an address that leads to the target. Where the broker tells its own address, as Kafka
// and RabbitMQ's stream protocol do, that is replaced too, so that clients do not go around the network.
func (n *network) forward(target string) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address = listener.Addr().String()
	n.change(func() { n.listeners = append(n.listeners, listener) })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l := n.dial(near, target)
			if l == nil {
				continue
			}
			go n.carry(l, l.near, l.far, func(data []byte) []byte { return n.noteRequest(l, data) })
			go n.carry(l, l.far, l.near, func(data []byte) []byte { return readdress(data, target, address) })
		}
	}()
	return address
}

// forwardURL is forward for an address with a scheme.
func (n *network) forwardURL(target string) string {
	scheme, address, _ := strings.Cut(target, "://")
	return scheme + "://" + n.forward(address)
}

// readdress replaces an address in the two forms that the protocols have: the host with the port in four
// bytes, and the port as text. No length changes, because the system's free ports all have five digits.
func readdress(data []byte, from, to string) []byte {
	binaryForm := func(address string) []byte {
		port := must(strconv.Atoi(portOf(address)))
		return binary.BigEndian.AppendUint32([]byte("127.0.0.1"), uint32(port))
	}
	textForm := func(address string) []byte {
		return []byte("advertised_port\x00\x05" + portOf(address))
	}
	data = bytes.ReplaceAll(data, binaryForm(from), binaryForm(to))
	return bytes.ReplaceAll(data, textForm(from), textForm(to))
}

// dial links a client to the target. If the network is cut or the target is down,
// it closes the client's connection and returns nil.
func (n *network) dial(near net.Conn, target string) *link {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.isCut {
		_ = near.Close()
		return nil
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		_ = near.Close()
		return nil
	}
	l := &link{near: near, far: far, isSilent: n.isSilent}
	n.links = append(n.links, l)
	return l
}

// noteRequest shows data to onRequest, and returns it unchanged.
func (n *network) noteRequest(from *link, data []byte) []byte {
	n.mu.Lock()
	onRequest := n.onRequest
	n.mu.Unlock()
	if onRequest != nil {
		onRequest(from, data)
	}
	return data
}

// carry copies one direction of a link, through filter, until that direction ends.
// A silent link passes nothing on, not even that it was closed.
func (n *network) carry(l *link, from, to net.Conn, filter func([]byte) []byte) {
	buffer := make([]byte, 32<<10)
	for {
		size, err := from.Read(buffer)
		data := buffer[:size]
		if size > 0 {
			data = filter(data)
		}

		n.mu.Lock()
		silent := l.isSilent
		stalledUntil := n.stalledUntil
		if err != nil && from == l.near {
			l.hungUp = time.Now()
		}
		n.mu.Unlock()

		time.Sleep(time.Until(stalledUntil))
		if !silent {
			_, _ = to.Write(data)
		}
		if err != nil {
			if !silent {
				_ = to.Close()
			}
			return
		}
	}
}

// change calls apply with the network's mutex held.
func (n *network) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
}

// reset closes both ends of the link.
func (l *link) reset() {
	_ = l.near.Close()
	_ = l.far.Close()
}

// reset closes the open connections. New ones are still accepted.
func (n *network) reset() {
	n.change(func() {
		for _, l := range n.links {
			l.reset()
		}
	})
}

// cut closes the open connections, and every new one.
func (n *network) cut() {
	n.change(func() { n.isCut = true })
	n.reset()
}

// blackHole makes every connection, open or new, lose all that is sent. It closes none.
func (n *network) blackHole() {
	n.change(func() {
		n.isSilent = true
		for _, l := range n.links {
			l.isSilent = true
		}
	})
}

// silence makes one connection lose all that is sent, and leaves it open.
func (n *network) silence(l *link) { n.change(func() { l.isSilent = true }) }

// stall holds all data back for a while, and loses nothing.
func (n *network) stall(length time.Duration) {
	n.change(func() { n.stalledUntil = time.Now().Add(length) })
}

// mend ends every fault and removes onRequest. It closes the open connections.
func (n *network) mend() {
	n.reset()
	n.change(func() {
		n.isCut = false
		n.isSilent = false
		n.stalledUntil = time.Time{}
		n.onRequest = nil
	})
}

func (n *network) close() {
	n.cut()
	n.change(func() {
		for _, listener := range n.listeners {
			_ = listener.Close()
		}
	})
}
