package sqs

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// attributes are what a queue says of itself. On AWS its counts are approximate, and may lag by a minute.
type attributes struct {
	arn                        string
	isFIFO                     bool
	visible, inFlight, delayed int
	visibilityTimeout          time.Duration
	// limit is unset, and deadLetterQueue empty, if the queue has no redrive policy.
	limit           runs.OptInt
	deadLetterQueue string
}

// redrivePolicy is the JSON in the attribute of that name. Servers write the count as a number or as text.
type redrivePolicy struct {
	Target          string      `json:"deadLetterTargetArn"`
	MaxReceiveCount json.Number `json:"maxReceiveCount"`
}

func parseAttributes(values map[string]string) (attributes, error) {
	var unreadable error
	number := func(name, text string) int {
		n, err := strconv.Atoi(text)
		if err != nil {
			unreadable = fmt.Errorf("the queue's attribute %s is %q, which is no number", name, text)
		}
		return n
	}
	named := func(name string) int { return number(name, values[name]) }
	found := attributes{
		arn:               values["QueueArn"],
		isFIFO:            values["FifoQueue"] == "true",
		visible:           named("ApproximateNumberOfMessages"),
		inFlight:          named("ApproximateNumberOfMessagesNotVisible"),
		delayed:           named("ApproximateNumberOfMessagesDelayed"),
		visibilityTimeout: time.Duration(named("VisibilityTimeout")) * time.Second,
	}
	if text := values["RedrivePolicy"]; text != "" {
		var policy redrivePolicy
		if err := json.Unmarshal([]byte(text), &policy); err != nil {
			return attributes{}, fmt.Errorf("the queue's RedrivePolicy cannot be read: %w", err)
		}
		found.limit = runs.Int(number("maxReceiveCount", policy.MaxReceiveCount.String()))
		found.deadLetterQueue = policy.Target[strings.LastIndex(policy.Target, ":")+1:]
	}
	return found, unreadable
}

// stored counts all of the queue's messages.
func (a attributes) stored() int { return a.visible + a.inFlight + a.delayed }

func (a attributes) counts() string {
	return fmt.Sprintf("%d visible, %d in flight", a.visible, a.inFlight)
}

func (a attributes) rules() runs.Rules {
	return runs.Rules{
		Limit: a.limit, Deliveries: a.limit.N, TimeoutMillis: a.visibilityTimeout.Milliseconds(), InOrderByKey: a.isFIFO,
	}
}

func (a attributes) recordGauges(record func(runs.Event)) {
	record(adapter.Gauge("visible", a.visible))
	record(adapter.Gauge("in flight", a.inFlight))
}
