package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/brokers/rabbitmq/tap"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// defaultLimit is the x-delivery-limit of a quorum queue since RabbitMQ 4.0.
	// AMQP has no way to read it, or a policy that overrides it; the management API has.
	defaultLimit = 20
	// emptyReadings is how often the depth must read 0. The first reading after a change can be stale.
	emptyReadings = 3
	// deadLetterPatience is how long a message may be on its way to the dead-letter queue.
	deadLetterPatience = 3 * time.Second
	// delayMargin is how late a delayed retry may come.
	delayMargin = time.Second
)

// quorumQueue is both the driver and its one reader: a queue has one set of workers.
type quorumQueue struct {
	*session
	reader      string
	policy      *queueTerms // nil without the management API
	workers     []*worker
	deadLetters atomic.Int64
	lastReturn  atomic.Pointer[time.Time]
	emptySince  time.Time // when an audit first missed a message

	// These are nil unless a program of the user's is invited.
	guests atomic.Pointer[witness.Witness]
	endTap func()
}

func (q *quorumQueue) Create(ctx context.Context, spec brokers.Spec) error {
	q.spec = spec
	q.addPartition(spec.Name)
	arguments := amqp.Table{}
	if delay := spec.Settings.RetryDelay; delay > 0 {
		// An older broker takes the arguments and ignores them, so only its version can tell.
		if q.isBefore("4.3") {
			return brokers.Unsupported("retry-delay needs RabbitMQ 4.3, and this is %s, which would ignore it; set retry-delay=none, or use the stand-in with --rabbitmq embedded", q.Broker())
		}
		arguments["x-delayed-retry-type"], arguments["x-delayed-retry-min"] = "all", delay.Milliseconds()
	}
	if timeout := spec.Settings.AckTimeout; timeout > 0 {
		if arguments[amqp.ConsumerTimeoutArg] = timeout.Milliseconds(); q.isBefore("4.3") && q.at.Source == runs.Remote {
			spec.Record(adapter.Notice("before 4.3, a stock broker checks timeouts once a minute"))
		}
	}
	if limit := spec.Settings.Limit; limit.None {
		arguments["x-delivery-limit"] = int64(-1)
	} else if limit.Count.Set {
		arguments["x-delivery-limit"] = int64(limit.Count.N)
	}
	if spec.Settings.DeadLetter {
		if err := q.declareQuorum(deadLetterQueue(q.spec), amqp.Table{}); err != nil {
			return err
		}
		arguments["x-dead-letter-exchange"] = ""
		arguments["x-dead-letter-routing-key"] = deadLetterQueue(q.spec)
	}
	if err := q.declareQuorum(spec.Name, arguments); err != nil {
		return err
	}
	return q.guardDeadLetters(ctx)
}

func (q *quorumQueue) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	if q.reader != "" {
		return nil, brokers.Refused("a queue has one set of workers, so %q cannot read apart from %q", name, q.reader)
	}
	q.reader = name
	if !q.spec.Settings.DeadLetter {
		return q, nil
	}
	letters, err := q.channel.Consume(deadLetterQueue(q.spec), "dead-letters", true, false, false, false, nil)
	if err != nil {
		return nil, explain("reading the dead-letter queue", err)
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
	if letter.MessageId != "" {
		letter.Body = []byte(letter.MessageId) // the payload is the user's
	}
	number, err := adapter.Number(letter.Body)
	if err != nil {
		q.spec.Record(adapter.Notice("dead-letter queue: %v", err))
		return
	}
	if guests := q.guests.Load(); guests != nil {
		guests.RetractAck(tap.KeyOf(letter.MessageId))
	}
	reason, _ := letter.Headers["x-first-death-reason"].(string)
	q.spec.Record(adapter.Gauge("dead letters", int(q.deadLetters.Add(1))))
	q.spec.Record(adapter.Notice("#%d dead: %s", number, reason))
	verdict := adapter.Verdict(q.reader, number, runs.DeadLettered, "read from the dead-letter queue, with x-death reason "+reason)
	verdict.Headers = runs.Headers{}
	for name, value := range letter.Headers {
		// x-death is a list of tables, and says what the x-first-death headers do.
		if text := fmt.Sprint(value); name != "x-death" && text != "" {
			verdict.Headers[name] = text
		}
	}
	q.spec.Record(verdict)
}

func (q *quorumQueue) Rules() runs.Rules {
	limit, rules := q.spec.Settings.Limit, runs.Rules{TimeoutMillis: q.spec.Settings.AckTimeout.Milliseconds()}
	if q.policy != nil {
		limit = brokers.Limit{Count: q.policy.limit()}
	}
	if limit == (brokers.Limit{}) && !q.isBefore("4.0") {
		limit.Count = runs.Int(defaultLimit)
	}
	if limit.Count.Set && limit.Count.N >= 0 {
		rules.Limit, rules.Deliveries = limit.Count, limit.Count.N+1
	}
	return rules
}

// AwaitAssignments has nothing to wait for: a confirmed basic.consume is in effect.
func (q *quorumQueue) AwaitAssignments(context.Context) error { return nil }

func (q *quorumQueue) Observe(ctx context.Context) error {
	defer q.conn.severAfter(ctx)()
	_, _, err := q.depth()
	return err
}

func (q *quorumQueue) depth() (ready, unacked int, err error) {
	queue, err := q.inspect(q.channel)
	if err != nil {
		return 0, 0, err
	}
	if guests := q.guests.Load(); guests != nil {
		unacked = guests.Holding()
	}
	for _, w := range q.workers {
		unacked += w.inbox.Unanswered()
	}
	q.spec.Record(adapter.Gauge("ready", queue.Messages))
	q.spec.Record(adapter.Gauge("held by consumers", unacked))
	return queue.Messages, unacked, nil
}

func (q *quorumQueue) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	defer q.conn.severAfter(ctx)()
	if len(open) > 0 && q.mayBeDelaying() {
		return brokers.Audit{Evidence: "a message may be waiting out its retry delay, which the queue's depth leaves out"}, q.Observe(ctx)
	}
	audit, err := q.proveEmpty(ctx)
	if err != nil || !audit.Drained || len(open) == 0 {
		q.emptySince = time.Time{}
		return audit, err
	}
	fate, evidence := runs.Dropped, audit.Evidence+", and the queue has no dead-letter exchange"
	switch {
	case q.foreignDeadLetters() != "":
		fate, evidence = runs.Unknown, fmt.Sprintf("%s, and a policy sends dead letters to %s, which ackscope does not read", audit.Evidence, q.foreignDeadLetters())
	case q.policy == nil && q.at.Source == runs.Remote && !q.spec.Settings.DeadLetter:
		evidence += " unless a policy gives it one"
	case q.spec.Settings.DeadLetter:
		if q.emptySince.IsZero() {
			q.emptySince = time.Now()
		}
		if time.Since(q.emptySince) < deadLetterPatience {
			return audit, nil
		}
		evidence = audit.Evidence + ", and it never reached the dead-letter queue"
	}
	for _, m := range open {
		audit.Verdicts = append(audit.Verdicts, adapter.Verdict(q.reader, m.Number, fate, evidence))
	}
	return audit, nil
}

// noteReturn is called, from any goroutine, when a message may have gone back to the queue.
func (q *quorumQueue) noteReturn() { q.lastReturn.Store(new(time.Now())) }

func (q *quorumQueue) mayBeDelaying() bool {
	delay, returned := q.spec.Settings.RetryDelay, q.lastReturn.Load()
	return delay > 0 && returned != nil && time.Since(*returned) < delay+delayMargin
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
		if audit.Evidence = "the queue's depth stayed at 0 after a confirmed cancel"; q.guests.Load() != nil {
			audit.Evidence = "the queue's depth stayed at 0, with nothing in the consumer's hands"
		}
	}
	return audit, errors.Join(err, q.eachWorker((*worker).subscribe))
}

func (q *quorumQueue) arrivals() (total int) {
	for _, w := range q.workers {
		total += w.inbox.Arrivals()
	}
	return total
}

func (q *quorumQueue) eachWorker(do func(*worker) error) error {
	for _, w := range q.workers {
		// A worker that has just been evicted is about to leave.
		if err := do(w); err != nil && !errors.Is(w.inbox.Err(), brokers.ErrEvicted) {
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
