package decoder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"ackscope/brokers/rabbitmq/internal/wire"
)

// A frame is a prefix (type, channel and the payload's size), the payload, and one byte that marks its end.
const (
	prefixSize = wire.FrameOverhead - 1
	frameEnd   = 0xCE

	// maxBufferedPayload bounds a method or a header, which is collected whole.
	maxBufferedPayload = 1 << 20
	// maxBodyPayload bounds a body frame, which is handed on in pieces and never collected.
	maxBodyPayload = 1 << 30
)

// framer finds the frames in one direction of a connection, however its bytes are split.
// After an error it ignores all further bytes.
type framer struct {
	// protocolHeader is what must still come before the first frame. Only a client sends one.
	protocolHeader []byte
	// onFrame gets each method and header whole, and each body in pieces. It must not keep the payload.
	onFrame func(wire.Frame) error
	// onError gets the first error, whether the framer or onFrame found it.
	onError func(error)

	failed  bool
	partial []byte     // the start of a prefix or a payload whose rest has not come yet
	current wire.Frame // the type and the channel of the frame that is being read
	left    int        // the bytes of that frame still to come, with its end marker; 0 between frames
}

// feed takes the next bytes. Each of the read methods below uses up some of them, and returns the rest.
func (f *framer) feed(data []byte) {
	for len(data) > 0 && !f.failed {
		var err error
		switch {
		case len(f.protocolHeader) > 0:
			data, err = f.readProtocolHeader(data)
		case f.left == 0:
			data, err = f.readPrefix(data)
		case f.left == 1:
			data, err = f.readEnd(data)
		default:
			data, err = f.readPayload(data)
		}
		if err != nil {
			f.failed = true
			f.onError(err)
		}
	}
}

func (f *framer) readProtocolHeader(data []byte) ([]byte, error) {
	n := min(len(data), len(f.protocolHeader))
	if !bytes.Equal(data[:n], f.protocolHeader[:n]) {
		return nil, errors.New("it does not speak plain AMQP 0-9-1, but perhaps TLS or AMQP 1.0")
	}
	f.protocolHeader = f.protocolHeader[n:]
	return data[n:], nil
}

func (f *framer) readPrefix(data []byte) ([]byte, error) {
	prefix, rest := f.collect(data, prefixSize)
	if prefix == nil {
		return rest, nil
	}
	f.current = wire.Frame{Type: wire.FrameType(prefix[0]), Channel: binary.BigEndian.Uint16(prefix[1:])}
	size := binary.BigEndian.Uint32(prefix[3:])

	var limit uint32
	switch f.current.Type {
	case wire.MethodFrame, wire.HeaderFrame, wire.HeartbeatFrame:
		limit = maxBufferedPayload
	case wire.BodyFrame:
		limit = maxBodyPayload
	default:
		return nil, fmt.Errorf("a frame has the unknown type %d", f.current.Type)
	}
	if size > limit {
		return nil, fmt.Errorf("a frame claims %d bytes", size)
	}
	f.left = int(size) + 1
	return rest, nil
}

func (f *framer) readPayload(data []byte) ([]byte, error) {
	frame := f.current
	payloadLeft := f.left - 1
	if frame.Type == wire.BodyFrame {
		n := min(payloadLeft, len(data))
		frame.Payload = data[:n]
		f.left -= n
		return data[n:], f.onFrame(frame)
	}

	payload, rest := f.collect(data, payloadLeft)
	if payload == nil {
		return rest, nil
	}
	frame.Payload = payload
	f.left = 1
	return rest, f.onFrame(frame)
}

func (f *framer) readEnd(data []byte) ([]byte, error) {
	f.left = 0
	if data[0] != frameEnd {
		return nil, errors.New("a frame does not end as it should")
	}
	return data[1:], nil
}

// collect gathers size bytes over as many calls as it takes. whole is nil until they have all come.
// It copies nothing if they come in one piece.
func (f *framer) collect(data []byte, size int) (whole, rest []byte) {
	if len(f.partial) == 0 && len(data) >= size {
		return data[:size], data[size:]
	}
	taken := min(size-len(f.partial), len(data))
	f.partial = append(f.partial, data[:taken]...)
	if len(f.partial) == size {
		whole = f.partial
		f.partial = nil
	}
	return whole, data[taken:]
}
