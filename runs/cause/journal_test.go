package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
)

// journal is a run that a test writes event by event, with no broker. It has one reader, "main", and its
// messages are numbered from 1. Time passes only where the test says so.
type journal struct {
	header   runs.Header
	plan     *runs.Plan
	events   []runs.Event
	now      time.Duration
	attempts map[int]int // the deliveries so far, by message
	// counters go with each redelivery.
	counters runs.Counters
	ending   runs.Ending
}

// newJournal begins a run on release 4.3 of a setup's product. The knobs are written as "limit=5 in-flight=10".
func newJournal(setup, knobs string) *journal {
	prefix, _, _ := strings.Cut(setup, "-")
	product := map[string]string{
		"kafka": kafka, "rabbitmq": rabbitMQ, "nats": nats, "bullmq": bullMQ, "sqs": "SQS",
	}[prefix]
	j := &journal{attempts: map[int]int{}, ending: runs.Budget}
	j.header = runs.Header{Setup: setup, Broker: runs.Broker{Product: product, Version: "4.3"}, Knobs: runs.Knobs{}}
	for setting := range strings.FieldsSeq(knobs) {
		name, value, _ := strings.Cut(setting, "=")
		j.header.Knobs[name] = runs.KnobValue(value)
	}

	given := &history{knobs: j.header.Knobs}
	rules := runs.Rules{
		Offsets:       setup == "kafka-group" || setup == "rabbitmq-stream",
		TimeoutMillis: given.duration("ack-timeout").Milliseconds(),
		MaxUnanswered: given.number("max-ack-pending"),
	}
	if limit := given.number("limit"); limit > 0 {
		rules.Limit = runs.Int(limit)
		rules.Deliveries = limit
	}
	rules.InOrderByKey = setup == "sqs-fifo"
	if product == bullMQ {
		rules.Prefetch = given.number("in-flight")
		rules.Concurrency = given.number("in-flight")
		rules.Stalls = given.number("max-stalled")
		rules.Renews = given.knobs["handler"] != "blocking"
	}
	if product == rabbitMQ {
		rules.Deliveries++
		rules.Prefetch = given.number("in-flight")
	}
	j.plan = &runs.Plan{FirstMessage: 1, Partitions: max(given.number("partitions"), 1)}
	j.add(runs.Event{Kind: runs.KindPlan, Plan: j.plan})
	j.add(runs.Event{Kind: runs.KindReader, Reader: "main", Rules: &rules})
	for i := range max(given.number("consumers"), 1) {
		j.join(fmt.Sprint("c", i+1))
	}
	return j
}

func (j *journal) add(e runs.Event) {
	e.Micros = j.now.Microseconds()
	j.events = append(j.events, e)
}

func (j *journal) wait(length time.Duration) { j.now += length }

func (j *journal) join(consumer string) {
	j.add(runs.Event{Kind: runs.KindJoin, Reader: "main", Consumer: consumer})
}

func (j *journal) assign(consumer string, partitions ...int) {
	j.add(runs.Event{Kind: runs.KindAssign, Consumer: consumer, Partitions: partitions})
}

// publish adds that many messages with one key to partition 0.
func (j *journal) publish(count int) { j.publishTo(0, "k0", count) }

func (j *journal) publishTo(partition int, key string, count int) {
	for range count {
		offset := runs.Int(j.plan.Messages)
		j.plan.Messages++
		message := runs.Int(j.plan.Messages)
		j.add(runs.Event{Kind: runs.KindPublish, Message: message, Key: key, Partition: partition, Offset: offset})
	}
}

func (j *journal) deliver(consumer string, message int) {
	j.attempts[message]++
	e := runs.Event{Kind: runs.KindDeliver, Consumer: consumer, Message: runs.Int(message), Attempt: j.attempts[message]}
	if e.Attempt > 1 {
		e.Counters = j.counters
	}
	j.add(e)
}

func (j *journal) answer(kind runs.Kind, consumer string, message int, verb string) {
	j.add(runs.Event{Kind: kind, Consumer: consumer, Message: runs.Int(message), Attempt: j.attempts[message], Verb: verb})
}

func (j *journal) ack(consumer string, message int) { j.answer(runs.KindAck, consumer, message, "ack") }

// handle has a consumer handle each of the messages at once.
func (j *journal) handle(consumer string, messages ...int) { j.work(consumer, 0, messages...) }

// work has a consumer spend that long on each of the messages, and succeed.
func (j *journal) work(consumer string, length time.Duration, messages ...int) {
	for _, message := range messages {
		j.deliver(consumer, message)
		j.wait(length)
		j.ack(consumer, message)
	}
}

// fail has c1 fail a message that many times in a row.
func (j *journal) fail(message int, verb string, times int) {
	for range times {
		j.deliver("c1", message)
		j.answer(runs.KindFail, "c1", message, verb)
	}
}

// leave has a consumer go for a reason, such as runs.LeftCrashed, with some messages unanswered.
func (j *journal) leave(consumer, reason, text string, held ...int) {
	j.add(runs.Event{Kind: runs.KindLeave, Consumer: consumer, Name: reason, Text: text, Held: held})
}

// crash has c1 crash with some messages unanswered, and start again.
func (j *journal) crash(held ...int) {
	j.leave("c1", runs.LeftCrashed, "", held...)
	j.join("c1")
}

// stayAt puts the reader's position in partition 0 at a message.
func (j *journal) stayAt(message int) {
	j.add(runs.Event{Kind: runs.KindPosition, Reader: "main", Offset: runs.Int(message - 1)})
}

// verdict says that the broker is done with the messages.
func (j *journal) verdict(fate runs.Fate, evidence string, messages ...int) {
	for _, message := range messages {
		j.add(runs.Event{Kind: runs.KindVerdict, Reader: "main", Message: runs.Int(message), Fate: fate, Text: evidence})
	}
}

// remove takes the messages from the log.
func (j *journal) remove(fate runs.Fate, messages ...int) {
	for _, message := range messages {
		j.add(runs.Event{Kind: runs.KindRemoved, Message: runs.Int(message), Fate: fate})
	}
}

// newWatch begins a watch that raises one warning, and sees no message.
func newWatch(setup, warning, text string) *journal {
	j := newJournal(setup, "")
	j.plan.Observed = true
	j.plan.Open = true
	j.add(runs.Event{Kind: runs.KindWarning, Name: warning, Text: text})
	return j
}

// run ends the journal with an audit that accounts for every open message.
func (j *journal) run() runs.Run {
	j.add(runs.Event{Kind: runs.KindAudit, Reader: "main", Text: "as audited"})
	j.add(runs.Event{Kind: runs.KindEnd, Ended: j.ending})
	run := runs.Run{Header: j.header, Ended: j.ending, Events: j.events, Result: runs.Fold(j.events).Result()}
	Fill(&run)
	return run
}

// wanted is a cause as a test expects it.
type wanted struct {
	rule     rule
	symptom  symptom
	messages []int
	try      string
	says     string // a part of its text
}

// assertCauses ends the journal, and wants it to have just these causes, in this order.
func (j *journal) assertCauses(t *testing.T, want ...wanted) {
	t.Helper()
	got := j.run().Result.Causes
	if len(got) != len(want) {
		t.Fatalf("got the causes %+v, want %d", got, len(want))
	}
	for i, w := range want {
		cause := got[i]
		name := cmp.Or(w.rule.name, unexplained)
		if cause.Name != name || cause.Symptom != string(w.symptom) || !slices.Equal(cause.Messages, w.messages) {
			t.Errorf("got %s, a %s of %v; want %s, a %s of %v",
				cause.Name, cause.Symptom, cause.Messages, name, w.symptom, w.messages)
		}
		if try := report.Knobs(cause.Try); try != w.try {
			t.Errorf("%s says to try %q, want %q", cause.Name, try, w.try)
		}
		if !strings.Contains(cause.Text, w.says) {
			t.Errorf("%s says %q, which lacks %q", cause.Name, cause.Text, w.says)
		}
	}
}
