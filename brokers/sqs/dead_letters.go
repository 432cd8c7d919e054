package sqs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// longestCollection leaves the rest of many dead letters to a later call, so that none outlasts its timeout.
const longestCollection = 3 * time.Second

// deadLetterQueue is where a run with a limit finds the messages that SQS has given up.
type deadLetterQueue struct {
	url string // empty if the run has no limit

	// mu is held for a whole collection, which the audit and any consumer may make.
	mu        sync.Mutex
	collected int
}

// collectDeadLetters gives a verdict on what the dead-letter queue has, and reports whether that was all of it.
// It deletes each letter, since one that stayed in flight would hide the rest of its FIFO group.
func (q *queue) collectDeadLetters(ctx context.Context, wait time.Duration) (isAll bool, _ error) {
	dead := &q.deadLetters
	if dead.url == "" {
		return true, nil
	}
	dead.mu.Lock()
	defer dead.mu.Unlock()
	defer func() { q.spec.Record(adapter.Gauge("dead letters", dead.collected)) }()
	for began := time.Now(); q.messages.countOpen() > 0; {
		if time.Since(began) > longestCollection {
			return false, nil
		}
		letters, err := q.receive(ctx, dead.url, largestBatch, wait)
		if err != nil || len(letters) == 0 {
			return err == nil, err
		}
		for _, letter := range letters {
			evidence := fmt.Sprintf("read back from the dead-letter queue, with %s %d, which counts that read too",
				counterReceives, letter.receives)
			q.spec.Record(adapter.Verdict(q.reader, letter.number, runs.DeadLettered, evidence))
			q.messages.noteGone(letter.number)
			dead.collected++
			if err := q.delete(ctx, dead.url, letter); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// thoroughWait is the wait of a receive that must miss nothing. On AWS a short poll asks only some of the servers.
func (q *queue) thoroughWait() time.Duration {
	if q.isAWS() {
		return pollWait
	}
	return 0
}

// lookForDeadLetter is for a message that was just deleted. If that was its last allowed receive, and it may have
// timed out, any poll may have moved it to the dead-letter queue. SQS takes the delete all the same.
func (q *queue) lookForDeadLetter(ctx context.Context, deleted receipt) error {
	limit := q.asCreated.limit
	isLastReceive := limit.Set && deleted.receives >= limit.N
	// The server's clock for the timeout has started before the message arrived.
	mayHaveTimedOut := time.Since(deleted.at) > q.asCreated.visibilityTimeout/2
	if !isLastReceive || !mayHaveTimedOut {
		return nil
	}
	for {
		if isAll, err := q.collectDeadLetters(ctx, q.thoroughWait()); isAll || err != nil {
			return err
		}
	}
}
