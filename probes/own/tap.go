package own

import (
	"context"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/internal/products"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// Tap serves a tap until the run is stopped, or for a length other than 0. It closes the tap, also after an error.
func Tap(ctx context.Context, store runs.Store, tap brokers.Tap, length time.Duration) (*probes.Live, error) {
	served := false
	tapping := observation{
		kind:    runs.Tap,
		broker:  tap.Broker(),
		knobs:   runs.Knobs{"listen": runs.KnobValue(tap.Address())},
		scope:   "It sees the consumers that you point at " + tap.Address() + ", and no others.",
		length:  length,
		storage: storageOf(tap.Broker()),
		observe: func(ctx context.Context, w *witness.Witness) error {
			served = true
			tap.Serve(ctx, w)
			return nil
		},
		// Only Serve closes a tap's listener, so one that was never served is served for no time.
		release: func(w *witness.Witness) {
			if !served {
				ended, cancel := context.WithCancel(ctx)
				cancel()
				tap.Serve(ended, w)
			}
		},
	}
	return tapping.start(ctx, store)
}

// storageOf is empty for the broker of a tap that is no product's.
func storageOf(broker runs.Broker) runs.Storage {
	if tapped, found := products.Find(strings.ToLower(broker.Product)); found && tapped.Tap != nil {
		return tapped.Tap.Storage
	}
	return ""
}
