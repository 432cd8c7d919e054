// Package connect lists the setups and decides which broker each one meets.
package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/brokers/kafka"
	"ackscope/brokers/lab"
	"ackscope/brokers/nats"
	"ackscope/brokers/rabbitmq"
	"ackscope/runs"
)

const (
	choiceLab      = "lab"
	choiceEmbedded = "embedded"
)

// Choices hold, for each broker, an address, "lab", "embedded" or "embedded:VERSION".
// Empty means the lab's broker when one is up, and otherwise the embedded one.
type Choices struct {
	Kafka, RabbitMQ, NATS string
}

// Connector reaches the chosen brokers. It starts an embedded one afresh for each
// run, and dials nothing that was not chosen. It is safe for concurrent use.
type Connector struct {
	lab      lab.Lab
	products []*product
}

// product is one make of broker.
type product struct {
	name     string
	setups   []brokers.Setup
	embedded []brokers.Embedded
	inLab    bool
	given    string // the choice on the command line

	mu     sync.Mutex
	choice string
}

// flag is the name of the product's flag, and of its broker in the lab.
func (p *product) flag() string { return strings.ToLower(p.name) }

// target is a broker that a run can meet.
type target struct {
	runs.Broker
	choice  string
	address string
	start   func() (brokers.Server, error) // set instead of the address for an embedded one
}

// New returns a connector. It starts and dials nothing.
func New(choices Choices, l lab.Lab) *Connector {
	c := &Connector{lab: l, products: []*product{
		{name: kafka.Product, setups: kafka.Setups(), embedded: kafka.Embedded(), inLab: true, given: choices.Kafka},
		{name: rabbitmq.Product, setups: rabbitmq.Setups(), embedded: rabbitmq.Embedded(), inLab: true, given: choices.RabbitMQ},
		{name: nats.Product, setups: nats.Setups(), embedded: nats.Embedded(), given: choices.NATS},
	}}
	for _, p := range c.products {
		p.given = strings.TrimSpace(p.given)
		p.choice = p.given
		for i, setup := range p.setups {
			for _, e := range p.embedded {
				if e.Source == runs.StandIn && !setup.RealOnly {
					p.setups[i].StandIns = append(p.setups[i].StandIns, e.Version)
				}
			}
		}
	}
	return c
}

// Setups lists every setup, in the order in which they are shown.
func (c *Connector) Setups() (setups []brokers.Setup) {
	for _, p := range c.products {
		setups = append(setups, p.setups...)
	}
	return setups
}

func (c *Connector) productOf(setup brokers.Setup) *product {
	return c.products[slices.IndexFunc(c.products, func(p *product) bool { return p.name == setup.Product })]
}

// targets lists the brokers that are to be had, in order of preference.
func (c *Connector) targets(setup brokers.Setup) (targets []target) {
	p := c.productOf(setup)
	if word, _, _ := strings.Cut(p.given, ":"); p.given != "" && p.given != choiceLab && word != choiceEmbedded {
		targets = append(targets, target{Broker: runs.Broker{Product: p.name, Source: runs.Remote}, choice: p.given, address: p.given})
	}
	if node, up := c.lab.Status(p.flag()); up {
		targets = append(targets, target{Broker: runs.Broker{Product: p.name, Version: node.Version, Source: runs.Lab}, choice: choiceLab, address: node.FullAddress()})
	}
	if setup.RealOnly {
		return targets
	}
	for _, e := range p.embedded {
		targets = append(targets, target{Broker: e.Broker, choice: choiceEmbedded + ":" + e.Version, start: e.Start})
	}
	return targets
}

func (p *product) choose(setup brokers.Setup, targets []target) (target, error) {
	p.mu.Lock()
	choice := p.choice
	p.mu.Unlock()
	var valid []string
	for _, t := range targets {
		if choice == "" || choice == t.choice || choice == choiceEmbedded && t.start != nil {
			return t, nil
		}
		if t.start != nil {
			valid = append(valid, t.choice)
		}
	}
	switch {
	case setup.RealOnly:
		return target{}, brokers.Unsupported("%s has no stand-in and needs real %s; run `ackscope lab up %s`, or name a broker with --%[3]s", setup.Name, p.name, p.flag())
	case choice != choiceLab:
		return target{}, brokers.Invalid("--%s %s: the embedded forms of %s are %s", p.flag(), choice, p.name, strings.Join(valid, " and "))
	case !p.inLab:
		return target{}, brokers.Invalid("the lab runs no %s, because the real server is built in; use --%s embedded", p.name, p.flag())
	}
	return target{}, fmt.Errorf("the lab's %s is not up; run `ackscope lab up %s`, or use the stand-in with --%[2]s embedded", p.name, p.flag())
}

// Locate says which broker a setup would meet, and which others it could.
func (c *Connector) Locate(setup brokers.Setup) brokers.Location {
	p := c.productOf(setup)
	targets := c.targets(setup)
	found, err := p.choose(setup, targets)
	location := brokers.Location{Broker: found.Broker, Err: err, LabIsDown: p.inLab}
	for _, t := range targets {
		location.Options = append(location.Options, t.Broker)
		location.LabIsDown = location.LabIsDown && t.Source != runs.Lab
	}
	return location
}

// Use makes a setup, and the others of its product, meet that broker from now on, if it is to be had.
func (c *Connector) Use(setup brokers.Setup, broker runs.Broker) bool {
	p := c.productOf(setup)
	for _, t := range c.targets(setup) {
		// Only stand-ins come in several versions at once.
		if t.Source == broker.Source && (t.Source != runs.StandIn || t.Version == broker.Version) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.choice = t.choice
			return true
		}
	}
	return false
}

// StartLab brings up the lab's broker for a setup, and uses it from now on.
func (c *Connector) StartLab(ctx context.Context, setup brokers.Setup, progress func(stage string)) error {
	if _, err := c.lab.Up(ctx, c.productOf(setup).flag(), lab.Options{Progress: progress}); err != nil {
		return err
	}
	c.Use(setup, runs.Broker{Source: runs.Lab})
	return nil
}

// Connect reaches a setup's broker for one run.
func (c *Connector) Connect(ctx context.Context, setup brokers.Setup) (brokers.Driver, error) {
	p := c.productOf(setup)
	found, err := p.choose(setup, c.targets(setup))
	if err != nil {
		return nil, err
	}
	return p.connect(ctx, setup, found)
}

// ConnectTo reaches a broker for one run, and leaves the choice as it is.
func (c *Connector) ConnectTo(ctx context.Context, setup brokers.Setup, broker runs.Broker) (brokers.Driver, error) {
	sameRelease := func(t target) bool {
		return broker.Version == "" || t.Source != runs.StandIn || semver.MajorMinor("v"+t.Version) == semver.MajorMinor("v"+broker.Version)
	}
	targets := slices.DeleteFunc(c.targets(setup), func(t target) bool { return t.Source != broker.Source && t.start == nil || !sameRelease(t) })
	if len(targets) == 0 {
		return nil, brokers.Unsupported("%s is not to be had for %s, and nor is a stand-in for it; start or name one", broker, setup.Name)
	}
	return c.productOf(setup).connect(ctx, setup, targets[0])
}

func (p *product) connect(ctx context.Context, setup brokers.Setup, found target) (brokers.Driver, error) {
	if found.start != nil {
		return connectEmbedded(ctx, setup, found)
	}
	at := brokers.Endpoint{Address: found.address, Source: found.Source}
	driver, err := setup.Dial(ctx, at)
	switch {
	case err == nil:
		return driver, nil
	case errors.Is(err, brokers.ErrInvalid):
		return nil, fmt.Errorf("--%s %s: %w", p.flag(), at, err)
	case found.Source == runs.Lab:
		return nil, fmt.Errorf("cannot use the lab's %s at %s: %w; restart it with `ackscope lab down %s` and `ackscope lab up %[4]s`", p.name, at, err, p.flag())
	}
	return nil, fmt.Errorf("cannot use %s at %s: %w; check that it is running, and the address given with --%s", p.name, at, err, p.flag())
}

func connectEmbedded(ctx context.Context, setup brokers.Setup, found target) (brokers.Driver, error) {
	server, err := found.start()
	if err != nil {
		return nil, fmt.Errorf("starting %s on 127.0.0.1: %w", found.Broker, err)
	}
	driver, err := setup.Dial(ctx, brokers.Endpoint{Address: server.Address(), Source: found.Source})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use %s: %w", found.Broker, err), server.Close())
	}
	return ownServer{driver, server}, nil
}

// ownServer is a driver that takes its embedded broker with it.
type ownServer struct {
	brokers.Driver
	server brokers.Server
}

// Unwrap gives the driver whose optional interfaces this one would hide.
func (o ownServer) Unwrap() brokers.Driver { return o.Driver }

func (o ownServer) Close(ctx context.Context) error {
	return errors.Join(o.Driver.Close(ctx), o.server.Close())
}
