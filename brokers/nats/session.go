package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// session is the connection that creates, publishes, inspects and removes.
type session struct {
	at      brokers.Endpoint
	access  access
	control jetstream.JetStream
	spec    brokers.Spec
	denial  atomic.Pointer[error]
}

func dial(ctx context.Context, at brokers.Endpoint) (s *session, err error) {
	s = &session{at: at}
	if s.access, err = accessTo(at); err == nil {
		s.control, err = s.access.connect(ctx, "ackscope", s.deny)
	}
	if err != nil {
		return nil, err
	}
	// Every consumer meets the same server, since a subscription takes a moment to reach the others of a cluster.
	s.access.address = withCommasEncoded(s.control.Conn().ConnectedUrl())
	return s, nil
}

// connectAs makes a consumer's own connection.
func (s *session) connectAs(ctx context.Context, consumer string) (jetstream.JetStream, error) {
	return s.access.connect(ctx, s.spec.Name+"-"+consumer, s.deny)
}

// IsConnectionLost is true of the client's errors for a connection that has closed or gone silent.
func (*session) IsConnectionLost(err error) bool {
	for _, lost := range []error{
		nats.ErrConnectionClosed, nats.ErrStaleConnection, nats.ErrNoServers, nats.ErrTimeout, nats.ErrBadSubscription,
		jetstream.ErrConnectionClosed, jetstream.ErrServerShutdown, jetstream.ErrNoHeartbeat, jetstream.ErrMsgIteratorClosed,
	} {
		if errors.Is(err, lost) {
			return true
		}
	}
	return false
}

func (s *session) deny(err error) { s.denial.CompareAndSwap(nil, &err) }

func (s *session) Denial() error {
	if err := s.denial.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *session) Describe(ctx context.Context) []string {
	conn, security, hasJetStream := s.control.Conn(), "plain text", "yes"
	if _, err := conn.TLSConnectionState(); err == nil {
		security = "TLS"
	}
	if _, err := s.control.AccountInfo(ctx); err != nil {
		hasJetStream = "no"
	}
	return []string{fmt.Sprintf("%s; cluster: %s", security, cmp.Or(conn.ConnectedClusterName(), "none")), "JetStream: " + hasJetStream}
}

func (s *session) Broker() runs.Broker {
	return runs.Broker{Product: Product, Version: s.control.Conn().ConnectedServerVersion(), Source: s.at.Source}
}

func (s *session) allSubjects() string { return s.spec.Name + ".>" }

func (s *session) newMsg(m brokers.Message) *nats.Msg {
	msg := &nats.Msg{Subject: s.spec.Name + "." + m.Key, Data: adapter.Body(m)}
	if m.Tombstone {
		msg.Header = nats.Header{"KV-Operation": {"DEL"}} // as a key-value bucket marks a delete
	}
	return msg
}

// flush returns once the server has acted on all that a connection sent, and its replies have been read.
func flush(ctx context.Context, conn *nats.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	return conn.FlushWithContext(ctx)
}

// The server's errors that need more than its own words.
const (
	// These two are rejections that have the status 500, unlike the others.
	errStreamConfig jetstream.ErrorCode = 10052
	errNoReplicas   jetstream.ErrorCode = 10074

	errSubjectOverlap jetstream.ErrorCode = 10065
	errSecondConsumer jetstream.ErrorCode = 10099 // a work queue's answer to a consumer that overlaps another
	errMaxAckPending  jetstream.ErrorCode = 10121
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

// explain tells a value that the server rejects from a server in trouble.
func explain(doing string, err error) error {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if hasCode(err, errSubjectOverlap) {
		return brokers.Invalid("%s: a stream on this server already covers the run's subjects (error %d); choose another --prefix", doing, api.ErrorCode)
	}
	if ok && (api.Code == http.StatusBadRequest || api.ErrorCode == errNoReplicas || api.ErrorCode == errStreamConfig) {
		return brokers.Invalid("%s: NATS rejects it: %s (error %d)", doing, api.Description, api.ErrorCode)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
