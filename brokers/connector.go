package brokers

import (
	"context"

	"ackscope/runs"
)

// Connector knows the setups, and where each one's broker is. It is safe for concurrent use.
type Connector interface {
	Setups() []Setup
	// Locate says which broker a setup would meet, without dialling or starting it.
	Locate(setup Setup) Location
	// Use makes a setup, and the others of its product, meet that broker from
	// now on. It reports false, and changes nothing, if there is no such broker.
	Use(setup Setup, broker runs.Broker) bool
	// Name does the same for the user's own broker. The text is what its product's flag takes,
	// such as an address. It dials nothing.
	Name(setup Setup, text string) error
	// StartLab brings up the lab's broker for a setup, and uses it from now on.
	StartLab(ctx context.Context, setup Setup, progress func(stage string)) error
	// Connect reaches the setup's broker for one run.
	Connect(ctx context.Context, setup Setup) (Driver, error)
	// ConnectTo does the same for another broker than the chosen one. If that is not available, it takes the
	// embedded form of the same release, or the newest for no version.
	ConnectTo(ctx context.Context, setup Setup, broker runs.Broker) (Driver, error)
}

// Location is where a setup's broker is. A version is empty if only the broker can tell.
type Location struct {
	Broker runs.Broker
	// Address has no login, and is empty for an embedded broker.
	Address string
	// Notes say how the user's properties file or context was read.
	Notes []string
	// Guess is set where the setup would dial a port that the user has not named. It says which, and how to name it.
	Guess string
	// Err says why the chosen broker is not available.
	Err error
	// Options are all the brokers that are available.
	Options []runs.Broker
	// LabIsDown is true if StartLab would add to the options.
	LabIsDown bool
	// LabImitation names what the lab runs, if that only imitates the product.
	LabImitation string
}

// Embedded is a broker that runs in this process: a real server, or a stand-in.
type Embedded struct {
	runs.Broker
	// Start starts a fresh one, for one run.
	Start func() (Server, error)
}

// Server is an embedded broker that is listening on loopback.
type Server interface {
	// Address is where the setup's Dial finds it.
	Address() string
	// Close stops it, and removes its data.
	Close() error
}
