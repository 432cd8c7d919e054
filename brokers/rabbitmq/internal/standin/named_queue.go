package standin

import (
	"cmp"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// namedQueue joins a queue's rules to its subscribers and its dead-letter route.
type namedQueue struct {
	server *Server
	name   string
	arguments
	subscriptions []*subscription
	delayed       []delayed // by the time at which they are due, and then in the order of their return

	// One of these is set.
	quorum *queue.Quorum[*content]
	stream *queue.Stream[*content]
}

// delayed is a message that waits for its retry.
type delayed struct {
	queue.Message[*content]
	due time.Time
}

// delivery is a message on its way to a client.
type delivery struct {
	*content
	settler
	redelivered bool
	counters    []wire.Entry
}

func newNamedQueue(server *Server, name string, a arguments) *namedQueue {
	q := &namedQueue{server: server, name: name, arguments: a}
	if a.kind == "stream" {
		q.stream = new(queue.Stream[*content])
	} else {
		q.quorum = queue.NewQuorum[*content](server.rules, a.limit, a.retry)
	}
	return q
}

func (q *namedQueue) depth() int {
	if q.stream != nil {
		return q.stream.Len()
	}
	return q.quorum.Ready()
}

func (q *namedQueue) publish(c *content) {
	if q.stream != nil {
		q.stream.Publish(c)
	} else {
		q.quorum.Publish(c)
	}
	q.dispatch()
}

// dispatch sends all that the rules allow.
func (q *namedQueue) dispatch() {
	if q.stream != nil {
		for _, s := range q.subscriptions {
			q.feed(s)
		}
		return
	}
	for loan, ok := q.quorum.Dispatch(); ok; loan, ok = q.quorum.Dispatch() {
		borrower := slices.IndexFunc(q.subscriptions, func(s *subscription) bool { return &s.reader.Consumer == loan.To })
		q.subscriptions[borrower].deliver(q.lent(loan))
	}
}

func (q *namedQueue) feed(s *subscription) {
	makeRoom := settler{from: q, settle: func(queue.Outcome) { s.reader.Settle() }}
	for c, offset, ok := q.stream.Read(&s.reader); ok; c, offset, ok = q.stream.Read(&s.reader) {
		s.deliver(delivery{content: c, settler: makeRoom, counters: []wire.Entry{wire.Number("x-stream-offset", offset)}})
	}
}

func (q *namedQueue) lent(loan queue.Loan[*content]) delivery {
	d := delivery{content: loan.Content, redelivered: loan.Returns > 0}
	d.settler = settler{from: q, settle: func(outcome queue.Outcome) { q.follow(q.quorum.Settle(loan, outcome)) }}
	if loan.Returns > 0 && q.server.rules.ShowsAcquiredCount {
		d.counters = append(d.counters, wire.Number("x-acquired-count", loan.Returns))
	}
	if loan.Failures > 0 {
		d.counters = append(d.counters, wire.Number("x-delivery-count", loan.Failures))
	}
	return d
}

func (q *namedQueue) follow(sequel queue.Sequel[*content]) {
	switch {
	case sequel.Death != "" && q.deadLetters:
		q.deadLetter(sequel.Message, sequel.Death)
	case sequel.Delay > 0:
		q.delayed = append(q.delayed, delayed{sequel.Message, time.Now().Add(sequel.Delay)})
		slices.SortStableFunc(q.delayed, func(a, b delayed) int { return a.due.Compare(b.due) })
		q.server.after(sequel.Delay+timerGrain, q.requeueDue)
	}
}

// requeueDue makes all that have waited out their delay ready before it sends any, so that they keep their order.
func (q *namedQueue) requeueDue() {
	for len(q.delayed) > 0 && !time.Now().Before(q.delayed[0].due) {
		q.quorum.Requeue(q.delayed[0].Message)
		q.delayed = q.delayed[1:]
	}
	q.dispatch()
}

// deadLetter publishes a copy that says why the message died.
func (q *namedQueue) deadLetter(message queue.Message[*content], death queue.Death) {
	letter := *message.Content
	headers := []wire.Entry{wire.Array("x-death", wire.Nested("", wire.Table{
		wire.Number("count", 1), wire.Text("reason", string(death)), wire.Text("queue", q.name), wire.Time("time", time.Now()),
		wire.Text("exchange", ""), wire.Array("routing-keys", wire.Text("", letter.routingKey)),
	}))}
	for _, prefix := range []string{"x-first-death-", "x-last-death-"} {
		headers = append(headers, wire.Text(prefix+"reason", string(death)), wire.Text(prefix+"queue", q.name), wire.Text(prefix+"exchange", ""))
	}
	if message.Returns > 0 && q.server.rules.ShowsAcquiredCount {
		headers = append(headers, wire.Number("x-acquired-count", message.Returns))
	}
	if death == queue.DeliveryLimit {
		headers = append(headers, wire.Number("x-delivery-count", message.Failures))
	}
	letter.header.Headers = letter.header.Headers.With(headers...)
	letter.routingKey = cmp.Or(q.deadLetterKey, letter.routingKey)
	q.server.route(&letter)
}
