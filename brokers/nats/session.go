package nats

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// session is the connection that creates, publishes, inspects and removes.
type session struct {
	at      brokers.Endpoint
	control jetstream.JetStream
	spec    brokers.Spec
}

func dial(at brokers.Endpoint) (*session, error) {
	control, err := connect(at, "ackscope")
	return &session{at: at, control: control}, err
}

func connect(at brokers.Endpoint, name string) (jetstream.JetStream, error) {
	servers := strings.Count(at.Address, ",") + 1
	conn, err := nats.Connect(at.Address,
		nats.Name(name),
		nats.Timeout(brokers.DialTimeout/time.Duration(servers)),
		// A reconnect would hide a redelivery that the experiment did not cause.
		nats.NoReconnect(),
		// The default handler prints to stderr, over the screen. The calls that fail report it too.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's error repeats the address, password and all.
		return nil, brokers.Invalid("not a NATS address; write it as nats://HOST:PORT")
	}
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

// connectAs makes a consumer's own connection.
func (s *session) connectAs(consumer string) (jetstream.JetStream, error) {
	return connect(s.at, s.spec.Name+"-"+consumer)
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

// Two rejections that have the status 500, unlike the others.
const (
	errStreamConfig jetstream.ErrorCode = 10052
	errNoReplicas   jetstream.ErrorCode = 10074
)

// explain tells a value that the server rejects from a server in trouble.
func explain(doing string, err error) error {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if ok && (api.Code == http.StatusBadRequest || api.ErrorCode == errNoReplicas || api.ErrorCode == errStreamConfig) {
		return brokers.Invalid("%s: NATS rejects it: %s (error %d)", doing, api.Description, api.ErrorCode)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
