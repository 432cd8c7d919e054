package probes

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ackscope/brokers"
	"ackscope/runs"
)

// Runner starts runs and saves them.
type Runner struct {
	Connector brokers.Connector
	Store     runs.Store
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
	ctx, stop := context.WithCancel(ctx)
	journal := runs.NewJournal()
	live := &Live{
		Source: journal, stop: stop, done: make(chan struct{}),
		Header: runs.NewHeader(plan.scenario.Name, plan.setup.Name, plan.values, driver.Broker()),
	}
	if s := plan.scenario; s.Group == Yours {
		live.Header.File, live.Header.Title = s.File(), s.Title
	}
	go func() {
		defer close(live.done)
		defer stop()
		e := newEngine(plan, driver, journal)
		err := e.play(ctx, "ackscope-"+live.Header.ID)
		if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) {
			live.outcome = Outcome{Err: errors.Join(err, e.cleanUp(ctx))}
			return
		}
		run := runs.Run{Header: live.Header, Ended: e.tally.Ended, Result: e.tally.Result(), Events: journal.Since(0)}
		if err != nil {
			run.Error = err.Error()
		} else {
			for _, expectation := range plan.scenario.expectations {
				run.Expectations = append(run.Expectations, expectation.Check(run))
			}
		}
		// The run is safe on disk before a broker in trouble can hold up the clean-up.
		path, saveErr := r.save(run)
		live.outcome = Outcome{Run: run, Path: path, Err: errors.Join(err, saveErr, e.cleanUp(ctx))}
	}()
	return live, nil
}

func (r Runner) connect(ctx context.Context, plan Plan) (brokers.Driver, error) {
	if plan.broker != nil {
		return r.Connector.ConnectTo(ctx, plan.setup, *plan.broker)
	}
	return r.Connector.Connect(ctx, plan.setup)
}

// save falls back on the temporary folder, so that a runs folder that has gone or filled up loses no run.
func (r Runner) save(run runs.Run) (string, error) {
	path, err := r.Store.Save(run)
	if err == nil {
		return path, nil
	}
	path, fallbackErr := runs.Store{Dir: os.TempDir()}.Save(run)
	if fallbackErr != nil {
		return "", err
	}
	return path, fmt.Errorf("%w; the run is in %s instead", err, path)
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
