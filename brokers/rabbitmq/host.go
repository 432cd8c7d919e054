package rabbitmq

import (
	"context"
	"strconv"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/rabbitmq/tap"
	"ackscope/runs/witness"
)

// Invite puts a tap in front of the queue, which serves until Close. It returns the
// variables that point the user's program at that tap and at the queue.
func (q *workQueue) Invite(ctx context.Context, w *witness.Witness, published []brokers.Message) ([]string, error) {
	if err := q.startReporting(); err != nil {
		return nil, err
	}
	server, err := q.node.newTap(q.Broker(), brokers.TapOptions{})
	if err != nil {
		return nil, err
	}
	server.Queue = q.names.work
	if q.queueType != quorum {
		server.NackWarning = ""
	}
	q.tapped.Store(newTappedConsumers(w, q.names.work, published))

	untilClose, stop := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(untilClose, w) })
	q.stopTap = func() {
		stop()
		serving.Wait()
	}

	return []string{"ACKSCOPE_URL=" + q.node.urlThrough(server.Listener), "ACKSCOPE_QUEUE=" + q.names.work}, nil
}

// Attended reports whether a consumer has come through the tap.
func (q *workQueue) Attended(context.Context) (bool, error) {
	tapped := q.tapped.Load()
	return tapped != nil && tapped.witness.Attended(), nil
}

// tappedConsumers are the user's own consumers of the run's queue, as the tap sees them.
// For an audit they take the place of the run's workers.
type tappedConsumers struct {
	witness *witness.Witness
	queue   string
	numbers map[string]int // of the published messages, by the tap's key
}

// newTappedConsumers tells the witness the keys of the published messages. Each is known by its id. One whose
// payload no other has is also known by that payload, so that a copy which has lost the id is recognised.
func newTappedConsumers(w *witness.Witness, queue string, published []brokers.Message) *tappedConsumers {
	withPayload := map[string]int{}
	for _, message := range published {
		withPayload[string(message.Payload)]++
	}
	numbers := map[string]int{}
	for _, message := range published {
		numbers[tap.KeyOf(strconv.Itoa(message.Number))] = message.Number
		if withPayload[string(message.Payload)] == 1 {
			numbers[tap.KeyOfBody(queue, message.Payload)] = message.Number
		}
	}
	for key, number := range numbers {
		w.Know(key, number)
	}
	return &tappedConsumers{witness: w, queue: queue, numbers: numbers}
}

// identifyDeadLetter finds a dead letter's number by its key, and retracts any ack of it.
func (t *tappedConsumers) identifyDeadLetter(letter amqp.Delivery) (number int, known bool) {
	key := tap.KeyOf(letter.MessageId)
	if letter.MessageId == "" {
		key = tap.KeyOfBody(t.queue, letter.Body)
	}
	number, known = t.numbers[key]
	if !known {
		t.witness.Notice("the dead-letter queue got a message that the check did not publish")
		return 0, false
	}
	t.witness.RetractAck(key)
	return number, true
}
