// Package layout reads and removes a BullMQ queue with plain Redis commands. It knows the keys of versions 5 and 6.
// The library cannot serve for that: it needs Node, and writes to a queue as soon as it opens one.
package layout

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/gomodule/redigo/redis"

	"ackscope/brokers"
)

// Address is where a server listens, and the login. The JSON is what the Node script reads.
type Address struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Database int    `json:"db"`
	TLS      bool   `json:"tls"`
}

// Server is a connection to Redis or Valkey. One goroutine uses it at a time.
type Server struct {
	conn redis.Conn
	// Software is its name and version, such as "Valkey 9.1.0", or "Redis" if the user may not ask.
	Software string
	// EvictionPolicy is its maxmemory-policy, or empty if the user may not ask.
	EvictionPolicy string
}

// Dial connects and logs in.
func Dial(ctx context.Context, at Address) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	conn, err := redis.DialContext(ctx, "tcp", net.JoinHostPort(at.Host, strconv.Itoa(at.Port)),
		redis.DialUsername(at.Username), redis.DialPassword(at.Password),
		redis.DialDatabase(at.Database), redis.DialUseTLS(at.TLS))
	if err != nil {
		return nil, Explain(err)
	}
	s := &Server{conn: conn, Software: "Redis"}
	if err := s.identify(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) identify(ctx context.Context) error {
	info, err := redis.String(redis.DoContext(s.conn, ctx, "INFO"))
	if codeOf(err) == "NOPERM" {
		return nil
	}
	if err != nil {
		return Explain(err)
	}
	fields := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	if fields["cluster_enabled"] == "1" {
		return errCluster
	}
	s.EvictionPolicy = fields["maxmemory_policy"]
	s.Software = "Redis " + fields["redis_version"]
	// Valkey gives a fixed redis_version too.
	if version := fields["valkey_version"]; version != "" {
		s.Software = "Valkey " + version
	}
	return nil
}

// Close disconnects.
func (s *Server) Close() { _ = s.conn.Close() }

// command is one to send.
type command struct {
	name string
	args redis.Args
}

func newCommand(name string, args ...string) command {
	return command{name, redis.Args{}.AddFlat(args)}
}

// do gives the reply in the form that the converters of package redis take.
func (s *Server) do(ctx context.Context, c command) (reply any, err error) {
	reply, err = redis.DoContext(s.conn, ctx, c.name, c.args...)
	return reply, Explain(err)
}

// doAll sends the commands at once, and gives their replies as one array.
func (s *Server) doAll(ctx context.Context, commands ...command) ([]any, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	for _, c := range commands {
		if err := s.conn.Send(c.name, c.args...); err != nil {
			return nil, err
		}
	}
	replies, err := redis.Values(redis.DoContext(s.conn, ctx, ""))
	for _, reply := range replies {
		if refusal, isRefusal := reply.(redis.Error); isRefusal {
			return nil, Explain(refusal)
		}
	}
	return replies, Explain(err)
}

var errCluster = brokers.Unsupported("it is a node of a Redis Cluster; name a server that stands alone")

// codeOf is the first word of an error that the server has sent, and otherwise empty.
func codeOf(err error) string {
	sent, _ := errors.AsType[redis.Error](err)
	code, _, _ := strings.Cut(string(sent), " ")
	return code
}

// Explain adds the fix to an error of the server's, where there is one. It passes nil on.
func Explain(err error) error {
	switch code := codeOf(err); {
	case err == nil:
		return nil
	case code == "NOAUTH", code == "WRONGPASS", strings.HasPrefix(err.Error(), "ERR AUTH"):
		return brokers.Denied("the login was refused (%s); give the right one, or none, "+
			"as in redis://USER:PASSWORD@HOST:PORT, with its special characters percent-encoded", code)
	case code == "NOPERM":
		return brokers.Denied("%w; `ackscope doctor bullmq` says what a run needs, and a watch needs +@read", err)
	case code == "MOVED", code == "CROSSSLOT":
		return errCluster
	case code == "READONLY":
		return brokers.Unsupported("it is a replica, which takes no writes; name the primary")
	case strings.Contains(err.Error(), "DB index is out of range"):
		return brokers.Invalid("%w; change the number at the end of the address", err)
	case strings.Contains(err.Error(), "unknown authority"):
		return brokers.Denied("%w; for a private CA, name its file in SSL_CERT_FILE and NODE_EXTRA_CA_CERTS", err)
	case strings.HasPrefix(err.Error(), "redigo: "):
		return fmt.Errorf("its answer is not that of a Redis (%w)", err)
	}
	return err
}
