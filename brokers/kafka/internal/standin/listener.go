package standin

import (
	"bytes"
	"encoding/binary"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// listener tells the server when a share session loses its connection. kfake's
// hooks see requests, but not which connection they came on.
type listener struct {
	net.Listener
	server *Server
}

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, server: l.server}, nil
}

// watchedConn reads along until a share fetch names its group and member. Only kfake's reading goroutine uses its fields.
type watchedConn struct {
	net.Conn
	server        *Server
	unread        bytes.Buffer
	group, member string
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.member == "" {
		c.unread.Write(p[:n])
		c.identify()
	} else if err != nil {
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		c.server.endSession(c.server.group(c.group), c.member)
	}
	return n, err
}

func (c *watchedConn) identify() {
	const sizeBytes = 4
	for c.unread.Len() >= sizeBytes && c.member == "" {
		size := sizeBytes + int64(binary.BigEndian.Uint32(c.unread.Bytes()))
		if int64(c.unread.Len()) < size {
			return
		}
		request := kbin.Reader{Src: c.unread.Next(int(size))[sizeBytes:]}
		if request.Int16() != kmsg.ShareFetch.Int16() {
			continue
		}
		request.Int16()          // the version
		request.Int32()          // the correlation id
		request.NullableString() // the client id
		kmsg.SkipTags(&request)
		c.group, c.member = orEmpty(request.CompactNullableString()), orEmpty(request.CompactNullableString())
	}
}
