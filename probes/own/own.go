// Package own makes runs of the user's own consumers.
//
//   - A tap is a proxy between their consumers and the broker, and sees every delivery and answer.
//   - A watch only reads the broker's figures.
//   - A check runs their program, gives it a poison message, and judges what happens. The queue is
//     the program's own in an AppCheck, and a scratch one in a Check.
//
// In all three, a witness.Witness turns what is seen into the events of an ordinary run.
package own

import (
	"context"
	"time"

	"ackscope/probes"
	"ackscope/probes/internal/lifecycle"
	"ackscope/runs"
)

const (
	// requestTimeout is how long the broker may take over one request.
	requestTimeout = 15 * time.Second
	// cleanUpTimeout allows for removing all that an app has made, and for stopping the lab.
	cleanUpTimeout = time.Minute
)

// start opens a job's run, and plays it in the background.
func start(ctx context.Context, store runs.Store, job lifecycle.Job) (*probes.Live, error) {
	run, err := lifecycle.Open(ctx, store, job)
	if err != nil {
		return nil, err
	}
	finish := func(ctx context.Context) probes.Outcome { return probes.Outcome(run.Finish(ctx)) }
	return probes.Go(ctx, run.Header, run.Journal, finish), nil
}

// newHeader describes a run of one of this package's kinds, which is also the name of its experiment.
func newHeader(kind, setup string, knobs runs.Knobs, broker runs.Broker) runs.Header {
	header := runs.NewHeader(kind, setup, knobs, broker)
	header.Kind = kind
	return header
}
