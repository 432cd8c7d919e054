package connect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"ackscope/brokers"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

const (
	choiceLab      = "lab"
	choiceEmbedded = "embedded"
	choiceOwn      = "own"
	// contextScheme names a NATS context where an address is expected.
	contextScheme = "context:"
)

// product is one make of broker.
type product struct {
	name        string
	setups      []brokers.Setup
	embedded    []brokers.Embedded
	lab         *lab.Lab // nil if the lab does not run it
	resolve     func(brokers.Endpoint) (brokers.Endpoint, []string, error)
	watch       func(context.Context, brokers.Endpoint) (brokers.Watcher, error)
	addressForm string
	extras      brokers.Endpoint // what the command line gives besides an address

	mu     sync.Mutex
	choice string
	own    func() (target, error) // the user's broker; nil if they have named none
}

// flag is the name of the product's flag, and of its broker in the lab.
func (p *product) flag() string { return strings.ToLower(p.name) }

// target is a broker that a run can meet.
type target struct {
	runs.Broker
	choice string
	at     brokers.Endpoint
	notes  []string
	start  func() (brokers.Server, error) // set instead of an address for an embedded one
}

func (p *product) start(given string) {
	p.choice = strings.TrimSpace(given)
	word, _, _ := strings.Cut(p.choice, ":")
	if p.choice != choiceLab && word != choiceEmbedded && p.choice+p.extras.Profile+p.extras.Credentials != "" {
		p.choice, p.own = choiceOwn, p.resolver(p.choice)
	}
	for i, setup := range p.setups {
		p.setups[i].AddressForm = p.addressForm
		for _, e := range p.embedded {
			if e.Source == runs.StandIn && !setup.RealOnly {
				p.setups[i].StandIns = append(p.setups[i].StandIns, e.Version)
			}
		}
	}
}

// resolver puts off reading files, which a command that needs no broker never does.
func (p *product) resolver(text string) func() (target, error) {
	return sync.OnceValues(func() (target, error) {
		at := p.extras
		at.Address, at.Source = text, runs.Remote
		if name, found := strings.CutPrefix(text, contextScheme); found && p.lab == nil {
			at.Address, at.Profile = "", name
		} else if file, err := os.Stat(text); err == nil && file.Mode().IsRegular() && p.flag() == lab.Kafka {
			at.Address, at.Profile = "", text
		}
		at, notes, err := p.resolve(at)
		if err != nil && !strings.HasPrefix(err.Error(), "--") {
			// A malformed address is not repeated: nobody can tell which part of it is the password.
			err = fmt.Errorf("--%s: %w", p.flag(), err)
		}
		if err != nil {
			return target{}, err
		}
		return target{Broker: runs.Broker{Product: p.name, Source: runs.Remote}, choice: choiceOwn, at: at, notes: notes}, nil
	})
}

func (p *product) nameOwn(text string) error {
	own := p.resolver(strings.TrimSpace(text))
	if _, err := own(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choice, p.own = choiceOwn, own
	return nil
}

func (p *product) choose(choice string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choice = choice
}

func (p *product) current() (choice string, own func() (target, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.choice, p.own
}

// targets lists the brokers that are to be had, in order of preference.
func (p *product) targets(setup brokers.Setup) (targets []target) {
	if _, own := p.current(); own != nil {
		if t, err := own(); err == nil {
			targets = append(targets, t)
		}
	}
	if p.lab != nil {
		if node, up := p.lab.Status(p.flag()); up {
			at := brokers.Endpoint{Address: node.FullAddress(), Source: runs.Lab, AllowsDeadLetters: p.extras.AllowsDeadLetters}
			if len(targets) == 0 {
				at.Management = p.extras.Management
			}
			targets = append(targets, target{Broker: runs.Broker{Product: p.name, Version: node.Version, Source: runs.Lab}, choice: choiceLab, at: at})
		}
	}
	if setup.RealOnly {
		return targets
	}
	for _, e := range p.embedded {
		targets = append(targets, target{Broker: e.Broker, choice: choiceEmbedded + ":" + e.Version, at: brokers.Endpoint{Source: e.Source}, start: e.Start})
	}
	return targets
}

func (p *product) chosen(setup brokers.Setup) (target, error) {
	choice, own := p.current()
	if choice == choiceOwn {
		return own()
	}
	var valid []string
	for _, t := range p.targets(setup) {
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
	case p.lab == nil:
		return target{}, brokers.Invalid("the lab runs no %s, because the real server is built in; use --%s embedded", p.name, p.flag())
	}
	return target{}, fmt.Errorf("the lab's %s is not up; run `ackscope lab up %s`, or use the stand-in with --%[2]s embedded", p.name, p.flag())
}

// fellBackFromLab is true where the stand-in is met only because the lab's broker has died.
func (p *product) fellBackFromLab(found target) bool {
	choice, _ := p.current()
	return choice == "" && found.Source == runs.StandIn && p.lab.HasDied(p.flag())
}

// remover is the setup whose driver removes the resources of any. The first needs no port but the broker's main one.
func (p *product) remover() brokers.Setup { return p.setups[0] }

// explain adds the place to an error of dialling, and a fix unless it has one.
func (p *product) explain(at brokers.Endpoint, err error) error {
	switch {
	case errors.Is(err, brokers.ErrInvalid), errors.Is(err, brokers.ErrDenied), errors.Is(err, brokers.ErrUnsupported):
		return fmt.Errorf("cannot use %s at %s: %w", p.name, at, err)
	case at.Source == runs.Lab:
		return fmt.Errorf("cannot use the lab's %s at %s: %w; restart it with `ackscope lab down %s` and `ackscope lab up %[4]s`", p.name, at, err, p.flag())
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s", brokers.DialTimeout)
	}
	return fmt.Errorf("cannot use %s at %s: %w; check that it is running, and the address given with --%s", p.name, at, err, p.flag())
}
