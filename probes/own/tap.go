package own

import (
	"context"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// Tap serves a tap until the run is stopped, or for a length other than 0.
func Tap(ctx context.Context, store runs.Store, tap brokers.Tap, length time.Duration) (*probes.Live, error) {
	header := runs.NewHeader(runs.Tap, strings.ToLower(tap.Broker().Product), lengthKnob(runs.Knobs{"listen": runs.KnobValue(tap.Address())}, length), tap.Broker())
	header.Kind = runs.Tap
	return sighting{
		header: header, length: length, sight: "It sees the consumers that you point at " + tap.Address() + ", and no others.",
		look: func(ctx context.Context, w *witness.Witness) error {
			tap.Serve(ctx, w)
			return nil
		},
	}.start(ctx, store)
}
