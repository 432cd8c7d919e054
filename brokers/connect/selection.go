package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers"
	"ackscope/brokers/lab"
	"ackscope/internal/labkit"
	"ackscope/internal/product"
	"ackscope/runs"
)

// What a user can choose for a product. An empty choice means the best that is available.
const (
	choiceLab      = "lab"
	choiceEmbedded = "embedded" // alone, or with ":VERSION"
	choiceOwn      = "own"
)

// selection is one product, with the user's choice of which of its brokers to meet.
type selection struct {
	product product.Product
	lab     lab.Lab
	// flags has the values that count, of which commandLine has those that are not from the environment.
	flags, commandLine Flags

	mu     sync.Mutex // the picker changes the choice while runs read it
	choice string
	// isTyped is true once the user has typed an address into the picker.
	isTyped bool
	// resolveOwn gives the user's own broker. It is nil if they have named none.
	resolveOwn func() (target, error)
}

// target is a broker that a run can meet.
type target struct {
	runs.Broker
	choice string // that selects it
	at     brokers.Endpoint
	notes  []string
	// start is set for an embedded broker, which has no address until it is started.
	start func() (brokers.Server, error)
}

func (t target) isEmbedded() bool { return t.start != nil }

func newSelection(p product.Product, config Config) *selection {
	s := &selection{product: p, lab: config.Lab, flags: Flags{}, commandLine: maps.Clone(config.Flags)}
	maps.Copy(s.flags, config.Environment)
	for name, value := range config.Flags {
		s.flags[name] = cmp.Or(value, s.flags[name])
	}
	s.choice = strings.TrimSpace(s.flags[p.Flag()])

	word, _, _ := strings.Cut(s.choice, ":")
	isAddress := s.choice != choiceLab && word != choiceEmbedded
	namesOwnBroker := func(flag product.Flag) bool { return flag.Scope == product.OwnBroker && s.flags[flag.Name] != "" }
	switch {
	case s.flagOutranksAddress():
		if !isAddress {
			s.choice = ""
		}
		s.resolveOwn = s.resolverFor("", s.choice, s.nameOf(p.Flag()))
	case isAddress && (s.choice != "" || slices.ContainsFunc(p.Flags, namesOwnBroker)):
		s.resolveOwn = s.resolverFor(s.choice, "", s.nameOf(p.Flag()))
	default:
		return s
	}
	s.choice = choiceOwn
	return s
}

// setups gives the product's setups, with the fields that follow from the product filled in.
func (s *selection) setups() []brokers.Setup {
	var standIns []string
	for _, embedded := range s.product.Embedded {
		if embedded.Source == runs.StandIn && embedded.Version != "" {
			standIns = append(standIns, embedded.Version)
		}
	}
	setups := slices.Clone(s.product.Setups)
	for i := range setups {
		setups[i].AddressForm = s.product.AddressForm
		if !setups[i].RealOnly {
			setups[i].StandIns = standIns
		}
	}
	return setups
}

// flagsIn gives an endpoint with what the user's flags of those scopes say.
func (s *selection) flagsIn(scopes ...product.Scope) (at brokers.Endpoint) {
	for _, flag := range s.product.Flags {
		value := s.flags[flag.Name]
		if value != "" && slices.Contains(scopes, flag.Scope) {
			flag.Apply(&at, value)
		}
	}
	return at
}

func (s *selection) allFlags() brokers.Endpoint {
	return s.flagsIn(product.OwnBroker, product.OneBroker, product.EveryBroker)
}

func (s *selection) choose(choice string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.choice = choice
}

func (s *selection) current() (choice string, resolveOwn func() (target, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.choice, s.resolveOwn
}

// targets lists the brokers that are available to a setup, in order of preference.
func (s *selection) targets(setup brokers.Setup) (targets []target) {
	labScopes := []product.Scope{product.OneBroker, product.EveryBroker}
	if _, resolveOwn := s.current(); resolveOwn != nil {
		if own, err := resolveOwn(); err == nil {
			targets = append(targets, own)
			labScopes = []product.Scope{product.EveryBroker}
		}
	}
	if node, up := s.labNode(); up {
		at := s.flagsIn(labScopes...)
		at.Address = s.product.Lab.AddressOf(node)
		at.Source = runs.Lab
		broker := runs.Broker{Product: s.product.NameInLab(), Version: node.Version, Source: runs.Lab}
		targets = append(targets, target{Broker: broker, choice: choiceLab, at: at})
	}
	if setup.RealOnly {
		return targets
	}
	for _, embedded := range s.product.Embedded {
		targets = append(targets, target{
			Broker: embedded.Broker,
			choice: strings.TrimSuffix(choiceEmbedded+":"+embedded.Version, ":"),
			at:     brokers.Endpoint{Source: embedded.Source},
			start:  embedded.Start,
		})
	}
	return targets
}

// labNode is never up for a product that has no lab recipe.
func (s *selection) labNode() (_ labkit.Node, up bool) {
	node, up := s.lab.Status(s.product.Key())
	return labkit.Node(node), up
}

// chosen gives the broker that a setup meets, or says why the user's choice is not available.
func (s *selection) chosen(setup brokers.Setup) (target, error) {
	choice, resolveOwn := s.current()
	if choice == choiceOwn {
		return resolveOwn()
	}
	var embeddedForms []string
	for _, available := range s.targets(setup) {
		if choice == "" || choice == available.choice || (choice == choiceEmbedded && available.isEmbedded()) {
			return available, nil
		}
		if available.isEmbedded() {
			embeddedForms = append(embeddedForms, available.choice)
		}
	}
	return target{}, s.whyUnavailable(setup, choice, embeddedForms)
}

func (s *selection) whyUnavailable(setup brokers.Setup, choice string, embeddedForms []string) error {
	name, key, flag := s.product.Name, s.product.Key(), s.product.Flag()
	switch {
	case setup.RealOnly:
		return brokers.Unsupported(
			"%s has no stand-in and needs real %s; run `ackscope lab up %s`, or name a broker with --%s",
			setup.Name, name, key, flag)
	case choice != choiceLab:
		return brokers.Invalid(
			"%s %s: the embedded forms of %s are %s", s.nameOf(flag), choice, name, strings.Join(embeddedForms, " and "))
	case s.product.EmbedsRealServer() && s.product.Lab == nil:
		return brokers.Invalid("the lab runs no %s, because the real server is built in; use --%s embedded", name, flag)
	case s.product.Lab == nil:
		return brokers.Invalid("the lab runs no %s; name a broker with --%s, or use --%[2]s embedded", name, flag)
	}
	return fmt.Errorf("the lab's %s is not up; run `ackscope lab up %s`, or use the stand-in with --%s embedded",
		s.product.NameInLab(), key, flag)
}

// fellBackFromLab is true where the stand-in is met only because the lab's broker has died.
func (s *selection) fellBackFromLab(chosen target) bool {
	choice, _ := s.current()
	return choice == "" && chosen.Source == runs.StandIn && s.lab.HasDied(s.product.Key())
}

// explainDial adds the address to an error of dialling, and a fix unless the error has one.
func (s *selection) explainDial(at brokers.Endpoint, err error) error {
	name, key := s.product.NameAt(at), s.product.Key()
	switch {
	case errors.Is(err, brokers.ErrInvalid), errors.Is(err, brokers.ErrDenied), errors.Is(err, brokers.ErrUnsupported):
		return fmt.Errorf("cannot use %s at %s: %w", name, at, err)
	case at.Source == runs.Lab:
		return fmt.Errorf("cannot use the lab's %s at %s: %w; "+
			"restart it with `ackscope lab down %s` and `ackscope lab up %[4]s`", name, at, err, key)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s", brokers.DialTimeout)
	}
	return fmt.Errorf("cannot use %s at %s: %w; check that it is running, and %s", name, at, err, s.describeAddress(at))
}
