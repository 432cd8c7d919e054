package bullmq

import (
	"context"
	"fmt"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// Observe records the queue's counts, and a verdict for each job that is new in the failed set.
func (d *driver) Observe(ctx context.Context) error {
	_, err := d.read(ctx)
	return err
}

// Audit counts the jobs that are waiting, active or delayed.
func (d *driver) Audit(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) {
	counts, err := d.read(ctx)
	return brokers.Audit{
		Drained:  counts.Unfinished() == 0,
		Left:     runs.Int(counts.Unfinished()),
		Evidence: "the queue has " + describeUnfinished(counts),
	}, err
}

func describeUnfinished(counts library.Counts) string {
	return fmt.Sprintf("%d waiting, %d active, %d delayed", counts.Waiting, counts.Active, counts.Delayed)
}

func (d *driver) read(ctx context.Context) (library.Counts, error) {
	counts, err := d.queue.Counts(ctx)
	if err != nil {
		return counts, err
	}
	recordGauges(counts, d.spec.Record)
	d.spec.Record(adapter.Gauge("stored", counts.Unfinished()+counts.Completed+counts.Failed))
	if counts.Failed == len(d.failed) {
		return counts, nil
	}
	failed, err := d.queue.Failed(ctx, func(number int) bool { return d.failed[number] })
	for _, job := range failed {
		d.failed[job.Number] = true
		d.spec.Record(d.verdictOn(job))
	}
	return counts, err
}

func recordGauges(counts library.Counts, record func(runs.Event)) {
	record(adapter.Gauge("waiting", counts.Waiting))
	record(adapter.Gauge("active", counts.Active))
	record(adapter.Gauge("delayed", counts.Delayed))
	record(adapter.Gauge("completed", counts.Completed))
	record(adapter.Gauge("failed", counts.Failed))
}

func (d *driver) verdictOn(job library.Job) runs.Event {
	fate := runs.Exhausted
	if job.FailedReason == library.ReasonUnrecoverable {
		fate = runs.Terminated
	}
	evidence := fmt.Sprintf("it is in the failed set, with %s %d, %s %d and the reason %q",
		counterMade, job.AttemptsMade, counterStalled, job.StalledCounter, job.FailedReason)
	return adapter.Verdict(d.reader, job.Number, fate, evidence)
}
