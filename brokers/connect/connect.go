// Package connect lists the setups and decides which broker each one meets: the user's own, the lab's,
// or one that is embedded in this process.
//
// It also keeps the ledger, a folder that names what each run is about to create on a broker,
// so that `ackscope clean` can remove what a killed run has left.
package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/brokers/lab"
	"ackscope/internal/debuglog"
	"ackscope/internal/products"
	"ackscope/runs"
)

// Config says which brokers to meet. With the zero value, every setup meets its embedded broker.
type Config struct {
	Flags Flags
	// Environment has the values of the variables that stand in for flags, by the flags' names. Flags come first.
	Environment Flags
	// Lab is where to look for real brokers on this machine.
	Lab lab.Lab
	// Ledger is the folder in which names are noted before they are created. If it is empty, they are not.
	Ledger string
}

// Flags are the values of the brokers' command-line flags, by name and without the dashes.
// A switch that is on has the value "true".
//
// A product's address flag, such as "kafka" or "redis", takes an address, "lab", "embedded" or
// "embedded:VERSION". Without it, a setup meets the broker that a login file names, else the lab's when
// one is up, else the embedded one.
type Flags map[string]string

// Connector reaches the chosen brokers. It starts an embedded one afresh for each
// run, and dials nothing that was not chosen. It is safe for concurrent use.
type Connector struct {
	selections []*selection // one for each product
	ledger     ledger
}

// Open returns a connector. It starts and dials nothing.
func Open(config Config) *Connector {
	c := &Connector{ledger: ledger{dir: config.Ledger}}
	for _, p := range products.All() {
		c.selections = append(c.selections, newSelection(p, config))
	}
	return c
}

// Setups lists every setup, in the order in which they are shown.
func (c *Connector) Setups() (setups []brokers.Setup) {
	for _, s := range c.selections {
		setups = append(setups, s.setups()...)
	}
	return setups
}

// selectionFor takes one of the setups that Setups lists.
func (c *Connector) selectionFor(setup brokers.Setup) *selection {
	i := slices.IndexFunc(c.selections, func(s *selection) bool { return s.product.Name == setup.Product })
	return c.selections[i]
}

// Locate says which broker a setup would meet, and which others it could.
func (c *Connector) Locate(setup brokers.Setup) brokers.Location {
	s := c.selectionFor(setup)
	chosen, err := s.chosen(setup)
	location := brokers.Location{
		Broker:    chosen.Broker,
		Address:   chosen.at.String(),
		Notes:     chosen.notes,
		Err:       err,
		LabIsDown: s.product.Lab != nil,
	}
	if inLab := s.product.NameInLab(); inLab != s.product.Name {
		location.LabImitation = inLab
	}
	if chosen.Source == runs.Remote && setup.Guess != nil {
		location.Guess = setup.Guess(chosen.at)
	}
	if s.fellBackFromLab(chosen) {
		note := fmt.Sprintf("the lab's %s has stopped running, so this is the stand-in; "+
			"`ackscope lab up %s` starts it again, and `ackscope lab down %[2]s` ends this note",
			s.product.NameInLab(), s.product.Key())
		location.Notes = append(location.Notes, note)
	}
	for _, available := range s.targets(setup) {
		location.Options = append(location.Options, available.Broker)
		if available.Source == runs.Lab {
			location.LabIsDown = false
		}
	}
	return location
}

// Use makes a setup, and the others of its product, meet that broker from now on, if it is available.
func (c *Connector) Use(setup brokers.Setup, broker runs.Broker) bool {
	s := c.selectionFor(setup)
	for _, available := range s.targets(setup) {
		// Only stand-ins come in several versions at once.
		isOtherVersion := available.Source == runs.StandIn && available.Version != broker.Version
		if available.Source == broker.Source && !isOtherVersion {
			s.choose(available.choice)
			return true
		}
	}
	return false
}

// Name makes a setup, and the others of its product, meet the user's own broker from now on,
// if the text is well formed.
func (c *Connector) Name(setup brokers.Setup, text string) error {
	return c.selectionFor(setup).chooseOwn(text)
}

// StartLab brings up the lab's broker for a setup, and uses it from now on.
func (c *Connector) StartLab(ctx context.Context, setup brokers.Setup, progress func(stage string)) error {
	s := c.selectionFor(setup)
	if _, err := s.lab.Up(ctx, s.product.Key(), lab.Options{Progress: progress}); err != nil {
		return err
	}
	s.choose(choiceLab)
	return nil
}

// Connect reaches a setup's broker for one run.
func (c *Connector) Connect(ctx context.Context, setup brokers.Setup) (brokers.Driver, error) {
	chosen, err := c.selectionFor(setup).chosen(setup)
	if err != nil {
		return nil, err
	}
	return c.connect(ctx, setup, chosen)
}

// ConnectTo reaches a certain broker for one run, and leaves the choice as it is.
// If that broker is not available, it takes the embedded form of the same release.
func (c *Connector) ConnectTo(ctx context.Context, setup brokers.Setup, broker runs.Broker) (brokers.Driver, error) {
	for _, available := range c.selectionFor(setup).targets(setup) {
		if available.Source != broker.Source && !available.isEmbedded() {
			continue
		}
		if available.Source == runs.StandIn && broker.Version != "" && release(available.Broker) != release(broker) {
			continue
		}
		return c.connect(ctx, setup, available)
	}
	return nil, brokers.Unsupported(
		"%s is not to be had for %s, and nor is a stand-in for it; start or name one", broker, setup.Name)
}

// release gives a broker's version without its patch number.
func release(broker runs.Broker) string { return semver.MajorMinor("v" + broker.Version) }

// connect starts the target if it is embedded, and dials it.
func (c *Connector) connect(ctx context.Context, setup brokers.Setup, to target) (brokers.Driver, error) {
	s := c.selectionFor(setup)
	tracked := &trackedDriver{setup: setup, dialToClean: s.product.DialToClean, ledger: c.ledger, at: to.at}
	if to.isEmbedded() {
		server, err := to.start()
		if err != nil {
			return nil, fmt.Errorf("starting %s on 127.0.0.1: %w", to.Broker, err)
		}
		tracked.server = server
		tracked.at.Address = server.Address()
	}

	driver, err := setup.Dial(ctx, tracked.at)
	debuglog.For("connect").Debug("dialled", "setup", setup.Name, "broker", to.Broker, "at", tracked.at, "error", err)
	switch {
	case err == nil:
		tracked.Driver = driver
		return tracked, nil
	case to.isEmbedded():
		return nil, errors.Join(fmt.Errorf("cannot use %s: %w", to.Broker, err), tracked.server.Close())
	}
	return nil, s.explainDial(tracked.at, err)
}
