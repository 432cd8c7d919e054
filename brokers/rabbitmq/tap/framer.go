package tap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"ackscope/brokers/rabbitmq/internal/wire"
)

const (
	prefixSize = wire.FrameOverhead - 1
	frameEnd   = 0xCE
	// largestKept bounds a method or a header. A body of any size passes in pieces.
	largestKept = 1 << 20
	largestBody = 1 << 30
)

// framer finds the frames in one direction of a connection, however its bytes are split. After a fault it takes no more.
type framer struct {
	greeting []byte // what must still come before the first frame
	// frame gets each method and header whole, and each body in pieces. It must not keep the payload.
	frame func(wire.Frame) error
	fault func(error)

	broken  bool
	pending []byte // of a prefix, or of a payload that came in parts
	current wire.Frame
	left    int // of the current frame's payload and its end; 0 between frames
}

func (f *framer) feed(data []byte) {
	for len(data) > 0 && !f.broken {
		var err error
		switch {
		case len(f.greeting) > 0:
			data, err = f.greet(data)
		case f.left == 0:
			data, err = f.begin(data)
		case f.left == 1:
			if f.left = 0; data[0] != frameEnd {
				err = errors.New("a frame does not end as it should")
			}
			data = data[1:]
		default:
			data, err = f.payload(data)
		}
		if f.broken = err != nil; f.broken {
			f.fault(err)
		}
	}
}

func (f *framer) greet(data []byte) (rest []byte, _ error) {
	n := min(len(data), len(f.greeting))
	if !bytes.Equal(data[:n], f.greeting[:n]) {
		return nil, errors.New("it does not speak plain AMQP 0-9-1, but perhaps TLS or AMQP 1.0")
	}
	f.greeting = f.greeting[n:]
	return data[n:], nil
}

// gather returns the n bytes that began with pending, once they have all come.
func (f *framer) gather(data []byte, n int) (whole, rest []byte) {
	if len(f.pending) == 0 && len(data) >= n {
		return data[:n], data[n:]
	}
	taken := min(n-len(f.pending), len(data))
	if f.pending = append(f.pending, data[:taken]...); len(f.pending) == n {
		whole, f.pending = f.pending, nil
	}
	return whole, data[taken:]
}

func (f *framer) begin(data []byte) (rest []byte, _ error) {
	prefix, rest := f.gather(data, prefixSize)
	if prefix == nil {
		return rest, nil
	}
	size := binary.BigEndian.Uint32(prefix[3:])
	f.current, f.left = wire.Frame{Type: wire.FrameType(prefix[0]), Channel: binary.BigEndian.Uint16(prefix[1:])}, int(size)+1
	switch kind := f.current.Type; {
	case kind != wire.MethodFrame && kind != wire.HeaderFrame && kind != wire.BodyFrame && kind != wire.HeartbeatFrame:
		return nil, fmt.Errorf("a frame has the unknown type %d", kind)
	case size > largestBody || kind != wire.BodyFrame && size > largestKept:
		return nil, fmt.Errorf("a frame claims %d bytes", size)
	}
	return rest, nil
}

func (f *framer) payload(data []byte) (rest []byte, _ error) {
	piece := f.current
	if piece.Type == wire.BodyFrame {
		n := min(f.left-1, len(data))
		piece.Payload, f.left = data[:n], f.left-n
		return data[n:], f.frame(piece)
	}
	if piece.Payload, rest = f.gather(data, f.left-1); piece.Payload == nil {
		return rest, nil
	}
	f.left = 1
	return rest, f.frame(piece)
}
