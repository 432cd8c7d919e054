// Package connect lists the setups and decides which broker each one meets.
package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers"
	"ackscope/brokers/kafka"
	"ackscope/brokers/lab"
	"ackscope/brokers/nats"
	"ackscope/brokers/rabbitmq"
	"ackscope/runs"
)

// Choices hold, for each broker, an address, "lab" or "embedded". Empty means
// the lab's broker when one is up, and otherwise the embedded one.
type Choices struct {
	Kafka, RabbitMQ, NATS string
}

// Connector reaches the chosen brokers. It starts an embedded one on first use,
// and dials nothing that was not chosen.
type Connector struct {
	choices Choices
	lab     lab.Lab

	mu   sync.Mutex
	nats *nats.Server
}

// New returns a connector, which the caller closes.
func New(choices Choices, l lab.Lab) *Connector { return &Connector{choices: choices, lab: l} }

// Setups lists every setup, in the order in which they are shown.
func (c *Connector) Setups() []brokers.Setup {
	return slices.Concat(kafka.Setups(), rabbitmq.Setups(), nats.Setups())
}

// target is a broker that has been decided on.
type target struct {
	runs.Broker
	address string
}

// flag is the name of a product's flag, and of its broker in the lab.
func flag(product string) string { return strings.ToLower(product) }

func (c *Connector) choice(product string) string {
	switch product {
	case kafka.Product:
		return c.choices.Kafka
	case rabbitmq.Product:
		return c.choices.RabbitMQ
	}
	return c.choices.NATS
}

func (c *Connector) resolve(product string) (target, error) {
	choice, name := strings.TrimSpace(c.choice(product)), flag(product)
	switch source := runs.Origin(choice); {
	case source != "" && source != runs.Lab && source != runs.Embedded:
		return target{runs.Broker{Product: product, Source: runs.Remote}, choice}, nil
	case product == nats.Product && source == runs.Lab:
		return target{}, brokers.Invalid("the lab runs no NATS, because the real server is built in; use --nats embedded")
	case product == nats.Product:
		return target{Broker: runs.Broker{Product: product, Version: nats.EmbeddedVersion, Source: runs.Embedded}}, nil
	case source == runs.Embedded:
		return target{}, fmt.Errorf("there is no embedded %s; run `ackscope lab up %s`, or name a broker with --%[2]s ADDRESS", product, name)
	}
	node, up := c.lab.Status(name)
	if !up {
		return target{}, fmt.Errorf("no %s is up; run `ackscope lab up %s`, or name a broker with --%[2]s ADDRESS", product, name)
	}
	return target{runs.Broker{Product: product, Version: node.Version, Source: runs.Lab}, node.Address}, nil
}

// Locate says which broker a setup would meet.
func (c *Connector) Locate(setup brokers.Setup) (runs.Broker, error) {
	found, err := c.resolve(setup.Product)
	return found.Broker, err
}

// Connect reaches a setup's broker for one run.
func (c *Connector) Connect(ctx context.Context, setup brokers.Setup) (brokers.Driver, error) {
	found, err := c.resolve(setup.Product)
	if err != nil {
		return nil, err
	}
	if found.Source == runs.Embedded {
		if found.address, err = c.embedNATS(); err != nil {
			return nil, err
		}
	}
	at := brokers.Endpoint{Address: found.address, Source: found.Source}
	driver, err := setup.Dial(ctx, at)
	switch name := flag(setup.Product); {
	case err == nil:
		return driver, nil
	case errors.Is(err, brokers.ErrInvalid):
		return nil, fmt.Errorf("--%s %s: %w", name, at, err)
	case found.Source == runs.Lab:
		return nil, fmt.Errorf("cannot use the lab's %s at %s: %w; restart it with `ackscope lab down %s` and `ackscope lab up %[4]s`", setup.Product, at, err, name)
	default:
		return nil, fmt.Errorf("cannot use %s at %s: %w; check that it is running, and the address given with --%s", setup.Product, at, err, name)
	}
}

func (c *Connector) embedNATS() (address string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nats == nil {
		if c.nats, err = nats.Embed(); err != nil {
			return "", err
		}
	}
	return c.nats.Address(), nil
}

// Close stops the embedded broker, if one was started.
func (c *Connector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nats == nil {
		return nil
	}
	return c.nats.Close()
}
