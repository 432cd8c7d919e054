package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/kafka/internal/decoder"
	"ackscope/runs"
)

// clusterProxy stands in front of a whole cluster. Clients bootstrap from one listener, and it opens a further one
// for each node as soon as a response names that node.
type clusterProxy struct {
	access    access
	bootstrap net.Listener

	mu        sync.Mutex
	listeners map[decoder.Address]decoder.Address // by the node's own address
}

func newClusterProxy(a access, listen string) (*clusterProxy, error) {
	bootstrap, err := proxy.Listen(listen)
	if err != nil {
		return nil, err
	}
	return &clusterProxy{access: a, bootstrap: bootstrap, listeners: map[decoder.Address]decoder.Address{}}, nil
}

// newCluster returns the state for the proxy's decoders, and a function that runs the proxy until ctx ends.
func (p *clusterProxy) newCluster(ctx context.Context, options decoder.Options) (_ *decoder.Cluster, serve func()) {
	var cluster *decoder.Cluster
	var serving sync.WaitGroup
	serveOn := func(listener net.Listener, addresses ...string) {
		server := proxy.Proxy{
			Listener:   listener,
			Dial:       func(ctx context.Context) (net.Conn, error) { return p.dialFirst(ctx, addresses) },
			NewDecoder: cluster.NewDecoder,
			Warn:       options.Observer.Warn,
		}
		serving.Go(func() { server.Serve(ctx) })
	}
	options.Redirect = func(node decoder.Address) decoder.Address {
		address, err := p.listenerFor(node, serveOn)
		if err != nil {
			options.Observer.Warn(runs.WarningBypass, fmt.Sprintf("Clients are sent past the proxy to a node: %v.", err))
			return node
		}
		return address
	}
	cluster = decoder.NewCluster(options)
	return cluster, func() {
		serveOn(p.bootstrap, p.access.seeds...)
		serving.Wait()
	}
}

// listenerFor gives the proxy's address for a node. The first time, it opens that and has it served.
func (p *clusterProxy) listenerFor(
	node decoder.Address, serveOn func(net.Listener, ...string),
) (decoder.Address, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known, exists := p.listeners[node]; exists {
		return known, nil
	}
	listener, err := proxy.Listen("")
	if err != nil {
		return decoder.Address{}, err
	}
	serveOn(listener, net.JoinHostPort(node.Host, strconv.Itoa(int(node.Port))))
	bound := listener.Addr().(*net.TCPAddr)
	p.listeners[node] = decoder.Address{Host: bound.IP.String(), Port: int32(bound.Port)}
	return p.listeners[node], nil
}

// dialFirst connects to the first of the addresses that answers.
func (p *clusterProxy) dialFirst(ctx context.Context, addresses []string) (net.Conn, error) {
	var errs []error
	for _, address := range addresses {
		conn, err := p.access.dial(ctx, "tcp", address)
		if err == nil {
			return conn, nil
		}
		errs = append(errs, p.access.tlsAdvice().Explain(err))
	}
	return nil, errors.Join(errs...)
}
