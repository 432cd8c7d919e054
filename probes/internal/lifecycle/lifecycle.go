// Package lifecycle takes every kind of run from its start to its saved file: an experiment, a check, a tap
// and a watch. Each kind is a Job, which says only what is particular to it.
//
//	Open:   start the partial file, which follows the journal so that a killed process loses little
//	Finish: play → journal the end → fold the result and its causes → check the expectations → save → clean up
package lifecycle

import (
	"context"
	"errors"

	"ackscope/brokers"
	"ackscope/internal/debuglog"
	"ackscope/runs"
	"ackscope/runs/cause"
)

// Job is one run, ready to be played.
type Job struct {
	Header  runs.Header
	Journal *runs.Journal
	// Tally is the job's own fold of the journal, if it keeps one. The result then takes no second fold.
	Tally *runs.Tally

	// Play records the run's events, and returns when the run is over. Ending ctx stops it.
	// It records no end event. An error ends the run as runs.Errored, whatever the Ending says.
	Play func(ctx context.Context) (Ending, error)
	// Expect holds a run that had no error to its expectations. It may be nil.
	Expect func(run runs.Run) []runs.Expectation
	// CleanUp releases all that the job holds. It is called exactly once, even if Play never is,
	// and its ctx may have ended. It may be nil.
	CleanUp func(ctx context.Context) error

	// CreatesResources is true if Play asks the broker for something with the user's settings. If the broker then
	// rejects one, that is bad input and no run, so nothing is saved.
	CreatesResources bool
}

// Ending says why a run is over.
type Ending struct {
	Ended runs.Ending
	// By names a limit other than the budget that ended it, such as runs.EndedByMaxAttempts.
	By string
}

// Outcome is a finished run.
type Outcome struct {
	// Run has its events packed. It is zero if there was none, only Err.
	Run runs.Run
	// Path is where the run was saved, or empty if it could not be.
	Path string
	// Err is what went wrong in the run, in saving it or in cleaning up after it.
	Err error
}

// Ran is false if there is no run, only Err.
func (o Outcome) Ran() bool { return o.Run.ID != "" }

// Run is a job whose partial file is open. Finish must follow.
type Run struct {
	Header  runs.Header
	Journal *runs.Journal

	job       Job
	recording *runs.Recording
}

// Open starts the run's partial file. If that fails, it cleans up.
func Open(ctx context.Context, store runs.Store, job Job) (*Run, error) {
	run := &Run{Header: job.Header, Journal: job.Journal, job: job}
	recording, err := store.Record(job.Header, job.Journal)
	if err != nil {
		return nil, errors.Join(err, run.cleanUp(ctx))
	}
	run.recording = recording
	debuglog.For("run").Debug("opened",
		"run", job.Header.ID, "kind", job.Header.Kind, "experiment", job.Header.Experiment, "setup", job.Header.Setup)
	return run, nil
}

// Finish plays the run to its end, saves it and cleans up. A run that ctx stops is saved like any other.
func (r *Run) Finish(ctx context.Context) Outcome {
	ending, playErr := r.job.Play(ctx)
	end := runs.Event{Kind: runs.KindEnd, Ended: ending.Ended, Name: ending.By}
	if playErr != nil {
		end = runs.Event{Kind: runs.KindEnd, Ended: runs.Errored, Text: playErr.Error()}
	}
	debuglog.For("run").Debug("ended", "run", r.Header.ID, "ended", end.Ended, "error", playErr)
	run := Conclude(r.Header, r.Journal, r.job.Tally, end)

	if r.job.CreatesResources && isRejection(playErr) {
		r.recording.Discard()
		return Outcome{Err: errors.Join(playErr, r.cleanUp(ctx))}
	}
	if playErr == nil && r.job.Expect != nil {
		run.Expectations = r.job.Expect(run)
	}
	// The run is safe on disk before a broker in trouble can hold up the clean-up.
	path, saveErr := r.recording.Save(run)
	cleanUpErr := r.cleanUp(ctx)
	return Outcome{Run: run, Path: path, Err: errors.Join(playErr, saveErr, cleanUpErr)}
}

// Conclude records the end event, and gives the whole run, with its events packed.
// The tally may be nil, or have folded part of the journal.
func Conclude(header runs.Header, journal *runs.Journal, tally *runs.Tally, end runs.Event) runs.Run {
	journal.Record(end)
	if tally == nil {
		tally = new(runs.Tally)
	}
	tally.CatchUp(journal)
	run := runs.Run{Header: header, Ended: end.Ended, Error: end.Text, Result: tally.Result()}
	run = run.With(journal.EventList())
	run.Result.Causes = cause.Find(run, tally)
	return run
}

// isRejection is true if the broker would not take a setting, or does not have it.
func isRejection(err error) bool {
	return errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported)
}

func (r *Run) cleanUp(ctx context.Context) error {
	if r.job.CleanUp == nil {
		return nil
	}
	err := r.job.CleanUp(ctx)
	debuglog.For("run").Debug("cleaned up", "run", r.Header.ID, "error", err)
	return err
}
