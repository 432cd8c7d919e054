package bullmq

import (
	"context"
	"slices"
	"sync"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/capability"
	"ackscope/runs"
)

// worker is a consumer. BullMQ calls its handler, which waits there until the job is answered.
type worker struct {
	driver  *driver
	process library.Worker
	started *adapter.Inbox[library.Job]

	isRunning bool
	last      handlerRun

	mu sync.Mutex
	// unanswered has the jobs whose handlers have started, and not ended.
	unanswered []library.Job
}

var (
	_ brokers.Consumer        = (*worker)(nil)
	_ capability.Concurrent   = (*worker)(nil)
	_ capability.Pinger       = (*worker)(nil)
	_ capability.Unsubscriber = (*worker)(nil)
)

// Join starts a worker. It takes no job, and looks for no stalled one, before its first Next.
func (d *driver) Join(ctx context.Context, name string) (_ brokers.Consumer, err error) {
	w := &worker{driver: d, started: adapter.NewInbox[library.Job]()}
	w.process, err = d.queue.NewWorker(ctx, workerOptions(name, d.spec.Settings), w.noteStart, w.started.Fail)
	if err != nil {
		return nil, err
	}
	d.workers = append(d.workers, w)
	return w, nil
}

func (w *worker) noteStart(job library.Job) {
	w.driver.starts.Note(job.Number, job.AttemptsStarted)
	w.mu.Lock()
	w.unanswered = append(w.unanswered, job)
	w.mu.Unlock()
	w.started.Put(job)
}

// Next waits until BullMQ calls the handler.
func (w *worker) Next(ctx context.Context) (brokers.Delivery, error) {
	if !w.isRunning && ctx.Err() == nil {
		w.isRunning = true
		if err := w.process.Run(ctx); err != nil {
			return brokers.Delivery{}, err
		}
	}
	job, err := w.started.Take(ctx)
	if err != nil {
		return brokers.Delivery{}, err
	}
	w.last = handlerRun{worker: w, job: job}
	return brokers.Delivery{Number: job.Number, Counters: runs.Counters{
		counterMade: job.AttemptsMade, counterStarted: job.AttemptsStarted, counterStalled: job.StalledCounter,
	}}, nil
}

// Ack returns from the last job's handler.
func (w *worker) Ack(ctx context.Context) error { return w.last.Ack(ctx) }

// Fail throws in the last job's handler.
func (w *worker) Fail(ctx context.Context, verb string) error { return w.last.Fail(ctx, verb) }

// TakeLast is for a worker with a concurrency above 1.
func (w *worker) TakeLast() capability.Answerer { return w.last }

// handlerRun is one call of a worker's handler.
type handlerRun struct {
	worker *worker
	job    library.Job
}

// Ack returns from the handler, and waits until the job is completed.
func (h handlerRun) Ack(ctx context.Context) error { return h.finish(ctx, library.Returns) }

// Fail throws in the handler. For a hang it leaves the handler waiting.
func (h handlerRun) Fail(ctx context.Context, verb string) error {
	switch verb {
	case adapter.VerbHang:
		return nil
	case verbUnrecoverable:
		return h.finish(ctx, library.ThrowsUnrecoverable)
	}
	return h.finish(ctx, library.Throws)
}

func (h handlerRun) finish(ctx context.Context, outcome library.Outcome) error {
	w := h.worker
	w.mu.Lock()
	w.unanswered = slices.DeleteFunc(w.unanswered, func(job library.Job) bool { return job == h.job })
	w.mu.Unlock()
	return w.process.Finish(ctx, h.job, outcome)
}

// Ping makes a round trip on the worker's connection.
func (w *worker) Ping(ctx context.Context) error { return w.process.Ping(ctx) }

// Unsubscribe makes the worker take no more jobs.
func (w *worker) Unsubscribe(ctx context.Context) error { return w.process.Close(ctx) }

// Leave closes the worker without waiting for its handlers, as close(true) does. BullMQ has no way to
// give their jobs back, so those stall.
func (w *worker) Leave(ctx context.Context) error {
	defer w.kill()
	return w.Unsubscribe(ctx)
}

// Crash kills the worker's process. It holds the unanswered jobs that no other handler has got since.
func (w *worker) Crash(context.Context) (held []int, _ error) {
	w.kill()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, job := range w.unanswered {
		if !w.driver.starts.CameAgain(job.Number, job.AttemptsStarted) && !w.driver.failed[job.Number] {
			held = append(held, job.Number)
		}
	}
	return held, nil
}

func (w *worker) kill() {
	w.process.Kill()
	w.driver.workers = slices.DeleteFunc(w.driver.workers, func(other *worker) bool { return other == w })
}
