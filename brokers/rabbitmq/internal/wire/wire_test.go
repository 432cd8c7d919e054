package wire

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
	"time"
)

func TestReadFrameTellsAnEndFromACutFromGarbage(t *testing.T) {
	whole := Frame{Type: BodyFrame, Channel: 7, Payload: []byte("abc")}.AppendTo(nil)
	for _, c := range []struct {
		data []byte
		want error
	}{
		{whole, nil},
		{nil, io.EOF},
		{whole[:3], io.ErrUnexpectedEOF},
		{whole[:prefixSize], io.ErrUnexpectedEOF},
		{append(bytes.Clone(whole[:len(whole)-1]), 0), ErrMalformed},
		{[]byte("\x01\x00\x00\xff\xff\xff\xff"), ErrMalformed},
	} {
		if _, err := ReadFrame(bytes.NewReader(c.data), 4096); !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.data, err, c.want)
		}
	}
}

func TestNumbersOfEveryWidthKeepTheirSign(t *testing.T) {
	for kind, want := range map[byte]int64{'b': -1, 'B': 255, 's': -1, 'u': 65535, 'I': -1, 'i': 4294967295, 'l': -1} {
		entry := Entry{kind: kind, value: bytes.Repeat([]byte{0xff}, int(fixedSizes[kind]))}
		if got, ok := entry.Number(); !ok || got != want {
			t.Errorf("%c: got %d, want %d", kind, got, want)
		}
	}
}

// The frames that are read must be exactly the bytes that were taken, however those arrive.
func FuzzReadFrame(f *testing.F) {
	header := ContentHeader{BodySize: 2, Headers: Table{Text("a", "b"), Time("t", time.Unix(1, 0)), Array("x", Nested("", Table{Number("n", -1)}))}}
	stream := Frame{Type: MethodFrame, Channel: 1, Payload: BasicAck.Fields().LongLong(1).Flag(true)}.AppendTo(nil)
	f.Add(Frame{Type: HeaderFrame, Channel: 1, Payload: header.Payload()}.AppendTo(stream))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again []byte
		for in := iotest.OneByteReader(bytes.NewReader(data)); ; {
			frame, err := ReadFrame(in, 4096)
			if err != nil {
				if !bytes.HasPrefix(data, again) || errors.Is(err, io.EOF) && len(again) != len(data) {
					t.Fatalf("%q was read as %q, ending in %v", data, again, err)
				}
				return
			}
			again = frame.AppendTo(again)
			if header, err := ReadContentHeader(frame.Payload); err == nil {
				if reread, err := ReadContentHeader(header.Payload()); err != nil || !reflect.DeepEqual(reread, header) {
					t.Fatalf("%+v comes back as %+v, %v", header, reread, err)
				}
			}
		}
	})
}
