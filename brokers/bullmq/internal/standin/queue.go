// Package standin is a model of BullMQ's rules, with no Redis and no Node. It is for teaching, and is no evidence.
// The tests hold it to the real library on random scenarios.
package standin

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/library"
)

// Version is the release of BullMQ that it follows.
const Version = "6.9"

// queue is what BullMQ keeps in Redis. Its unexported methods need mu to be held.
type queue struct {
	mu sync.Mutex
	// waiting has the next job first, and delayed the one that is due first.
	waiting, active, delayed, completed, failed []*job

	// marked has the jobs that were active at the last check for stalls, and have had no renewal since.
	marked      map[*job]bool
	nextCheckAt time.Time

	// idle has the workers that wait for a job, the longest first.
	idle      []*worker
	lastToken int
}

type job struct {
	library.Job
	options library.JobOptions
	// lockedUntil is when the lock with the job's Token lapses.
	lockedUntil time.Time
	dueAt       time.Time
	// hasStalledTooOften makes the next worker fail it, without calling the handler.
	hasStalledTooOften bool
}

func (j *job) isLockedWith(token string) bool {
	return j.Token == token && time.Now().Before(j.lockedUntil)
}

// NewQueue returns an empty queue.
func NewQueue() library.Queue { return &queue{marked: map[*job]bool{}} }

func (q *queue) Add(_ context.Context, numbers []int, options library.JobOptions) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, number := range numbers {
		q.waiting = append(q.waiting, &job{Job: library.Job{Number: number}, options: options})
	}
	q.wakeIdle()
	return nil
}

func (q *queue) Counts(context.Context) (library.Counts, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return library.Counts{
		Waiting: len(q.waiting), Active: len(q.active), Delayed: len(q.delayed),
		Completed: len(q.completed), Failed: len(q.failed),
	}, nil
}

func (q *queue) Failed(_ context.Context, isKnown func(number int) bool) (jobs []library.Job, _ error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.failed {
		if !isKnown(j.Number) {
			jobs = append(jobs, j.Job)
		}
	}
	return jobs, nil
}

// RetryFinished leaves the counters as they are, so a job that has used up its attempts gets one more.
func (q *queue) RetryFinished(context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.Concat(q.waiting, q.completed, q.failed)
	q.completed = nil
	q.failed = nil
	q.wakeIdle()
	return nil
}

func (q *queue) Close() {}

// take locks the next job, after the delayed ones that are due have joined the back. It returns nil if none waits.
func (q *queue) take(token string, lock time.Duration) *job {
	q.promoteDue()
	if len(q.waiting) == 0 {
		return nil
	}
	j := q.waiting[0]
	q.waiting = q.waiting[1:]
	q.active = append(q.active, j)
	j.AttemptsStarted++
	j.Token = token
	j.lockedUntil = time.Now().Add(lock)
	return j
}

func (q *queue) promoteDue() {
	for len(q.delayed) > 0 && !q.delayed[0].dueAt.After(time.Now()) {
		q.waiting = append(q.waiting, q.delayed[0])
		q.delayed = q.delayed[1:]
	}
}

// renew extends a lock that has not lapsed.
func (q *queue) renew(j *job, token string, lock time.Duration) {
	if j.isLockedWith(token) {
		j.lockedUntil = time.Now().Add(lock)
		delete(q.marked, j)
	}
}

// finish acts on the end of a handler, unless its lock has lapsed.
func (q *queue) finish(j *job, token string, outcome library.Outcome) error {
	switch {
	case !j.isLockedWith(j.Token):
		return brokers.Refused("Missing lock for job %d", j.Number)
	case j.Token != token:
		return brokers.Refused("Lock mismatch for job %d", j.Number)
	}
	q.deactivate(j)
	j.AttemptsMade++
	hasAttemptsLeft := j.AttemptsMade < cmp.Or(j.options.Attempts, library.DefaultAttempts)
	switch {
	case outcome == library.Returns:
		q.completed = append(q.completed, j)
	case outcome == library.Throws && hasAttemptsLeft:
		q.retry(j)
	default:
		j.FailedReason = outcome.Reason()
		q.failed = append(q.failed, j)
	}
	return nil
}

// failStalled is finish for a job that has stalled too often.
func (q *queue) failStalled(j *job) {
	q.deactivate(j)
	j.AttemptsMade++
	j.hasStalledTooOften = false
	j.FailedReason = library.ReasonStalled
	q.failed = append(q.failed, j)
}

func (q *queue) deactivate(j *job) {
	q.active = slices.DeleteFunc(q.active, func(other *job) bool { return other == j })
	j.lockedUntil = time.Time{}
	delete(q.marked, j)
}

// retry puts a job at the back, at once or after its backoff. A run has one backoff, so delayed stays in order.
func (q *queue) retry(j *job) {
	backoff := time.Duration(j.options.BackoffMillis) * time.Millisecond
	if backoff == 0 {
		q.promoteDue()
		q.waiting = append(q.waiting, j)
		return
	}
	j.dueAt = time.Now().Add(backoff)
	q.delayed = append(q.delayed, j)
}

// checkForStalls runs at most once in an interval, whichever worker asks. It puts the marked jobs whose lock has
// lapsed at the front, and marks those that are active now. So a job is taken back by the second check that sees it.
func (q *queue) checkForStalls(interval time.Duration, maxStalledCount int) {
	if time.Now().Before(q.nextCheckAt) {
		return
	}
	q.nextCheckAt = time.Now().Add(interval)
	for _, j := range slices.Backward(slices.Clone(q.active)) {
		if q.marked[j] && !j.isLockedWith(j.Token) {
			q.deactivate(j)
			j.StalledCounter++
			j.hasStalledTooOften = j.StalledCounter > maxStalledCount
			q.waiting = slices.Insert(q.waiting, 0, j)
		}
	}
	for _, j := range q.active {
		q.marked[j] = true
	}
	q.wakeIdle()
}

// wakeIdle lets each idle worker take a job, in turn, while any waits.
func (q *queue) wakeIdle() {
	q.promoteDue()
	for len(q.idle) > 0 && len(q.waiting) > 0 {
		longest := q.idle[0]
		q.idle = q.idle[1:]
		longest.fetch()
	}
}
