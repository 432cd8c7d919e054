// Package tap is a proxy for AMQP 0-9-1 that changes nothing, and tells a witness of each delivery and each answer.
package tap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"ackscope/runs/witness"
)

const bufferSize = 64 << 10

// Proxy joins each client of a listener to a connection of its own to the broker.
type Proxy struct {
	Listener net.Listener
	Dial     func(context.Context) (net.Conn, error)
	// NackWarning is raised at the first nack that asks for the message again.
	NackWarning string
	Bodies      bool
	// Queue, if it is set, is the only one whose consumers are witnessed.
	Queue string
}

// Serve returns when ctx ends, with the listener and every connection closed.
func (p Proxy) Serve(ctx context.Context, w *witness.Witness) {
	defer context.AfterFunc(ctx, func() { _ = p.Listener.Close() })()
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		client, err := p.Listener.Accept()
		if err != nil {
			if ctx.Err() == nil {
				w.Warn("listener", fmt.Sprintf("The tap takes no more clients: %v.", err))
				<-ctx.Done()
			}
			return
		}
		clients.Go(func() { p.join(ctx, client, w) })
	}
}

func (p Proxy) join(ctx context.Context, client net.Conn, w *witness.Witness) {
	defer client.Close()
	broker, err := p.Dial(ctx)
	if err != nil {
		w.Warn("upstream", fmt.Sprintf("A client was turned away, because the broker cannot be reached: %v.", err))
		return
	}
	w.Warn("upstream", "")
	hangUp := func() {
		_ = client.Close()
		_ = broker.Close()
	}
	defer context.AfterFunc(ctx, hangUp)()

	c := newConversation(p, w)
	var upstream sync.WaitGroup
	upstream.Go(func() {
		// What the client said last must still reach the broker, and the broker's reply the client.
		if err := forward(broker, client, c.fromClient); err != nil || !closeWrite(broker) {
			hangUp()
		}
	})
	_ = forward(client, broker, c.fromBroker)
	hangUp()
	upstream.Wait()
	c.end()
}

func closeWrite(conn net.Conn) bool {
	half, can := conn.(interface{ CloseWrite() error })
	return can && half.CloseWrite() == nil
}

// forward decodes before it writes, so that an answer never comes before its delivery is known. It returns nil at the end of the input.
func forward(to io.Writer, from io.Reader, decoder *framer) error {
	for buffer := make([]byte, bufferSize); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			decoder.feed(buffer[:n])
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
