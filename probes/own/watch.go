package own

import (
	"context"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/internal/capability"
	"ackscope/probes"
	"ackscope/runs"
)

// findTimeout allows for a watch that begins during a cluster's failover.
const findTimeout = 45 * time.Second

// Watching says what to watch, and how.
type Watching struct {
	// Words name a group, a queue, or a stream and its consumer.
	Words []string
	// Patience is how long something must last to be suspected.
	Patience time.Duration
	// Length ends the watch, unless it is 0.
	Length time.Duration
	// Bodies shows the start of a message that is suspected. Not every watcher can.
	Bodies bool
}

// Watch polls until the run is stopped or its length is up. The caller closes the watcher after that.
func Watch(ctx context.Context, store runs.Store, watcher brokers.Watcher, what Watching) (*probes.Live, error) {
	if what.Bodies {
		reader, readsBodies := watcher.(capability.BodyReader)
		if !readsBodies {
			return nil, brokers.Invalid(
				"a watch of %s reads no message, so leave out --bodies; `ackscope tap --bodies` shows them",
				watcher.Broker().Product)
		}
		reader.ReadBodies()
	}
	finding, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	rules, err := watcher.Find(finding, what.Words)
	if err != nil {
		return nil, err
	}
	p := &poller{watcher: watcher, patience: what.Patience}
	watching := observation{
		kind:   runs.Watch,
		broker: watcher.Broker(),
		knobs: runs.Knobs{
			"name":     runs.KnobValue(strings.Join(what.Words, " ")),
			"patience": runs.KnobValue(what.Patience.String()),
		},
		rules:    rules,
		scope:    watcher.Sight(),
		length:   what.Length,
		observe:  p.keepPolling,
		conclude: p.conclude,
	}
	return watching.start(ctx, store)
}
