// Package probes runs experiments against a broker.
//
// A Scenario is an experiment, built in or read from a user's file. Scenario.Plan decides its knobs for one
// setup. Runner.Start plays the Plan in the background, and gives a Live run, whose events can be followed
// while it goes on. Its Outcome has the saved run.
//
// This package is the public face. The work is done by the packages under internal: scenario, knobs,
// catalog, engine, lifecycle, suite and doctor.
package probes

import (
	"context"

	"ackscope/probes/internal/lifecycle"
	"ackscope/runs"
)

// Live is a run that has started.
type Live struct {
	// Source gives its events so far.
	runs.Source
	Header runs.Header

	stop    context.CancelFunc
	done    chan struct{}
	outcome Outcome
}

// Go makes a run in the background. The context that run gets ends when the run is stopped.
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

// finishInBackground plays a run that has been opened.
func finishInBackground(ctx context.Context, run *lifecycle.Run) *Live {
	return Go(ctx, run.Header, run.Journal, func(ctx context.Context) Outcome { return Outcome(run.Finish(ctx)) })
}

// Stop ends the run early, as cancelled. It is still judged, saved and cleaned up.
func (l *Live) Stop() { l.stop() }

// Done is closed once the run is saved and nothing of it is left on the broker.
func (l *Live) Done() <-chan struct{} { return l.done }

// Wait returns the outcome when the run is done.
func (l *Live) Wait() Outcome {
	outcome := l.WaitPacked()
	outcome.Run = outcome.Run.Unpacked()
	return outcome
}

// WaitPacked is Wait, and leaves the run's events packed.
func (l *Live) WaitPacked() Outcome {
	<-l.done
	return l.outcome
}

// Unwrap lets runs.EventsOf read its events without unpacking them.
func (l *Live) Unwrap() runs.Source { return l.Source }

// Outcome is a finished run.
type Outcome struct {
	Run runs.Run
	// Path is where the run was saved, or empty if it could not be.
	Path string
	// Err is what went wrong in the run, in cleaning up after it or in saving it.
	Err error
}

// Ran is false if there is no run, only Err: the broker was not reached, or would not take a knob's value.
func (o Outcome) Ran() bool { return lifecycle.Outcome(o).Ran() }

// RunsOf lists the runs that took place.
func RunsOf(outcomes []Outcome) (made []runs.Run) {
	for _, outcome := range outcomes {
		if outcome.Ran() {
			made = append(made, outcome.Run)
		}
	}
	return made
}
