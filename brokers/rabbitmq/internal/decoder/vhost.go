package decoder

import (
	"bytes"
	"errors"
	"io"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// vhostRewriter sends a client to one vhost, whichever it asks for.
type vhostRewriter struct {
	proxy.Decoder
	vhost string

	headerLeft int    // the bytes of the protocol header that are still to pass
	held       []byte // the start of a frame
	done       bool   // connection.open has passed, or never will
}

// InVhost wraps a decoder so that its client opens that vhost. An app that takes only a host and a port from its
// address would otherwise declare its queues in the default one, beside those of other checks.
func InVhost(inner proxy.Decoder, vhost string) proxy.Decoder {
	return &vhostRewriter{Decoder: inner, vhost: vhost, headerLeft: len(wire.ProtocolHeader)}
}

func (v *vhostRewriter) FromClient(data []byte) []byte {
	if !v.done {
		data = v.rewrite(data)
	}
	return v.Decoder.FromClient(data)
}

// rewrite returns the whole frames among the bytes so far, and holds the rest back.
func (v *vhostRewriter) rewrite(data []byte) (out []byte) {
	header := min(v.headerLeft, len(data))
	v.headerLeft -= header
	out = append(out, data[:header]...)
	v.held = append(v.held, data[header:]...)

	for !v.done {
		rest := bytes.NewReader(v.held)
		frame, err := wire.ReadFrame(rest, maxBufferedPayload)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return out
		}
		if err != nil {
			v.done = true // the inner decoder says what is wrong
			break
		}
		v.held = v.held[len(v.held)-rest.Len():]
		if method, _ := wire.ReadMethod(frame.Payload); frame.Type == wire.MethodFrame && method == wire.ConnectionOpen {
			frame.Payload = method.Fields().ShortString(v.vhost).ShortString("").Flag(false)
			v.done = true
		}
		out = frame.AppendTo(out)
	}
	out = append(out, v.held...)
	v.held = nil
	return out
}
