// Package proxy is the TCP proxy under every tap. It listens on loopback, gives each client a connection of its
// own to the broker, and copies bytes both ways. It knows no protocol: a Decoder sees the bytes on their way.
//
//	client ──▶ Decoder.FromClient ──▶ broker
//	client ◀── Decoder.FromBroker ◀── broker
//
// Each direction reads again only when its last write is done, so a slow side slows the other and nothing piles up.
// One Proxy serves one listener. A protocol whose clients dial several nodes runs one for each node.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
)

// bufferSize is the most that one read takes, in each direction of a connection.
const bufferSize = 64 << 10

// Decoder follows the protocol of one connection.
//
// FromClient and FromBroker are given each read before it is passed on, so a request is always known before its
// answer can come. The reads may be split anywhere. Each method is called by one goroutine, but the two run at the
// same time. They must not keep data, which the next read overwrites.
//
// Both return the bytes to pass on. A decoder that only watches returns data itself, which costs no copy. One that
// rewrites returns other bytes, or none until it has a whole frame. What it holds back at the end is dropped.
type Decoder interface {
	FromClient(data []byte) (toBroker []byte)
	FromBroker(data []byte) (toClient []byte)
	// End is the last call. Both sides are closed by then.
	End()
}

// Undecoded is the text of the warning that a decoder raises when it gives up on a connection.
func Undecoded(why error) string {
	return fmt.Sprintf("A connection is passed on but not shown, because %v.", why)
}

// Proxy joins each client of a listener to the broker. All of its fields must be set.
type Proxy struct {
	Listener net.Listener
	// Dial connects to the broker for one client. It is usually the method of an Upstream.
	Dial func(context.Context) (net.Conn, error)
	// NewDecoder is called once for each client that gets through to the broker.
	NewDecoder func() Decoder
	// Warn raises a warning for the user under a name, or withdraws it if text is empty. Any goroutine may call it.
	Warn func(name, text string)
}

// Serve accepts clients until ctx ends. It returns with the listener and every connection closed.
func (p Proxy) Serve(ctx context.Context) {
	stopWatching := context.AfterFunc(ctx, func() { _ = p.Listener.Close() })
	defer stopWatching()
	var clients sync.WaitGroup
	defer clients.Wait()

	for {
		client, err := p.Listener.Accept()
		if err != nil {
			if ctx.Err() == nil {
				// The clients that are already there go on.
				p.Warn("listener", fmt.Sprintf("The tap takes no more clients: %v.", err))
				<-ctx.Done()
			}
			_ = p.Listener.Close()
			return
		}
		clients.Go(func() { p.serveClient(ctx, client) })
	}
}

// serveClient dials the broker and copies both ways, until the broker closes, either side fails or ctx ends.
func (p Proxy) serveClient(ctx context.Context, client net.Conn) {
	defer client.Close()
	broker, err := p.Dial(ctx)
	if err != nil {
		p.Warn("upstream", fmt.Sprintf("A client was turned away, because the broker cannot be reached: %v.", err))
		return
	}
	p.Warn("upstream", "")

	closeBoth := func() {
		_ = client.Close()
		_ = broker.Close()
	}
	stopWatching := context.AfterFunc(ctx, closeBoth)
	defer stopWatching()

	decoder := p.NewDecoder()
	var toBroker sync.WaitGroup
	toBroker.Go(func() {
		// When the client has finished sending, only that direction is closed. What it
		// sent last must still reach the broker, and the broker's reply must reach the client.
		err := forward(broker, client, decoder.FromClient)
		if err != nil || !closeWrite(broker) {
			closeBoth()
		}
	})
	_ = forward(client, broker, decoder.FromBroker)
	closeBoth()
	toBroker.Wait()
	decoder.End()
}

// closeWrite closes the sending half of a connection, and reports whether it could.
func closeWrite(conn net.Conn) bool {
	halfCloser, canHalfClose := conn.(interface{ CloseWrite() error })
	return canHalfClose && halfCloser.CloseWrite() == nil
}

// forward copies one direction through decode. It returns nil at the end of the input.
func forward(to io.Writer, from io.Reader, decode func([]byte) []byte) error {
	buffer := make([]byte, bufferSize)
	for {
		n, readErr := from.Read(buffer)
		var out []byte
		if n > 0 {
			out = decode(buffer[:n])
		}
		if len(out) > 0 {
			if _, err := to.Write(out); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}
