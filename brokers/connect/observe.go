package connect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/brokers/lab"
	"ackscope/brokers/rabbitmq"
	"ackscope/runs"
)

// Products names those whose consumers can be watched, as their flags do.
func (c *Connector) Products() (names []string) {
	for _, p := range c.products {
		names = append(names, p.flag())
	}
	return names
}

// outside finds a product's broker, which must be one that other programs can be using.
func (c *Connector) outside(name string) (*product, brokers.Endpoint, error) {
	i := slices.Index(c.Products(), strings.ToLower(name))
	if i < 0 {
		return nil, brokers.Endpoint{}, brokers.Invalid("unknown broker %q; the brokers are %s", name, strings.Join(c.Products(), ", "))
	}
	p := c.products[i]
	found, err := p.chosen(p.setups[0])
	if err == nil && found.start != nil {
		err = brokers.Unnamed("no %s is named; name the one that your consumers use with --%s", p.name, p.flag())
	}
	return p, found.at, err
}

// Watch reaches a product's broker, to look at it only.
func (c *Connector) Watch(ctx context.Context, name string) (brokers.Watcher, error) {
	p, at, err := c.outside(name)
	if p != nil && p.flag() == lab.RabbitMQ {
		at, err = p.withManagement(at, err)
	}
	if err != nil {
		return nil, err
	}
	watcher, err := p.watch(ctx, at)
	if err != nil && p.flag() != lab.RabbitMQ {
		return nil, p.explain(at, err)
	}
	return watcher, err
}

// withManagement lets the API's address stand alone, and knows the lab's.
func (p *product) withManagement(at brokers.Endpoint, err error) (brokers.Endpoint, error) {
	switch node, _ := p.lab.Status(p.flag()); {
	case p.extras.Management != "" && (errors.Is(err, brokers.ErrUnnamed) || at.Source == runs.Lab && p.extras.Management != node.Management):
		return brokers.Endpoint{Address: "amqp://", Management: p.extras.Management, Source: runs.Remote}, nil
	case at.Source == runs.Lab:
		at.Management = node.Management
	}
	return at, err
}

// Tap listens for the user's consumers, to pass them on to RabbitMQ.
func (c *Connector) Tap(ctx context.Context, options brokers.TapOptions) (brokers.Tap, error) {
	p, at, err := c.outside(lab.RabbitMQ)
	if err != nil {
		return nil, err
	}
	tap, err := rabbitmq.Tap(ctx, at, options)
	if err != nil && !errors.Is(err, brokers.ErrInvalid) {
		return nil, p.explain(at, err)
	}
	return tap, err
}
