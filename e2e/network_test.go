package e2e

import (
	"bytes"
	"encoding/binary"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"
)

// network lies between clients and brokers on loopback, and can be made to fail.
type network struct {
	mu        sync.Mutex
	listeners []net.Listener
	links     []*link // in the order in which they were made
	isCut     bool
	isSilent  bool
	stalled   time.Time // until when
	// onRequest sees all that a client sends, before it is passed on. It may bring a fault about.
	onRequest func(from *link, data []byte)
}

// link is one connection through a network.
type link struct {
	near, far net.Conn
	// These are guarded by the network.
	isSilent bool
	hungUp   time.Time // when the client did
}

func newNetwork(t testing.TB) *network {
	n := new(network)
	t.Cleanup(n.close)
	return n
}

// forward gives an address that leads to the target. Where the broker names its own address, as
// Kafka and RabbitMQ's stream protocol do, that is changed too, so that clients keep to the network.
func (n *network) forward(target string) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address = listener.Addr().String()
	n.mu.Lock()
	n.listeners = append(n.listeners, listener)
	n.mu.Unlock()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if l := n.join(near, target); l != nil {
				go n.carry(l, near, l.far, func(data []byte) []byte { return n.noteRequest(l, data) })
				go n.carry(l, l.far, near, func(data []byte) []byte { return readdress(data, target, address) })
			}
		}
	}()
	return address
}

// readdress changes an address in the two forms that the protocols have: the host with the port
// in four bytes, and the port as text. The system's free ports all have five digits.
func readdress(data []byte, from, to string) []byte {
	binaryForm := func(address string) []byte {
		return binary.BigEndian.AppendUint32([]byte("127.0.0.1"), uint32(must(strconv.Atoi(portOf(address)))))
	}
	textForm := func(address string) []byte { return []byte("advertised_port\x00\x05" + portOf(address)) }
	return bytes.ReplaceAll(bytes.ReplaceAll(data, binaryForm(from), binaryForm(to)), textForm(from), textForm(to))
}

func (n *network) join(near net.Conn, target string) *link {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.isCut {
		if far, err := net.Dial("tcp", target); err == nil {
			l := &link{near: near, far: far, isSilent: n.isSilent}
			n.links = append(n.links, l)
			return l
		}
	}
	_ = near.Close()
	return nil
}

func (n *network) noteRequest(from *link, data []byte) []byte {
	n.mu.Lock()
	onRequest := n.onRequest
	n.mu.Unlock()
	if onRequest != nil {
		onRequest(from, data)
	}
	return data
}

// carry passes nothing on a silent link, not even its end.
func (n *network) carry(l *link, from, to net.Conn, see func([]byte) []byte) {
	buffer := make([]byte, 32<<10)
	for {
		size, err := from.Read(buffer)
		data := buffer[:size]
		if size > 0 {
			data = see(data)
		}
		n.mu.Lock()
		silent, stalled := l.isSilent, n.stalled
		if err != nil && from == l.near {
			l.hungUp = time.Now()
		}
		n.mu.Unlock()
		time.Sleep(time.Until(stalled))
		if !silent {
			_, _ = to.Write(data)
		}
		if err != nil && !silent {
			_ = to.Close()
		}
		if err != nil {
			return
		}
	}
}

func (n *network) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
}

func (l *link) reset() {
	_ = l.near.Close()
	_ = l.far.Close()
}

// reset closes the open connections, and takes new ones.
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

// blackHole loses all that is sent from now on, and closes nothing.
func (n *network) blackHole() {
	n.change(func() {
		n.isSilent = true
		for _, l := range n.links {
			l.isSilent = true
		}
	})
}

// silence does that to one connection.
func (n *network) silence(l *link) { n.change(func() { l.isSilent = true }) }

// stall holds all back for a while, and loses nothing.
func (n *network) stall(length time.Duration) {
	n.change(func() { n.stalled = time.Now().Add(length) })
}

// mend ends every fault. The connections that are open are closed.
func (n *network) mend() {
	n.reset()
	n.change(func() { n.isCut, n.isSilent, n.stalled, n.onRequest = false, false, time.Time{}, nil })
}

func (n *network) close() {
	n.cut()
	n.change(func() {
		for _, listener := range n.listeners {
			_ = listener.Close()
		}
	})
}
