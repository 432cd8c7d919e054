// Package connect lists the setups and decides which broker each one meets.
package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/brokers/kafka"
	"ackscope/brokers/lab"
	"ackscope/brokers/nats"
	"ackscope/brokers/rabbitmq"
	"ackscope/runs"
)

// Choices say which brokers to meet.
type Choices struct {
	// Each is an address, "lab", "embedded" or "embedded:VERSION". Empty means the broker
	// of the file or context below, else the lab's when one is up, else the embedded one.
	Kafka, RabbitMQ, NATS string

	KafkaConfig            string
	NATSContext, NATSCreds string
	RabbitMQManagement     string
	AllowDeadLetters       bool

	// Ledger is the folder in which names are kept before they are created. With none, they are not.
	Ledger string
}

// Connector reaches the chosen brokers. It starts an embedded one afresh for each
// run, and dials nothing that was not chosen. It is safe for concurrent use.
type Connector struct {
	products []*product
	ledger   ledger
}

// New returns a connector. It starts and dials nothing.
func New(choices Choices, l lab.Lab) *Connector {
	c := &Connector{ledger: ledger{choices.Ledger}, products: []*product{
		{name: kafka.Product, setups: kafka.Setups(), embedded: kafka.Embedded(), lab: &l, resolve: kafka.Resolve, watch: kafka.Watch,
			addressForm: "HOST:PORT, or the path of a properties file",
			extras:      brokers.Endpoint{Profile: choices.KafkaConfig}},
		{name: rabbitmq.Product, setups: rabbitmq.Setups(), embedded: rabbitmq.Embedded(), lab: &l, resolve: rabbitmq.Resolve, watch: rabbitmq.Watch,
			addressForm: "amqp://USER:PASSWORD@HOST:PORT/VHOST, or amqps://",
			extras:      brokers.Endpoint{Management: choices.RabbitMQManagement, AllowsDeadLetters: choices.AllowDeadLetters}},
		{name: nats.Product, setups: nats.Setups(), embedded: nats.Embedded(), resolve: nats.Resolve, watch: nats.Watch,
			addressForm: "nats://USER:PASSWORD@HOST:PORT, or context:NAME",
			extras:      brokers.Endpoint{Profile: choices.NATSContext, Credentials: choices.NATSCreds}},
	}}
	for i, p := range c.products {
		p.start([]string{choices.Kafka, choices.RabbitMQ, choices.NATS}[i])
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

// Locate says which broker a setup would meet, and which others it could.
func (c *Connector) Locate(setup brokers.Setup) brokers.Location {
	p := c.productOf(setup)
	found, err := p.chosen(setup)
	location := brokers.Location{Broker: found.Broker, Address: found.at.String(), Notes: found.notes, Err: err, LabIsDown: p.lab != nil}
	if found.Source == runs.Remote && setup.Guess != nil {
		location.Guess = setup.Guess(found.at)
	}
	if p.fellBackFromLab(found) {
		location.Notes = append(location.Notes, fmt.Sprintf("the lab's %s has stopped running, so this is the stand-in; "+
			"`ackscope lab up %s` starts it again, and `ackscope lab down %[2]s` ends this note", p.name, p.flag()))
	}
	for _, t := range p.targets(setup) {
		location.Options = append(location.Options, t.Broker)
		location.LabIsDown = location.LabIsDown && t.Source != runs.Lab
	}
	return location
}

// Use makes a setup, and the others of its product, meet that broker from now on, if it is to be had.
func (c *Connector) Use(setup brokers.Setup, broker runs.Broker) bool {
	p := c.productOf(setup)
	for _, t := range p.targets(setup) {
		// Only stand-ins come in several versions at once.
		if t.Source == broker.Source && (t.Source != runs.StandIn || t.Version == broker.Version) {
			p.choose(t.choice)
			return true
		}
	}
	return false
}

// Name makes a setup, and the others of its product, meet the user's own broker from now on, if the text is well formed.
func (c *Connector) Name(setup brokers.Setup, text string) error {
	return c.productOf(setup).nameOwn(text)
}

// StartLab brings up the lab's broker for a setup, and uses it from now on.
func (c *Connector) StartLab(ctx context.Context, setup brokers.Setup, progress func(stage string)) error {
	p := c.productOf(setup)
	if _, err := p.lab.Up(ctx, p.flag(), lab.Options{Progress: progress}); err != nil {
		return err
	}
	p.choose(choiceLab)
	return nil
}

// Connect reaches a setup's broker for one run.
func (c *Connector) Connect(ctx context.Context, setup brokers.Setup) (brokers.Driver, error) {
	found, err := c.productOf(setup).chosen(setup)
	if err != nil {
		return nil, err
	}
	return c.connect(ctx, setup, found)
}

// ConnectTo reaches a broker for one run, and leaves the choice as it is.
func (c *Connector) ConnectTo(ctx context.Context, setup brokers.Setup, broker runs.Broker) (brokers.Driver, error) {
	sameRelease := func(t target) bool {
		return broker.Version == "" || t.Source != runs.StandIn || semver.MajorMinor("v"+t.Version) == semver.MajorMinor("v"+broker.Version)
	}
	targets := slices.DeleteFunc(c.productOf(setup).targets(setup), func(t target) bool { return t.Source != broker.Source && t.start == nil || !sameRelease(t) })
	if len(targets) == 0 {
		return nil, brokers.Unsupported("%s is not to be had for %s, and nor is a stand-in for it; start or name one", broker, setup.Name)
	}
	return c.connect(ctx, setup, targets[0])
}

func (c *Connector) connect(ctx context.Context, setup brokers.Setup, found target) (_ brokers.Driver, err error) {
	h := &hold{setup: setup, remover: c.productOf(setup).remover(), ledger: c.ledger, at: found.at}
	if found.start != nil {
		if h.server, err = found.start(); err != nil {
			return nil, fmt.Errorf("starting %s on 127.0.0.1: %w", found.Broker, err)
		}
		h.at.Address = h.server.Address()
	}
	if h.Driver, err = setup.Dial(ctx, h.at); err == nil {
		return h, nil
	}
	if h.server != nil {
		return nil, errors.Join(fmt.Errorf("cannot use %s: %w", found.Broker, err), h.server.Close())
	}
	return nil, c.productOf(setup).explain(h.at, err)
}
