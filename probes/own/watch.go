package own

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// Watching says what to watch, and how.
type Watching struct {
	Words []string
	// Patience is how long something must last to be suspected.
	Patience time.Duration
	Length   time.Duration
}

// Watch polls until the run is stopped or its length is up. The caller closes the watcher after that.
func Watch(ctx context.Context, store runs.Store, watcher brokers.Watcher, what Watching) (*probes.Live, error) {
	const askTimeout, shortestPause = 15 * time.Second, time.Second
	finding, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	rules, err := watcher.Find(finding, what.Words)
	if err != nil {
		return nil, err
	}
	knobs := runs.Knobs{"name": runs.KnobValue(strings.Join(what.Words, " ")), "patience": runs.KnobValue(what.Patience.String())}
	header := runs.NewHeader(runs.Watch, strings.ToLower(watcher.Broker().Product), lengthKnob(knobs, what.Length), watcher.Broker())
	header.Kind = runs.Watch
	return sighting{header: header, rules: rules, length: what.Length, sight: watcher.Sight(), look: func(ctx context.Context, w *witness.Witness) error {
		for ctx.Err() == nil {
			asking, cancel := context.WithTimeout(ctx, askTimeout)
			err := watcher.Poll(asking, w, what.Patience)
			if cancel(); err != nil {
				return fmt.Errorf("lost sight of it: %w", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(max(min(shortestPause, what.Patience/4), w.Slice())):
			}
		}
		return nil
	}}.start(ctx, store)
}
