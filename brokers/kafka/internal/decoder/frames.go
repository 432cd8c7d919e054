package decoder

import (
	"encoding/binary"
	"fmt"
)

const (
	// sizeLength is that of the number with which each frame begins.
	sizeLength = 4
	// headLength covers the size and the next four bytes: a request's key and version, or a response's correlation id.
	headLength = sizeLength + 4
	// maxFrameSize is above a stock broker's limit for a request, and below what the start of a TLS handshake reads as.
	maxFrameSize = 256 << 20
	// maxIdleBuffer is the largest buffer that is kept for the next frame.
	maxIdleBuffer = 8 << 20
)

// splitter finds the frames in one direction of a connection, however its bytes are split. It holds back a frame
// that is wanted until it is whole, and passes any other on as it comes. After an error all bytes pass.
type splitter struct {
	// wants decides by a frame's head, less its size.
	wants func(head []byte) bool
	// onFrame gets a whole frame, and returns it or another. It must not keep the slice.
	onFrame func(frame []byte) []byte
	onError func(error)

	failed  bool
	held    []byte // the start of the current frame
	holding bool   // whether the current frame is wanted
	left    int    // the bytes of it that are still to come; 0 until its head is whole
	out     []byte
}

// feed takes the next bytes, and returns those to pass on. They are valid until the next call.
func (s *splitter) feed(data []byte) []byte {
	isPassing := s.left >= len(data) && !s.holding
	if s.failed || isPassing {
		s.left -= len(data)
		return data
	}
	s.out = reuse(s.out)
	for len(data) > 0 && !s.failed {
		if s.left == 0 {
			data = s.readHead(data)
		}
		piece := data[:min(s.left, len(data))]
		data = data[len(piece):]
		s.left -= len(piece)
		if !s.holding {
			s.out = append(s.out, piece...)
			continue
		}
		s.held = append(s.held, piece...)
		if s.left > 0 {
			break
		}
		frame := s.onFrame(s.held)
		s.held = reuse(s.held)
		s.holding = false
		if len(s.out) == 0 && len(data) == 0 {
			return frame // which spares a large one a copy
		}
		s.out = append(s.out, frame...)
	}
	s.out = append(s.out, data...)
	return s.out
}

// readHead collects the start of a frame, and decides what to do with the rest once it has enough.
func (s *splitter) readHead(data []byte) (rest []byte) {
	data = s.collect(data, sizeLength)
	if len(s.held) < sizeLength {
		return data
	}
	size := int(binary.BigEndian.Uint32(s.held))
	if size < 0 || size > maxFrameSize {
		s.failed = true
		s.onError(fmt.Errorf("a frame claims %d bytes, so it is not plain Kafka, but perhaps TLS", uint32(size)))
		s.release()
		return data
	}
	// The raw tokens of an old SASL login can be shorter than a head.
	length := min(headLength, sizeLength+size)
	data = s.collect(data, length)
	if len(s.held) < length {
		return data
	}
	s.left = sizeLength + size - length
	s.holding = length == headLength && s.wants(s.held[sizeLength:])
	if !s.holding {
		s.release()
	}
	return data
}

// collect holds bytes until it has that many.
func (s *splitter) collect(data []byte, length int) (rest []byte) {
	taken := min(max(length-len(s.held), 0), len(data))
	s.held = append(s.held, data[:taken]...)
	return data[taken:]
}

// release passes on what is held.
func (s *splitter) release() {
	s.out = append(s.out, s.held...)
	s.held = s.held[:0]
}

func reuse(buffer []byte) []byte {
	if cap(buffer) > maxIdleBuffer {
		return nil
	}
	return buffer[:0]
}
