package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers"
	"ackscope/internal/product"
	"ackscope/runs"
)

// This file finds the user's own broker, and names what they gave for it as they gave it.

// nameOf gives a flag's variable if its value is from the environment, and else the flag.
func (s *selection) nameOf(flag string) string {
	if s.commandLine[flag] == "" && s.flags[flag] != "" {
		return product.Variable(flag)
	}
	return "--" + flag
}

// flagOutranksAddress is true if the command line has no address, but a flag such as a login file that may hold one.
func (s *selection) flagOutranksAddress() bool {
	mayHoldAddress := func(flag product.Flag) bool { return flag.HasAddress && s.commandLine[flag.Name] != "" }
	return s.commandLine[s.product.Flag()] == "" && slices.ContainsFunc(s.product.Flags, mayHoldAddress)
}

// resolverFor returns a function that checks the user's own broker once, when it is first called. So a command that
// needs no broker reads no login file. fallback is the address for a login file that has none.
// givenAs names the flag or the variable of either, and is empty for what was typed into the picker.
func (s *selection) resolverFor(address, fallback, givenAs string) func() (target, error) {
	resolve := func(address string) (brokers.Endpoint, []string, error) {
		at := s.allFlags()
		at.Address = address
		at.Source = runs.Remote
		return s.product.Resolve(at)
	}
	return sync.OnceValues(func() (target, error) {
		at, notes, err := resolve(address)
		if errors.Is(err, product.ErrNoAddress) && fallback != "" {
			// A fallback that names a login file of its own would take the place of the flag's.
			if with, itsNotes, itsErr := resolve(fallback); with.Profile == at.Profile {
				at, notes, err = with, itsNotes, itsErr
			}
		}
		if err != nil {
			return target{}, s.blame(err, givenAs)
		}
		broker := runs.Broker{Product: s.product.NameAt(at), Source: runs.Remote}
		return target{Broker: broker, choice: choiceOwn, at: at, notes: notes}, nil
	})
}

// blame names the flag or the variable that an error of Resolve is about.
// A malformed address is not repeated: nobody can tell which part of it is the password.
func (s *selection) blame(err error, addressGivenAs string) error {
	ofFlag, isOfFlag := errors.AsType[product.FlagError](err)
	switch {
	case !isOfFlag:
		return product.FlagError{Err: err}.Under(addressGivenAs)
	case ofFlag.Flag == s.product.Flag():
		return ofFlag.Under(addressGivenAs)
	}
	return ofFlag.Under(s.nameOf(ofFlag.Flag))
}

// chooseOwn chooses the broker at an address that the user has typed, unless that is malformed.
func (s *selection) chooseOwn(address string) error {
	resolveOwn := s.resolverFor(strings.TrimSpace(address), "", "")
	if _, err := resolveOwn(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.choice = choiceOwn
	s.isTyped = true
	s.resolveOwn = resolveOwn
	return nil
}

// describeAddress says where the address of the user's own broker has come from.
func (s *selection) describeAddress(at brokers.Endpoint) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	flag := s.product.Flag()
	isGivenOutright := strings.Contains(s.flags[flag], at.Address)
	switch {
	case s.isTyped:
		return "its address"
	case at.Profile != "" && !isGivenOutright:
		return fmt.Sprintf("the address in %s", at.Profile)
	}
	return "the address given with " + s.nameOf(flag)
}
