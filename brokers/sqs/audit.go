package sqs

import (
	"context"
	"fmt"
	"slices"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/parse"
	"ackscope/runs"
)

// Observe records the queue's counts, and a verdict for each new dead letter.
func (q *queue) Observe(ctx context.Context) error {
	_, err := q.read(ctx)
	return err
}

func (q *queue) read(ctx context.Context) (attributes, error) {
	found, err := q.attributesOf(ctx, q.url)
	if err != nil {
		return found, err
	}
	found.recordGauges(q.spec.Record)
	q.progress.Observe()
	if q.deadLetterURL == "" {
		return found, nil
	}
	err = q.collectDeadLetters(ctx)
	q.spec.Record(adapter.Gauge("dead letters", q.deadLetters))
	return found, err
}

// collectDeadLetters receives what the run's dead-letter queue has. It deletes each, since one that
// stayed in flight would hide the rest of its FIFO group.
func (q *queue) collectDeadLetters(ctx context.Context) error {
	for q.messages.countOpen() > 0 {
		letters, err := q.receive(ctx, q.deadLetterURL, largestBatch, 0)
		if err != nil || len(letters) == 0 {
			return err
		}
		for _, letter := range letters {
			evidence := fmt.Sprintf("read back from the dead-letter queue, with %s %d, which counts that read too",
				counterReceives, letter.receives)
			q.spec.Record(adapter.Verdict(q.reader, letter.number, runs.DeadLettered, evidence))
			q.messages.noteGone(letter.number)
			q.deadLetters++
			if err := q.delete(ctx, q.deadLetterURL, letter); err != nil {
				return err
			}
		}
	}
	return nil
}

// Audit finds the queue drained once every message has been deleted, dead-lettered or has expired.
// Where the counts are exact, they must agree.
func (q *queue) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	found, err := q.read(ctx)
	if err != nil {
		return brokers.Audit{}, err
	}
	var audit brokers.Audit
	if found.stored() == 0 {
		audit.Verdicts = q.judgeExpired(open)
	}
	unfinished := q.messages.countOpen()
	if q.isAWS() {
		audit.Drained = unfinished == 0
		audit.Evidence = fmt.Sprintf("%d neither deleted nor dead-lettered; the queue counts about %s",
			unfinished, found.counts())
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
