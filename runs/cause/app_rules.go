package cause

import (
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

// The verbs of a proxy's journal that tell one cause from another. A verb may have more words before these.
const (
	verbAutoAcked  = "auto-ack"
	verbAcked      = "ack"
	verbCommit     = "commit"
	verbNoRequeue  = "no requeue"
	verbSeekBack   = "seek"
	verbPassedOver = "passed over"
	verbNoAnswer   = "no answer"
)

// appRules lists the causes in an app. The first that fits is the cause.
func appRules() []appRule { return slices.Concat(appLoops(), appLosses(), appEndings()) }

// wasAcked compares the whole verb, since a nack ends in "ack" too.
func (c appCase) wasAcked() bool {
	return c.verb == verbAcked || c.verb == verbCommit || c.verb == "accept"
}

// appRule is one cause in an app.
type appRule struct {
	name    string
	symptom symptom
	fits    func(appCase) bool
	explain func(appCase) explanation
}

func (c appCase) found(findings ...string) bool { return slices.Contains(findings, c.finding) }

func (c appCase) answered(verbs ...string) bool {
	return slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasSuffix(c.verb, verb) })
}

// on chooses the words for the product.
func (c appCase) on(rabbitMQ, kafka, nats string) string {
	return map[string]string{"RabbitMQ": rabbitMQ, "Kafka": kafka, "NATS": nats}[c.product]
}

// keepFailures is the remedy that ends a failure and keeps its message.
func (c appCase) keepFailures() string {
	if c.product == "Kafka" && c.rules.Limit.Set {
		return "catch the error, and answer with release or reject"
	}
	return c.on(
		"catch the error and send reject without requeue, on a queue with x-dead-letter-exchange",
		"catch the error, produce the record to a dead-letter topic, and commit once that is confirmed",
		"catch the error and send nak or term, on a consumer with max_deliver",
	)
}

// explainApp gives the cause of the first rule that fits, or nothing.
func explainApp(c appCase, messages []int) []runs.Cause {
	for _, rule := range appRules() {
		if rule.fits(c) {
			said := rule.explain(c)
			return []runs.Cause{{
				Name: rule.name, Symptom: string(rule.symptom), Text: said.why, Messages: messages,
				Try: runs.Knobs{}, Remedy: said.remedy, Price: said.price,
			}}
		}
	}
	return []runs.Cause{}
}

func (c appCase) timeout() string { return report.Lapse(c.rules.TimeoutMillis) }
