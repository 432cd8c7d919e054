// Package own makes runs of the user's own consumers: a tap, a watch and a check.
package own

import (
	"cmp"
	"context"
	"errors"
	"time"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// sighting is a run that only looks on.
type sighting struct {
	header runs.Header
	rules  runs.Rules
	// sight says what can be seen, and serves as the evidence.
	sight string
	// length ends it, unless it is 0.
	length time.Duration
	// look returns when ctx ends, or with what went wrong. It is called even if the run cannot be saved.
	look func(ctx context.Context, w *witness.Witness) error
	// finish has the last word once look has returned. It may be nil.
	finish func(record func(runs.Event)) error
}

var errTimeIsUp = errors.New("the time is up")

func (s sighting) start(ctx context.Context, store runs.Store) (*probes.Live, error) {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Partitions: 1, Observed: true, Open: true}})
	w := witness.New(journal, s.rules)
	journal.Record(runs.Event{Kind: runs.KindBegin})
	journal.Record(runs.Event{Kind: runs.KindStep, Text: s.sight})
	recording, err := store.Record(s.header, journal)
	if err != nil {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_ = s.look(ended, w)
		return nil, err
	}
	return probes.Go(ctx, s.header, journal, func(ctx context.Context) probes.Outcome {
		if s.length > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, s.length, errTimeIsUp)
			defer cancel()
		}
		err := s.lookOn(ctx, w)
		if s.finish != nil {
			finishErr := s.finish(journal.Record)
			err = cmp.Or(err, finishErr)
		}
		end := runs.Event{Kind: runs.KindEnd, Ended: runs.Cancelled}
		if err != nil {
			end.Ended, end.Text = runs.Errored, err.Error()
		} else if errors.Is(context.Cause(ctx), errTimeIsUp) {
			end.Ended = runs.Budget
		}
		journal.Record(runs.Event{Kind: runs.KindAudit, Reader: witness.Reader, Text: s.sight})
		return probes.Conclude(s.header, journal, end, recording, err)
	}), nil
}

// lookOn closes the witness before it lets go, so that the consumers' losing a tap is not put down to them.
func (s sighting) lookOn(ctx context.Context, w *witness.Witness) error {
	looking, letGo := context.WithCancel(context.WithoutCancel(ctx))
	defer letGo()
	ended := make(chan error, 1)
	go func() { ended <- s.look(looking, w) }()
	for {
		select {
		case err := <-ended:
			w.Close()
			return err
		case <-ctx.Done():
			w.Close()
			letGo()
			return <-ended
		case <-time.After(w.Flush()):
		}
	}
}

func lengthKnob(knobs runs.Knobs, length time.Duration) runs.Knobs {
	if length > 0 {
		knobs[probes.KnobBudget] = runs.KnobValue(length.String())
	}
	return knobs
}
