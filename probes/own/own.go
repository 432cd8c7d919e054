// Package own makes runs of the user's own consumers: a tap, a watch and a check.
package own

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ackscope/brokers"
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
			<-ended
			return nil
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

// Tap serves a tap until the run is stopped, or for a length other than 0.
func Tap(ctx context.Context, store runs.Store, tap brokers.Tap, length time.Duration) (*probes.Live, error) {
	header := runs.NewHeader(runs.Tap, strings.ToLower(tap.Broker().Product), lengthKnob(runs.Knobs{"listen": runs.KnobValue(tap.Address())}, length), tap.Broker())
	header.Kind = runs.Tap
	return sighting{
		header: header, length: length, sight: "It sees what passes through " + tap.Address() + ", and no other consumer.",
		look: func(ctx context.Context, w *witness.Witness) error {
			tap.Serve(ctx, w)
			return nil
		},
	}.start(ctx, store)
}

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
