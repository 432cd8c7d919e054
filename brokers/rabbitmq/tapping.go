package rabbitmq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/brokers/rabbitmq/tap"
	"ackscope/runs"
	"ackscope/runs/witness"
)

type tapping struct {
	tap.Proxy
	broker runs.Broker
}

func (t tapping) Broker() runs.Broker { return t.broker }
func (t tapping) Address() string     { return "amqp://" + t.Listener.Addr().String() }

// Tap listens for the user's consumers. It does not log in: each of them brings its own login.
func Tap(ctx context.Context, at brokers.Endpoint, options brokers.TapOptions) (brokers.Tap, error) {
	nodes, err := nodesOf(at)
	for _, n := range nodes {
		var version string
		if version, err = n.version(ctx); err == nil {
			return n.tap(runs.Broker{Product: Product, Version: version, Source: at.Source}, options)
		}
	}
	return nil, err
}

func (n node) tap(broker runs.Broker, options brokers.TapOptions) (t tapping, err error) {
	t.broker, t.Dial, t.Bodies = broker, n.dial, options.Bodies
	t.NackWarning = "A consumer sends nack with requeue. On a quorum queue, from RabbitMQ 4.3, that no longer counts toward the delivery limit; send reject."
	t.Listener, err = listenOnLoopback(cmp.Or(options.Listen, "127.0.0.1:0"))
	return t, err
}

// listenOnLoopback takes a port alone, too. Anywhere else the tap would lend the network this machine's standing with the broker.
func listenOnLoopback(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !net.ParseIP(host).IsLoopback() {
		return nil, brokers.Invalid("--listen must be on loopback, as in 127.0.0.1:5673; a consumer on another machine can come through `ssh -L`")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, brokers.Invalid("%w; name another port with --listen", err)
	}
	return listener, nil
}

func (n node) dial(ctx context.Context) (conn net.Conn, err error) {
	dialer, address := &net.Dialer{Timeout: brokers.DialTimeout}, net.JoinHostPort(n.Host, strconv.Itoa(n.Port))
	if n.tls == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err = (&tls.Dialer{NetDialer: dialer, Config: n.tls}).DialContext(ctx, "tcp", address)
	return conn, tlsAdvice.Explain(err)
}

// version reads the broker's greeting, which comes before any login.
func (n node) version(ctx context.Context) (string, error) {
	const largestGreeting = 1 << 16
	conn, err := n.dial(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(brokers.DialTimeout))
	_, writeErr := io.WriteString(conn, wire.ProtocolHeader)
	frame, err := wire.ReadFrame(conn, largestGreeting)
	if err := cmp.Or(writeErr, err); err != nil {
		return "", tlsAdvice.Explain(fmt.Errorf("it does not greet in AMQP 0-9-1: %w", err))
	}
	_, args := wire.ReadMethod(frame.Payload)
	args.Short()
	for _, property := range args.Table() {
		if version, isText := property.Text(); isText && property.Name == "version" {
			return version, nil
		}
	}
	return "", errors.New("its greeting names no version")
}

// Invite puts a tap in front of the queue.
func (q *quorumQueue) Invite(ctx context.Context, w *witness.Witness, published []brokers.Message) ([]string, error) {
	t, err := q.node.tap(q.Broker(), brokers.TapOptions{})
	if err != nil {
		return nil, err
	}
	for _, m := range published {
		w.Know(tap.KeyOf(strconv.Itoa(m.Number)), m.Number)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan struct{})
	t.Queue, q.guests, q.endTap = q.spec.Name, w, func() {
		stop()
		<-served
	}
	go func() {
		defer close(served)
		t.Serve(ctx, w)
	}()
	address := fmt.Sprintf("amqp://%s@%s/%s", url.UserPassword(q.node.Username, q.node.Password), t.Listener.Addr(), url.PathEscape(q.node.Vhost))
	return []string{"ACKSCOPE_URL=" + address, "ACKSCOPE_QUEUE=" + q.spec.Name}, nil
}

func (q *quorumQueue) Attended(context.Context) (bool, error) { return q.guests.Attended(), nil }

// Caveat is about a nack, which only an older broker counts.
func (q *quorumQueue) Caveat(verbs []string) string {
	counted := slices.Contains(verbs, tap.VerbReject) || slices.Contains(verbs, tap.VerbLost)
	if !q.isBefore("4.3") || counted || len(verbs) == 0 || verbs[len(verbs)-1] != tap.VerbNack {
		return ""
	}
	return fmt.Sprintf("only because RabbitMQ %s still counts a nack toward the limit. From 4.3 it does not, and this consumer will loop for ever. Send reject", q.Broker().Version)
}

func (q *quorumQueue) Close(ctx context.Context) error {
	if q.endTap != nil {
		q.endTap()
	}
	return q.session.Close(ctx)
}
