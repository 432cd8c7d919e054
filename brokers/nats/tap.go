package nats

import (
	"context"
	"net"

	"ackscope/brokers"
	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/nats/internal/decoder"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// tapServer is a proxy in front of the servers. It is listening, and takes clients once Serve is called.
type tapServer struct {
	upstream upstream
	listener net.Listener
	broker   runs.Broker
	bodies   bool
}

var _ brokers.Tap = tapServer{}

// openTap reads only the server's greeting. It does not log in: each consumer brings its own login.
func openTap(ctx context.Context, at brokers.Endpoint, options brokers.TapOptions) (brokers.Tap, error) {
	access, err := accessTo(at)
	if err != nil {
		return nil, err
	}
	t := tapServer{bodies: options.Bodies}
	t.upstream, err = access.upstream()
	if err != nil {
		return nil, err
	}
	conn, info, err := t.upstream.dialFirst(ctx)
	if err != nil {
		return nil, err
	}
	_ = conn.Close()
	t.broker = runs.Broker{Product: Product, Version: info.Version, Source: at.Source}
	t.listener, err = proxy.Listen(options.Listen)
	return t, err
}

func (t tapServer) Broker() runs.Broker { return t.broker }
func (t tapServer) Address() string     { return "nats://" + t.listener.Addr().String() }

func (t tapServer) Serve(ctx context.Context, w *witness.Witness) {
	server := decoder.NewServer(decoder.Options{Observer: traffic.ToWitness(w), BodySize: traffic.BodySizeOfTap(t.bodies)})
	proxy.Proxy{Listener: t.listener, Dial: t.upstream.Dial, NewDecoder: server.NewDecoder, Warn: w.Warn}.Serve(ctx)
}
