package rabbitmq

import (
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
	"ackscope/runs/report"
)

// readDeadLetters consumes the run's dead-letter queue in the background, and records a verdict for each letter.
func (q *quorumQueue) readDeadLetters() error {
	letters, err := q.channel.Consume(deadLetterQueue(q.spec), "dead-letters", true, false, false, false, nil)
	if err != nil {
		return explain("reading the dead-letter queue", err)
	}
	q.spec.Record(adapter.Gauge("dead letters", 0))
	go func() {
		for letter := range letters {
			q.spec.Record(adapter.Gauge("dead letters", int(q.deadLetters.Add(1))))
			if number, known := q.identify(letter); known {
				q.recordDeadLetter(number, letter)
			}
		}
	}()
	return nil
}

// identify finds the number of a dead letter. Since it is there, the broker took no ack of it.
func (q *quorumQueue) identify(letter amqp.Delivery) (number int, known bool) {
	if guests := q.guests.Load(); guests != nil {
		return guests.identify(letter)
	}
	number, err := adapter.Number(letter.Body)
	if err != nil {
		q.spec.Record(adapter.Notice("dead-letter queue: %v", err))
		return 0, false
	}
	q.retractAck(number)
	return number, true
}

func (q *quorumQueue) recordDeadLetter(number int, letter amqp.Delivery) {
	reason, _ := letter.Headers["x-first-death-reason"].(string)
	q.spec.Record(adapter.Notice("#%d dead: %s", number, reason))
	verdict := q.verdict(number, runs.DeadLettered, "read from the dead-letter queue, with x-death reason "+reason)
	verdict.Headers = runs.Headers{}
	for name, value := range letter.Headers {
		// x-death is a list of tables, and says what the x-first-death headers do.
		if text := fmt.Sprint(value); name != "x-death" && text != "" {
			verdict.Headers[name] = text
		}
	}
	q.spec.Record(verdict)
	q.deliveries.noteDeadLetter(number)
}

// verdict also warns if the message used up deliveries in the hands of consumers that were stopped.
func (q *quorumQueue) verdict(number int, fate runs.Fate, evidence string) runs.Event {
	if stops := q.deliveries.historyOf(number).stops; stops > 0 {
		q.spec.Record(adapter.Warning("stopped holding",
			"Stopping consumers used up deliveries: #%d went back unanswered %s, and was %s. RabbitMQ counts a closing "+
				"channel toward the limit of all that it has prefetched. Lower in-flight, or raise limit.", number, report.Count(stops, "time"), fate))
	}
	return adapter.Verdict(q.reader, number, fate, evidence)
}
