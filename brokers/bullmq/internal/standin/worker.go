package standin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"ackscope/brokers/bullmq/internal/library"
)

const (
	// roundTrip is how long a worker takes to ask for one more job. Workers with room for many take turns by it.
	roundTrip = 500 * time.Microsecond
	// tickInterval is how often a worker's event loop looks at its timers.
	tickInterval = 5 * time.Millisecond
)

// worker is what BullMQ does in a worker's process. The queue's mu guards it, and its unexported methods need that.
type worker struct {
	queue   *queue
	options library.WorkerOptions
	started func(library.Job)

	lock, stalledInterval time.Duration
	running               map[string]*job // by token
	// isOpen is true from Run until Close.
	isOpen bool
	// isFetching is true while it is idle in the queue, or is about to ask for one more job.
	isFetching bool

	nextRenewalAt, nextCheckAt time.Time
	stopLoop                   context.CancelFunc
	loopDone                   chan struct{}
}

func (q *queue) NewWorker(
	_ context.Context, options library.WorkerOptions, started func(library.Job), _ func(error),
) (library.Worker, error) {
	w := &worker{
		queue:   q,
		options: options,
		started: started,
		lock:    cmp.Or(time.Duration(options.LockMillis)*time.Millisecond, library.DefaultLock),
		stalledInterval: cmp.Or(
			time.Duration(options.StalledIntervalMillis)*time.Millisecond,
			library.DefaultStalledInterval,
		),
		running:  map[string]*job{},
		loopDone: make(chan struct{}),
	}
	var ctx context.Context
	ctx, w.stopLoop = context.WithCancel(context.Background())
	go w.eventLoop(ctx)
	return w, nil
}

// Run checks for stalled jobs at once, and then takes jobs.
func (w *worker) Run(context.Context) error {
	w.queue.mu.Lock()
	defer w.queue.mu.Unlock()
	w.isOpen = true
	w.runTimers()
	w.fetchIfFree()
	return nil
}

func (w *worker) eventLoop(ctx context.Context) {
	defer close(w.loopDone)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		w.queue.mu.Lock()
		if isBlocked := w.options.Blocks && len(w.running) > 0; !isBlocked {
			w.runTimers()
		}
		w.queue.mu.Unlock()
	}
}

// runTimers does what is due: renewing the locks, checking for stalled jobs, and taking a delayed one.
func (w *worker) runTimers() {
	if !time.Now().Before(w.nextRenewalAt) {
		w.nextRenewalAt = time.Now().Add(w.lock / 4)
		for token, j := range w.running {
			w.queue.renew(j, token, w.lock)
		}
	}
	if !w.isOpen {
		return
	}
	if !time.Now().Before(w.nextCheckAt) {
		w.queue.checkForStalls(w.stalledInterval, w.options.MaxStalledCount)
		w.nextCheckAt = time.Now().Add(w.stalledInterval)
	}
	w.queue.wakeIdle()
}

func (w *worker) fetchIfFree() {
	if !w.isFetching {
		w.fetch()
	}
}

// fetch takes one job if the worker has room, or else makes it idle until there is one.
func (w *worker) fetch() {
	w.isFetching = false
	if !w.isOpen || len(w.running) >= w.options.Concurrency {
		return
	}
	w.isFetching = true
	if !w.startNext() {
		w.queue.idle = append(w.queue.idle, w)
		return
	}
	if len(w.running) == w.options.Concurrency {
		w.isFetching = false
		return
	}
	time.AfterFunc(roundTrip, func() {
		w.queue.mu.Lock()
		defer w.queue.mu.Unlock()
		w.fetch()
	})
}

// startNext calls the handler with the next job, and reports false if none waits.
func (w *worker) startNext() bool {
	for {
		w.queue.lastToken++
		j := w.queue.take(strconv.Itoa(w.queue.lastToken), w.lock)
		switch {
		case j == nil:
			return false
		case j.hasStalledTooOften:
			w.queue.failStalled(j)
		default:
			w.running[j.Token] = j
			w.started(j.Job)
			return true
		}
	}
}

// Finish also takes the next job, ahead of any idle worker.
func (w *worker) Finish(_ context.Context, ended library.Job, outcome library.Outcome) error {
	w.queue.mu.Lock()
	defer w.queue.mu.Unlock()
	j := w.running[ended.Token]
	delete(w.running, ended.Token)
	err := w.queue.finish(j, ended.Token, outcome)
	if w.options.Blocks {
		w.runTimers() // those that came due while it was blocked
	}
	w.fetchIfFree()
	w.queue.wakeIdle()
	return err
}

func (w *worker) Ping(context.Context) error { return nil }

func (w *worker) Close(context.Context) error {
	w.queue.mu.Lock()
	defer w.queue.mu.Unlock()
	w.isOpen = false
	w.queue.idle = slices.DeleteFunc(w.queue.idle, func(other *worker) bool { return other == w })
	return nil
}

// Kill leaves its jobs active, and their locks to lapse.
func (w *worker) Kill() {
	_ = w.Close(context.Background())
	w.stopLoop()
	<-w.loopDone
}
