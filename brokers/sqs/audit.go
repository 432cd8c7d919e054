package sqs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/parse"
	"ackscope/runs"
)

// Observe records the queue's counts, and a verdict for each new dead letter.
func (q *queue) Observe(ctx context.Context) error {
	_, _, err := q.read(ctx, 0)
	return err
}

// read waits that long for dead letters, and reports whether it has had them all.
func (q *queue) read(ctx context.Context, wait time.Duration) (found attributes, hasAllDeadLetters bool, err error) {
	if found, err = q.attributesOf(ctx, q.url); err != nil {
		return found, false, err
	}
	found.recordGauges(q.spec.Record)
	q.progress.Observe()
	hasAllDeadLetters, err = q.collectDeadLetters(ctx, wait)
	return found, hasAllDeadLetters, err
}

// Audit finds the queue drained once every message has been deleted, dead-lettered or has expired.
// Where the counts are exact, they must agree.
func (q *queue) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	found, hasAllDeadLetters, err := q.read(ctx, q.thoroughWait())
	if err != nil {
		return brokers.Audit{}, err
	}
	var audit brokers.Audit
	if found.stored() == 0 && hasAllDeadLetters {
		audit.Verdicts = q.judgeExpired(open)
	}
	unfinished := q.messages.countOpen()
	if q.isAWS() {
		audit.Drained = unfinished == 0
		audit.Evidence = fmt.Sprintf("%d neither deleted nor dead-lettered; the queue counts about %s",
			unfinished, found.counts())
		if doubtful := q.messages.countLateDeletes(); doubtful > 0 {
			audit.Evidence += fmt.Sprintf("; %d had a delete with an old handle, which AWS may have acted on", doubtful)
		}
		return audit, nil
	}
	audit.Drained = unfinished == 0 && found.stored() == 0
	audit.Left = runs.Int(found.stored())
	audit.Evidence = "the queue has " + found.counts()
	return audit, nil
}

// judgeExpired is for an empty queue. It gives a verdict on each open message that is older than the run's ttl.
func (q *queue) judgeExpired(open []brokers.Message) (verdicts []runs.Event) {
	ttl := ttlKnob.In(q.spec.Settings)
	if ttl == 0 {
		return nil
	}
	for _, number := range q.messages.olderThan(ttl) {
		q.messages.noteGone(number)
		q.expired = append(q.expired, number)
	}
	slices.Sort(q.expired)
	evidence := "the queue is empty, and it was older than the MessageRetentionPeriod of " + parse.Spell(ttl)
	for _, m := range open {
		if _, hasExpired := slices.BinarySearch(q.expired, m.Number); hasExpired {
			verdicts = append(verdicts, adapter.Verdict(q.reader, m.Number, runs.Expired, evidence))
		}
	}
	return verdicts
}
