package sqs

import (
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/parse"
	"ackscope/internal/product"
)

// The limits that AWS documents. ElasticMQ enforces only some, so the plan holds every run to them.
const (
	largestBatch      = 10
	mostReceives      = 1000
	longestVisibility = 12 * time.Hour
	shortestRetention = time.Minute
)

var inProgressKnob = adapter.InProgressKnob("ChangeMessageVisibility")

// ttlKnob is 0 for the default, which is four days.
var ttlKnob = product.Knob[time.Duration]{
	Name: "ttl", Default: "default", Native: "MessageRetentionPeriod",
	Help: brokers.KnobDefinition{
		Meaning: "how long a message may wait in the queue",
		Choices: []string{"default", "1m", "2m"},
		After:   "retention",
		Rare:    true,
	},
	Parse: func(into *time.Duration, text string) (string, error) {
		return parse.DurationOrWord(into, text, shortestRetention, "default")
	},
}

// conflict finds a value that SQS does not take.
func conflict(settings brokers.Settings) (knob, why string) {
	if limit := settings.Limit.Count; limit.Set && (limit.N < 1 || limit.N > mostReceives) {
		return "limit", fmt.Sprintf("limit is %d, but SQS takes a maxReceiveCount from 1 to %d; "+
			"set it to one of those, or to none for no dead-letter queue", limit.N, mostReceives)
	}
	if settings.InFlight > largestBatch {
		return "in-flight", fmt.Sprintf("in-flight is %d, but one receive gives at most %d messages; "+
			"set it to that or less", settings.InFlight, largestBatch)
	}
	for _, timeout := range []struct {
		knob   string
		length time.Duration
	}{{"ack-timeout", settings.AckTimeout}, {"retry-delay", settings.RetryDelay}} {
		if timeout.length%time.Second != 0 || timeout.length > longestVisibility {
			return timeout.knob, fmt.Sprintf("%s is %s, but a visibility timeout is whole seconds; set it from 1s to %s",
				timeout.knob, parse.Spell(timeout.length), parse.Spell(longestVisibility))
		}
	}
	if ttl := ttlKnob.In(settings); ttl%time.Second != 0 {
		return ttlKnob.Name, fmt.Sprintf("ttl is %s, but SQS counts whole seconds; round it", parse.Spell(ttl))
	}
	return "", ""
}

// seconds gives a time as SQS takes it.
func seconds(length time.Duration) int32 { return int32(length / time.Second) }
