package own

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"ackscope/probes"
	"ackscope/probes/internal/lifecycle"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// observation is a run that publishes nothing and only looks on: a tap or a watch.
type observation struct {
	kind   string
	broker runs.Broker
	knobs  runs.Knobs
	rules  runs.Rules
	// storage is set if it sees enough of the messages for a picture.
	storage runs.Storage
	// scope says what it can and cannot see. It is shown while it runs, and is its result's evidence.
	scope string
	// length ends it, unless it is 0.
	length time.Duration

	// observe tells the witness what happens, until ctx ends or something goes wrong.
	observe func(ctx context.Context, w *witness.Witness) error
	// conclude journals any last events, once observe has returned. It may be nil.
	conclude func(record func(runs.Event)) error
	// release is the job's clean-up. It may be nil.
	release func(w *witness.Witness)
}

var errTimeIsUp = errors.New("the time is up")

// start opens the run, and observes in the background.
func (o observation) start(ctx context.Context, store runs.Store) (*probes.Live, error) {
	if o.length > 0 {
		o.knobs[probes.KnobBudget] = runs.KnobValue(o.length.String())
	}
	journal := runs.NewJournal()
	plan := runs.Plan{Partitions: 1, Observed: true, Open: true, Storage: o.storage}
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &plan})
	w := witness.New(journal, o.rules)
	journal.Record(runs.Event{Kind: runs.KindBegin})
	journal.Record(runs.Event{Kind: runs.KindStep, Text: o.scope})

	return start(ctx, store, lifecycle.Job{
		Header:  newHeader(o.kind, strings.ToLower(o.broker.Product), o.knobs, o.broker),
		Journal: journal,
		Play:    func(ctx context.Context) (lifecycle.Ending, error) { return o.play(ctx, journal, w) },
		CleanUp: func(context.Context) error {
			if o.release != nil {
				o.release(w)
			}
			return nil
		},
	})
}

func (o observation) play(ctx context.Context, journal *runs.Journal, w *witness.Witness) (lifecycle.Ending, error) {
	if o.length > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.length, errTimeIsUp)
		defer cancel()
	}
	err := o.observeAndFlush(ctx, w)
	if o.conclude != nil {
		concludeErr := o.conclude(journal.Record)
		err = cmp.Or(err, concludeErr)
	}
	journal.Record(runs.Event{Kind: runs.KindAudit, Reader: witness.Reader, Text: o.scope})
	if errors.Is(context.Cause(ctx), errTimeIsUp) {
		return lifecycle.Ending{Ended: runs.Budget}, err
	}
	return lifecycle.Ending{Ended: runs.Cancelled}, err
}

// observeAndFlush runs observe, and has the witness write to the journal at its own pace.
//
// When ctx ends it closes the witness first, and only then stops observe. A tap that stops
// cuts its clients off, and that must not be recorded as something that they did.
func (o observation) observeAndFlush(ctx context.Context, w *witness.Witness) error {
	observing, stopObserving := context.WithCancel(context.WithoutCancel(ctx))
	defer stopObserving()
	ended := make(chan error, 1)
	go func() { ended <- o.observe(observing, w) }()
	for {
		untilNextFlush := w.Flush()
		select {
		case err := <-ended:
			w.Close()
			return err
		case <-ctx.Done():
			w.Close()
			stopObserving()
			return <-ended
		case <-time.After(untilNextFlush):
		}
	}
}
