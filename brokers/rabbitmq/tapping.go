package rabbitmq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/brokers/rabbitmq/tap"
	"ackscope/runs"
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
