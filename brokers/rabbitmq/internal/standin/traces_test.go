package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/runs"
)

// trace is one run of a quorum queue on a real RabbitMQ 4.3.5: one consumer,
// messages from 0, the backlog published first. The counters are the headers
// that the failing message carried on each attempt. A crash closes the connection.
type trace struct {
	Knobs struct {
		Messages   int            `json:"messages"`
		FailOn     int            `json:"fail-on"`
		FailTimes  int            `json:"fail-times"`
		OnFail     string         `json:"on-fail"`
		Limit      runs.KnobValue `json:"limit"`
		InFlight   int            `json:"in-flight"`
		DeadLetter bool           `json:"dead-letter"`
	} `json:"knobs"`
	observed
}

type observed struct {
	Calls         []int         `json:"calls"`
	Order         []int         `json:"order"`
	AcquiredCount []runs.OptInt `json:"x-acquired-count"`
	DeliveryCount []runs.OptInt `json:"x-delivery-count"`
	DeadLetters   []int         `json:"dead_letters"`
	Reason        string        `json:"reason"`
}

func TestTheRulesOf43ReproduceEveryRealTrace(t *testing.T) {
	data, err := os.ReadFile("testdata/rabbitmq-4.3.5.jsonl")
	if err != nil || bytes.Count(data, []byte("\n")) != 60 {
		t.Fatalf("want 60 traces: %v", err)
	}
	for line := range bytes.Lines(data) {
		var want trace
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		t.Run(fmt.Sprint(want.Knobs), func(t *testing.T) {
			if got := replay(startClient(t, queue.Rules43), want); !reflect.DeepEqual(got, want.observed) {
				t.Errorf("got  %+v\nwant %+v", got, want.observed)
			}
		})
	}
}

func header(d amqp.Delivery, name string) runs.OptInt {
	n, present := d.Headers[name].(int64)
	return runs.OptInt{N: int(n), Set: present}
}

func number(d amqp.Delivery) int {
	n, _ := strconv.Atoi(string(d.Body))
	return n
}

// replay takes only the knobs from a trace, and consumes until the queue has nothing left.
func replay(c *client, t trace) observed {
	knobs, arguments := t.Knobs, amqp.Table{}
	if limit, err := strconv.Atoi(string(knobs.Limit)); err == nil {
		arguments["x-delivery-limit"] = limit
	} else if knobs.Limit == "none" {
		arguments["x-delivery-limit"] = -1
	}
	if c.declare("dead", "quorum", nil); knobs.DeadLetter {
		arguments["x-dead-letter-exchange"], arguments["x-dead-letter-routing-key"] = "", "dead"
	}
	c.declare("work", "quorum", arguments)
	c.publish("work", knobs.Messages)

	got := observed{Order: []int{}, DeadLetters: []int{}}
	consumer := c.subscribe("work", knobs.InFlight, nil)
	for d, ok := consumer.next(); ok; d, ok = consumer.next() {
		got.Calls = append(got.Calls, number(d))
		if number(d) == knobs.FailOn {
			got.AcquiredCount = append(got.AcquiredCount, header(d, "x-acquired-count"))
			got.DeliveryCount = append(got.DeliveryCount, header(d, "x-delivery-count"))
		}
		switch {
		case number(d) != knobs.FailOn || len(got.AcquiredCount) > knobs.FailTimes:
			got.Order = append(got.Order, number(d))
			c.must(d.Ack(false))
		case knobs.OnFail == "crash":
			c.must(consumer.conn.Close())
			consumer = c.subscribe("work", knobs.InFlight, nil)
		case knobs.OnFail == "reject":
			c.must(d.Reject(true))
		default:
			c.must(d.Nack(false, knobs.OnFail == "nack"))
		}
	}
	letters := c.subscribe("dead", 0, nil)
	for d, ok := letters.next(); ok; d, ok = letters.next() {
		got.DeadLetters = append(got.DeadLetters, number(d))
		got.Reason, _ = d.Headers["x-death"].([]any)[0].(amqp.Table)["reason"].(string)
		c.must(d.Ack(false))
	}
	return got
}
