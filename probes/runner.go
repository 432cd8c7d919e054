package probes

import (
	"context"
	"errors"

	"ackscope/brokers"
	"ackscope/runs"
)

// Runner starts runs and saves them.
type Runner struct {
	Connector brokers.Connector
	Store     runs.Store
	// Prefix begins the names on the broker. It has passed CheckPrefix, or is empty for DefaultPrefix.
	Prefix string
}

// Live is a run that has started.
type Live struct {
	runs.Source
	Header runs.Header

	stop    context.CancelFunc
	done    chan struct{}
	outcome Outcome
}

// Outcome is a finished run.
type Outcome struct {
	Run runs.Run
	// Path is where the run was saved, or empty if it could not be.
	Path string
	// Err is what went wrong in the run, in cleaning up after it or in saving it.
	Err error
}

// Ran is false if there is no run, only Err: the broker was not reached, or would not take a knob's value.
func (o Outcome) Ran() bool { return o.Run.ID != "" }

// RunsOf lists the runs that took place.
func RunsOf(outcomes []Outcome) (made []runs.Run) {
	for _, outcome := range outcomes {
		if outcome.Ran() {
			made = append(made, outcome.Run)
		}
	}
	return made
}

// Start reaches the broker and plays the plan in the background. An error means
// that nothing was created. When ctx ends, the run is cancelled as by Stop.
func (r Runner) Start(ctx context.Context, plan Plan) (*Live, error) {
	if err := r.Store.Check(); err != nil {
		return nil, err
	}
	driver, err := r.connect(ctx, plan)
	if err != nil {
		return nil, err
	}
	plan, notices := plan.fittedTo(ctx, driver)
	header, journal := runs.NewHeader(plan.scenario.Name, plan.setup.Name, plan.values, driver.Broker()), runs.NewJournal()
	header.LeftOut = plan.leftOutKnobs()
	if s := plan.scenario; s.Group == Yours {
		header.File, header.Title = s.File(), s.Title
	}
	e := newEngine(plan, driver, journal)
	recording, err := r.Store.Record(header, journal)
	if err != nil {
		return nil, errors.Join(err, e.cleanUp(ctx))
	}
	for _, notice := range notices {
		journal.Record(runs.Event{Kind: runs.KindNotice, Text: notice})
	}
	return Go(ctx, header, journal, func(ctx context.Context) Outcome {
		err := e.play(ctx, r.nameFor(header.ID))
		if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) {
			recording.Discard()
			return Outcome{Err: errors.Join(err, e.cleanUp(ctx))}
		}
		run := runs.Run{Header: header, Ended: e.tally.Ended, Result: e.tally.Result(), Events: journal.Since(0)}
		if err != nil {
			run.Error = err.Error()
		} else {
			run.Expectations = plan.checkRun(run)
		}
		// The run is safe on disk before a broker in trouble can hold up the clean-up.
		path, saveErr := recording.Save(run)
		return Outcome{Run: run, Path: path, Err: errors.Join(err, saveErr, e.cleanUp(ctx))}
	}), nil
}

// Conclude ends a journal and saves its run. Err is what went wrong in that, if anything did.
func Conclude(header runs.Header, journal *runs.Journal, end runs.Event, recording *runs.Recording, err error) Outcome {
	journal.Record(end)
	events := journal.Since(0)
	run := runs.Run{Header: header, Ended: end.Ended, Error: end.Text, Result: runs.Fold(events).Result(), Events: events}
	path, saveErr := recording.Save(run)
	return Outcome{Run: run, Path: path, Err: errors.Join(err, saveErr)}
}

// Go makes a run in the background. Its context ends when the run is stopped.
func Go(ctx context.Context, header runs.Header, source runs.Source, run func(context.Context) Outcome) *Live {
	ctx, stop := context.WithCancel(ctx)
	live := &Live{Source: source, Header: header, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(live.done)
		defer stop()
		live.outcome = run(ctx)
	}()
	return live
}

func (r Runner) connect(ctx context.Context, plan Plan) (brokers.Driver, error) {
	if plan.unasked {
		if guess := r.Connector.Locate(plan.setup).Guess; guess != "" {
			return nil, brokers.Unsupported("%s", guess)
		}
	}
	if plan.broker != nil {
		return r.Connector.ConnectTo(ctx, plan.setup, *plan.broker)
	}
	return r.Connector.Connect(ctx, plan.setup)
}

// Stop ends the run early, as cancelled. It is still judged, saved and cleaned up.
func (l *Live) Stop() { l.stop() }

// Done is closed once the run is saved and nothing of it is left on the broker.
func (l *Live) Done() <-chan struct{} { return l.done }

// Wait returns the outcome when the run is done.
func (l *Live) Wait() Outcome {
	<-l.done
	return l.outcome
}
