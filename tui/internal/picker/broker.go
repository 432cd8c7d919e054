package picker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"ackscope/runs"
	"ackscope/tui/internal/screen"
)

// labStart is the progress of a real broker that is being started on this machine.
type labStart struct {
	product string // such as "Kafka"
	stage   string // such as "downloading it"
}

// nextBroker switches the selected setup to the next of the brokers that it can use.
func (p *Picker) nextBroker() screen.Request {
	location := p.location()
	options := location.Options
	// With an error, the broker in use is not among the options, so even a single option is a change.
	onlyOneInUse := len(options) == 1 && location.Err == nil
	if len(options) == 0 || onlyOneInUse {
		advice := "press a to name your own"
		if location.LabIsDown {
			advice += ", or L to start one"
		}
		p.err = fmt.Errorf("there is no other %s to choose; %s", p.setup().Product, advice)
		return nil
	}
	current := slices.Index(options, location.Broker)
	return p.useBroker(options[screen.Cycle(current, +1, len(options))], nil)
}

// useBroker returns a task that switches the selected setup to a broker, and then makes the next request.
// If that broker is not available, the setup gets the stand-in for the broker's release.
func (p *Picker) useBroker(broker runs.Broker, next screen.Request) screen.Task {
	connector := p.env.Runner.Connector
	setup := p.setup()
	locate := p.env.LocateBrokers()
	return func() screen.Callback {
		if !connector.Use(setup, broker) {
			connector.Use(setup, standInFor(broker))
		}
		storeLocations := locate()
		return func() screen.Request {
			storeLocations()
			return next
		}
	}
}

// standInFor names the stand-in that imitates a broker's release, such as "4.2" for version 4.2.5.
func standInFor(broker runs.Broker) runs.Broker {
	release := semver.MajorMinor("v" + broker.Version)
	return runs.Broker{Source: runs.StandIn, Version: strings.TrimPrefix(release, "v")}
}

// startLab starts the selected setup's real broker, unless that is up or another is starting.
func (p *Picker) startLab() screen.Request {
	if !p.location().LabIsDown || p.lab != nil {
		return nil
	}
	progress := &labStart{product: cmp.Or(p.location().LabImitation, p.setup().Product), stage: "preparing"}
	p.lab = progress
	return screen.StartLab{
		Setup:    p.setup(),
		Progress: func(stage string) { progress.stage = stage },
		Done: func(err error) screen.Request {
			p.lab = nil
			p.err = err
			return p.env.LocateBrokers()
		},
	}
}
