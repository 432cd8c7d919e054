package node

import (
	"context"
	"fmt"

	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/library"
)

// jobIDFormat makes a message's number a job's id, which must not be a number. Jobs that finish
// in one millisecond are listed by their ids, so the zeros keep them in order.
const jobIDFormat = "m%07d"

// queue adds jobs through the library, and reads them with plain commands.
type queue struct {
	installation Installation
	address      layout.Address
	name         string
	keys         layout.Queue
	producer     *process
}

// OpenQueue starts the producer of the queue that has that name and those keys.
func (in Installation) OpenQueue(
	ctx context.Context, at layout.Address, name string, keys layout.Queue,
) (library.Queue, error) {
	open := request{Do: "open-queue", Address: at, Queue: name}
	// If the producer is lost, its next request says so.
	producer, err := start(ctx, in.command(), open, func(library.Job) {}, func(error) {})
	if err != nil {
		return nil, err
	}
	return &queue{installation: in, address: at, name: name, keys: keys, producer: producer}, nil
}

func (q *queue) Add(ctx context.Context, numbers []int, options library.JobOptions) error {
	add := request{Do: "add", Options: options}
	for _, number := range numbers {
		add.Jobs = append(add.Jobs, newJob{ID: fmt.Sprintf(jobIDFormat, number), Number: number})
	}
	return q.producer.ask(ctx, add)
}

func (q *queue) Counts(ctx context.Context) (library.Counts, error) { return q.keys.ExactCounts(ctx) }

func (q *queue) Failed(ctx context.Context, isKnown func(number int) bool) (jobs []library.Job, _ error) {
	ids, err := q.keys.FailedIDs(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		var number int
		if _, err := fmt.Sscanf(id, jobIDFormat, &number); err != nil {
			return jobs, fmt.Errorf("the queue has a job that this run did not add, with the id %q", id)
		}
		if isKnown(number) {
			continue
		}
		job, err := q.keys.Job(ctx, id)
		if err != nil {
			return jobs, err
		}
		job.Number = number
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (q *queue) RetryFinished(ctx context.Context) error {
	return q.producer.ask(ctx, request{Do: "retry-finished"})
}

func (q *queue) Close() { q.producer.Kill() }

func (q *queue) NewWorker(
	ctx context.Context, options library.WorkerOptions, started func(library.Job), lost func(error),
) (library.Worker, error) {
	open := request{Do: "open-worker", Address: q.address, Queue: q.name, Worker: options, Blocks: options.Blocks}
	p, err := start(ctx, q.installation.command(), open, started, lost)
	if err != nil {
		return nil, err
	}
	return worker{p}, nil
}

// worker is a process that has been opened as one.
type worker struct{ *process }

func (w worker) Run(ctx context.Context) error   { return w.ask(ctx, request{Do: "run"}) }
func (w worker) Ping(ctx context.Context) error  { return w.ask(ctx, request{Do: "ping"}) }
func (w worker) Close(ctx context.Context) error { return w.ask(ctx, request{Do: "close"}) }

func (w worker) Finish(ctx context.Context, job library.Job, outcome library.Outcome) error {
	return w.ask(ctx, request{Do: "finish", Token: job.Token, Outcome: outcome, Reason: outcome.Reason()})
}
