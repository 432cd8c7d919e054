package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	// defaultLimit is the x-delivery-limit of a quorum queue since RabbitMQ 4.0.
	// AMQP has no way to read it, or a policy that overrides it.
	defaultLimit = 20
	// emptyReadings is how often the depth must read 0. The first reading after a change can be stale.
	emptyReadings = 3
	// deadLetterPatience is how long a message may be on its way to the dead-letter queue.
	deadLetterPatience = 3 * time.Second
)

// quorumQueue is both the driver and its one reader: a queue has one set of workers.
type quorumQueue struct {
	*session
	reader      string
	workers     []*worker
	deadLetters atomic.Int64
	emptySince  time.Time // when an audit first missed a message
}

func (q *quorumQueue) deadLetterQueue() string { return q.spec.Name + "-dead" }

func (q *quorumQueue) Create(_ context.Context, spec brokers.Spec) error {
	q.spec = spec
	arguments := amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum}
	if limit := spec.Settings.Limit; limit.None {
		arguments["x-delivery-limit"] = int64(-1)
	} else if limit.Count.Set {
		arguments["x-delivery-limit"] = int64(limit.Count.N)
	}
	if spec.Settings.DeadLetter {
		if err := q.declare(q.deadLetterQueue(), amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum}); err != nil {
			return err
		}
		arguments["x-dead-letter-exchange"] = ""
		arguments["x-dead-letter-routing-key"] = q.deadLetterQueue()
	}
	return q.declare(spec.Name, arguments)
}

func (q *quorumQueue) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	if q.reader != "" {
		return nil, brokers.Invalid("a queue has one set of workers, so %q cannot read apart from %q", name, q.reader)
	}
	q.reader = name
	if !q.spec.Settings.DeadLetter {
		return q, nil
	}
	letters, err := q.channel.Consume(q.deadLetterQueue(), "dead-letters", true, false, false, false, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the dead-letter queue: %w", err)
	}
	q.spec.Record(adapter.Gauge("dead letters", 0))
	go func() {
		for letter := range letters {
			q.readDeadLetter(letter)
		}
	}()
	return q, nil
}

func (q *quorumQueue) readDeadLetter(letter amqp.Delivery) {
	number, err := adapter.Number(letter.Body)
	if err != nil {
		q.spec.Record(adapter.Notice("dead-letter queue: %v", err))
		return
	}
	reason, _ := letter.Headers["x-first-death-reason"].(string)
	q.spec.Record(adapter.Gauge("dead letters", int(q.deadLetters.Add(1))))
	q.spec.Record(adapter.Notice("#%d dead: %s", number, reason))
	q.spec.Record(adapter.Verdict(q.reader, number, runs.DeadLettered, "read from the dead-letter queue, with x-death reason "+reason))
}

func (q *quorumQueue) Rules() runs.Rules {
	limit := q.spec.Settings.Limit
	if limit == (brokers.Limit{}) && !strings.HasPrefix(q.Broker().Version, "3.") {
		limit.Count = runs.Int(defaultLimit)
	}
	if !limit.Count.Set || limit.Count.N < 0 {
		return runs.Rules{}
	}
	return runs.Rules{Limit: limit.Count, Deliveries: limit.Count.N + 1}
}

// AwaitAssignments has nothing to wait for: a confirmed basic.consume is in effect.
func (q *quorumQueue) AwaitAssignments(context.Context) error { return nil }

func (q *quorumQueue) Observe(context.Context) error {
	_, _, err := q.depth()
	return err
}

func (q *quorumQueue) depth() (ready, unacked int, err error) {
	if ready, err = q.ready(q.channel); err != nil {
		return 0, 0, err
	}
	for _, w := range q.workers {
		unacked += w.inbox.unanswered()
	}
	q.spec.Record(adapter.Gauge("ready", ready))
	q.spec.Record(adapter.Gauge("held by consumers", unacked))
	return ready, unacked, nil
}

func (q *quorumQueue) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	audit, err := q.proveEmpty(ctx)
	if err != nil || !audit.Drained || len(open) == 0 {
		q.emptySince = time.Time{}
		return audit, err
	}
	evidence := audit.Evidence + ", and the queue has no dead-letter exchange"
	if q.spec.Settings.DeadLetter {
		if q.emptySince.IsZero() {
			q.emptySince = time.Now()
		}
		if time.Since(q.emptySince) < deadLetterPatience {
			return audit, nil
		}
		evidence = audit.Evidence + ", and it never reached the dead-letter queue"
	}
	for _, m := range open {
		audit.Verdicts = append(audit.Verdicts, adapter.Verdict(q.reader, m.Number, runs.Dropped, evidence))
	}
	return audit, nil
}

// proveEmpty shows that the queue has nothing left. A depth of 0 does not, since
// it leaves out messages on their way to or from a consumer, and a channel may
// hold back acks until its consumer is cancelled. But a cancel returns what is
// on its way, which can count as a delivery, so it comes last.
func (q *quorumQueue) proveEmpty(ctx context.Context) (brokers.Audit, error) {
	var audit brokers.Audit
	arrivals := q.arrivals()
	looksEmpty := func() (bool, error) {
		ready, unacked, err := q.depth()
		audit.Evidence = fmt.Sprintf("the queue still holds %d ready and %d unacknowledged", ready, unacked)
		if ready+unacked == 0 && q.arrivals() != arrivals {
			audit.Evidence = "the queue is still delivering"
			return false, err
		}
		return ready+unacked == 0 && err == nil, err
	}
	for _, step := range []func(*worker) error{(*worker).catchUp, (*worker).unsubscribe} {
		if empty, err := looksEmpty(); !empty {
			return audit, err
		}
		if err := q.eachWorker(step); err != nil {
			return audit, err
		}
	}
	readings := 0
	err := adapter.Until(ctx, func() (done bool, err error) {
		readings++
		audit.Drained, err = looksEmpty()
		return !audit.Drained || readings == emptyReadings, err
	})
	if audit.Drained {
		audit.Evidence = "the queue's depth stayed at 0 after a confirmed cancel"
	}
	return audit, errors.Join(err, q.eachWorker((*worker).subscribe))
}

func (q *quorumQueue) arrivals() (total int) {
	for _, w := range q.workers {
		total += w.inbox.arrivals()
	}
	return total
}

func (q *quorumQueue) eachWorker(do func(*worker) error) error {
	for _, w := range q.workers {
		if err := do(w); err != nil {
			return err
		}
	}
	return nil
}

// Rewind can do nothing, which is the finding.
func (q *quorumQueue) Rewind(context.Context) error {
	q.spec.Record(adapter.Notice("a queue has no offset to reset"))
	return nil
}
