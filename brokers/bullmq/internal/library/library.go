// Package library is what the adapter asks of BullMQ. The real library and the stand-in both provide it.
// The JSON of its types is what the Node script reads and writes.
package library

import (
	"context"
	"time"
)

// BullMQ's defaults, where an option is 0.
const (
	DefaultAttempts        = 1
	DefaultLock            = 30 * time.Second
	DefaultStalledInterval = 30 * time.Second
)

// The reasons that a failed job keeps. The first two are the handler's, and the last is BullMQ's own.
const (
	ReasonThrown        = "the handler failed"
	ReasonUnrecoverable = "the handler failed for good"
	ReasonStalled       = "job stalled more than allowable limit"
)

// Queue is one queue, with its producer. Its methods are called one at a time.
type Queue interface {
	// Add returns once the jobs are stored.
	Add(ctx context.Context, numbers []int, options JobOptions) error
	// NewWorker connects a worker, which takes no job before its Run. It passes started each job whose handler
	// it calls, and lost the error if it ends by itself. Neither may block.
	NewWorker(ctx context.Context, options WorkerOptions, started func(Job), lost func(error)) (Worker, error)
	// Counts are all from one moment.
	Counts(ctx context.Context) (Counts, error)
	// Failed lists the jobs in the failed set, apart from the known ones.
	Failed(ctx context.Context, isKnown func(number int) bool) ([]Job, error)
	// RetryFinished moves the completed jobs, and then the failed ones, back to the waiting ones.
	RetryFinished(ctx context.Context) error
	// Close ends the producer, and removes nothing.
	Close()
}

// Worker is one process with a Worker in it. Finish may be called from several goroutines.
type Worker interface {
	Run(ctx context.Context) error
	// Finish ends a job's handler, and returns once BullMQ has acted on that. It gives brokers.ErrRefused if
	// the job is no longer the worker's.
	Finish(ctx context.Context, job Job, outcome Outcome) error
	// Ping makes a round trip on the worker's own connection.
	Ping(ctx context.Context) error
	// Close makes it take no more jobs. It keeps those that it has.
	Close(ctx context.Context) error
	// Kill ends it at once, and tells the server nothing. It calls neither started nor lost after that.
	Kill()
}

// Outcome is how a handler ends.
type Outcome string

// The ways in which a handler can end.
const (
	Returns             Outcome = "returns"
	Throws              Outcome = "throws"
	ThrowsUnrecoverable Outcome = "throws-unrecoverable"
)

// Reason is the message of the error that the handler throws, if it throws one.
func (o Outcome) Reason() string {
	switch o {
	case Throws:
		return ReasonThrown
	case ThrowsUnrecoverable:
		return ReasonUnrecoverable
	}
	return ""
}

// JobOptions are set by the producer.
type JobOptions struct {
	Attempts      int   `json:"attempts,omitempty"`
	BackoffMillis int64 `json:"backoff,omitempty"`
}

// WorkerOptions have BullMQ's names in JSON.
type WorkerOptions struct {
	Name                  string `json:"name"`
	Concurrency           int    `json:"concurrency"`
	LockMillis            int64  `json:"lockDuration,omitempty"`
	StalledIntervalMillis int64  `json:"stalledInterval,omitempty"`
	MaxStalledCount       int    `json:"maxStalledCount"`
	// Blocks is true if the handler blocks the event loop until it ends.
	Blocks bool `json:"-"`
}

// Job is a job as a handler gets it, or as the failed set has it.
type Job struct {
	Number          int `json:"number"`
	AttemptsMade    int `json:"attemptsMade"`
	AttemptsStarted int `json:"attemptsStarted"`
	StalledCounter  int `json:"stalledCounter"`
	// Token names one run of the handler. FailedReason is set only in the failed set.
	Token        string `json:"token"`
	FailedReason string `json:"-"`
}

// Counts say how many jobs are in each state.
type Counts struct {
	Waiting, Active, Delayed, Completed, Failed int
}

// Unfinished counts the jobs that a worker has or will get.
func (c Counts) Unfinished() int { return c.Waiting + c.Active + c.Delayed }
