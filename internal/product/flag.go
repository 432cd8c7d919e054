package product

import (
	"errors"
	"fmt"
	"strings"

	"ackscope/brokers"
)

// Flag is a command-line flag that says more about a broker than its address.
type Flag struct {
	Name string
	// Usage is its help. A word in backquotes is the placeholder of its value.
	Usage string
	// IsSwitch is true for a flag that takes no value.
	IsSwitch bool
	// FromEnvironment is true if the variable that Variable names stands in for the flag.
	FromEnvironment bool
	// HasAddress is true if what the flag names may hold the broker's address too. On the command line, it then comes
	// before an address in the environment.
	HasAddress bool
	Scope      Scope
	// Apply puts a value that the user gave into the endpoint. That of a switch is "true".
	Apply func(at *brokers.Endpoint, value string)
}

// Scope says which brokers a flag is about.
type Scope int

// The scopes of a flag.
const (
	// OwnBroker is for a flag that names the user's own broker even without an address, as a login file does.
	OwnBroker Scope = iota
	// OneBroker is for a flag about the user's own broker or, if they name none, about the lab's.
	OneBroker
	// EveryBroker is for a flag that holds for the user's own broker and the lab's alike.
	EveryBroker
)

// Variable names the environment variable of a flag: ACKSCOPE_KAFKA_CONFIG for kafka-config.
func Variable(flag string) string {
	return "ACKSCOPE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// ErrNoAddress is what Resolve wraps if a flag that may hold the broker's address does not.
var ErrNoAddress = errors.New("it names no broker")

// FlagError is an error of Resolve that is about one flag. Any other is taken to be about the address flag.
// Whoever shows it knows whether the user gave the flag, or its variable.
type FlagError struct {
	Flag string
	// Value is empty if it may hold a secret.
	Value string
	Err   error
}

func (e FlagError) Error() string { return e.Under("--" + e.Flag).Error() }
func (e FlagError) Unwrap() error { return e.Err }

// Under gives the error under the name that the user has used. That is empty for what they typed into the picker.
func (e FlagError) Under(name string) error {
	subject := strings.TrimSpace(name + " " + e.Value)
	if subject == "" {
		return e.Err
	}
	return fmt.Errorf("%s: %w", subject, e.Err)
}
