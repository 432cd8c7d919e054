package nats

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"ackscope/brokers"
)

// upstream is the servers behind a proxy. Clients speak plain text to the proxy, which speaks TLS for them.
// That begins after the server's first INFO, unless the server is set to have it first.
type upstream struct {
	servers []*url.URL
	options nats.Options
}

// greeting is what a proxy needs of a server's first INFO.
type greeting struct {
	Version     string `json:"version"`
	TLSRequired bool   `json:"tls_required"`
}

func (a access) upstream() (upstream, error) {
	var u upstream
	for _, option := range a.options {
		if err := option(&u.options); err != nil {
			return upstream{}, brokers.Invalid("the NATS login: %w", err)
		}
	}
	for address := range strings.SplitSeq(a.address, ",") {
		server := parseServerURL(strings.TrimSpace(address))
		if strings.HasPrefix(server.Scheme, "ws") {
			return upstream{}, brokers.Invalid("a proxy cannot reach NATS over WebSocket; name its nats:// or tls:// port")
		}
		u.servers = append(u.servers, server)
	}
	return u, nil
}

// urlThrough is the first server's address with its login, for a client of a proxy.
func (u upstream) urlThrough(listener net.Listener) string {
	through := url.URL{Scheme: "nats", User: u.servers[0].User, Host: listener.Addr().String()}
	return through.String()
}

// Dial connects for one client.
func (u upstream) Dial(ctx context.Context) (net.Conn, error) {
	conn, _, err := u.dialFirst(ctx)
	return conn, err
}

// dialFirst connects to the first server that answers. The connection still has its INFO to be read.
func (u upstream) dialFirst(ctx context.Context) (conn net.Conn, info greeting, err error) {
	for _, server := range u.servers {
		conn, info, err = u.dial(ctx, server)
		if err == nil {
			break
		}
	}
	return conn, info, tlsAdvice.Explain(err)
}

func (u upstream) dial(ctx context.Context, server *url.URL) (net.Conn, greeting, error) {
	address := server.Host
	if server.Port() == "" {
		address = net.JoinHostPort(server.Hostname(), strconv.Itoa(nats.DefaultPort))
	}
	dialer := net.Dialer{Timeout: brokers.DialTimeout}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, greeting{}, err
	}
	_ = socket.SetDeadline(time.Now().Add(brokers.DialTimeout))
	conn, info, err := u.greet(socket, server)
	if err != nil {
		_ = socket.Close()
		return nil, greeting{}, err
	}
	return conn, info, socket.SetDeadline(time.Time{})
}

// greet reads the first INFO, and begins TLS before or after it.
func (u upstream) greet(conn net.Conn, server *url.URL) (_ net.Conn, info greeting, err error) {
	if u.options.TLSHandshakeFirst {
		if conn, err = u.secure(conn, server); err != nil {
			return nil, info, err
		}
	}
	// The server sends nothing more until the client has spoken, so the reader takes only this line.
	const longestInfo = 1 << 20
	line, err := bufio.NewReader(io.LimitReader(conn, longestInfo)).ReadBytes('\n')
	if err != nil {
		return nil, info, fmt.Errorf("it does not greet as NATS does: %w", err)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("INFO ")), &info); err != nil {
		return nil, info, errors.New("it does not greet as NATS does; check the port")
	}
	wantsTLS := info.TLSRequired || u.options.Secure || server.Scheme == "tls"
	if wantsTLS && !u.options.TLSHandshakeFirst {
		if conn, err = u.secure(conn, server); err != nil {
			return nil, info, err
		}
	}
	return greetedConn{Conn: conn, reader: io.MultiReader(bytes.NewReader(line), conn)}, info, nil
}

// secure makes the TLS handshake, with the certificates of the user's context or variables.
func (u upstream) secure(conn net.Conn, server *url.URL) (net.Conn, error) {
	config := &tls.Config{ServerName: server.Hostname()}
	if load := u.options.RootCAsCB; load != nil {
		authorities, err := load()
		if err != nil {
			return nil, err
		}
		config.RootCAs = authorities
	}
	if load := u.options.TLSCertCB; load != nil {
		certificate, err := load()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	secured := tls.Client(conn, config)
	return secured, secured.Handshake()
}

// greetedConn gives the line that was read from a connection once more, and then the rest.
type greetedConn struct {
	net.Conn
	reader io.Reader
}

func (c greetedConn) Read(buffer []byte) (int, error) { return c.reader.Read(buffer) }

// CloseWrite is that of the TCP or the TLS connection.
func (c greetedConn) CloseWrite() error { return c.Conn.(interface{ CloseWrite() error }).CloseWrite() }
