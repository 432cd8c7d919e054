package bullmq

import (
	"cmp"
	"fmt"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/internal/parse"
	"ackscope/internal/product"
)

const (
	// endlessAttempts stands for no limit, which BullMQ does not have.
	endlessAttempts = 2 * parse.MaxCount
	// shortestLock leaves a worker time to renew it.
	shortestLock = 100 * time.Millisecond
)

// stalledIntervalKnob is stored as SessionTimeout, since it too decides how soon a dead consumer is noticed.
var stalledIntervalKnob = brokers.Knob{
	Name: "stalled-interval", Default: "default", Native: "stalledInterval",
	Definition: &brokers.KnobDefinition{
		Meaning: "how often the workers look for jobs that have lost their lock",
		Group:   product.ConsumerKnobs,
		Choices: []string{"default", "500ms", "2s", "5s"},
		After:   "ack-timeout",
		Rare:    true,
		Parse: func(s *brokers.Settings, text string) (string, error) {
			return parse.DurationOrWord(&s.SessionTimeout, text, 50*time.Millisecond, "default")
		},
	},
}

var maxStalledKnob = product.Knob[int]{
	Name: "max-stalled", Default: "1", Native: "maxStalledCount",
	Help: brokers.KnobDefinition{
		Meaning:    "how often a job that has lost its lock is run again",
		Group:      product.ConsumerKnobs,
		Choices:    []string{"0", "1", "3", "10"},
		OtherNames: []string{"maxStalledCount"},
		After:      stalledIntervalKnob.Name,
		Rare:       true,
	},
	Parse: func(into *int, text string) (string, error) { return parse.Number(into, text, 0, parse.MaxCount) },
}

// blockingKnob is true for a handler that blocks.
var blockingKnob = product.Knob[bool]{
	Name: "handler", Default: "async", Native: "await, or synchronous code",
	Help: brokers.KnobDefinition{
		Meaning: "whether the work blocks the worker's event loop",
		Group:   product.ConsumerKnobs,
		Choices: []string{"async", "blocking"},
		After:   maxStalledKnob.Name,
		Rare:    true,
	},
	Parse: func(into *bool, text string) (string, error) { return parse.Either(into, text, "async", "blocking") },
}

func conflict(settings brokers.Settings) (knob, why string) {
	switch limit := settings.Limit.Count; {
	case limit.Set && limit.N < 1:
		return "limit", fmt.Sprintf(
			"limit is %d, but a job has at least one attempt; set it to 1 or more, or to none",
			limit.N,
		)
	case settings.AckTimeout > 0 && settings.AckTimeout < shortestLock:
		return "ack-timeout", fmt.Sprintf("a worker cannot renew a lock of %s in time; set ack-timeout to %s or more",
			settings.AckTimeout, shortestLock)
	case blockingKnob.In(settings) && settings.InFlight > 1:
		return "in-flight", "a blocked event loop runs one handler at a time; set in-flight to 1, or handler to async"
	}
	return "", ""
}

// jobOptions are the knobs that the producer gives each job.
func jobOptions(settings brokers.Settings) library.JobOptions {
	options := library.JobOptions{Attempts: settings.Limit.Count.N, BackoffMillis: settings.RetryDelay.Milliseconds()}
	if settings.Limit.None {
		options.Attempts = endlessAttempts
	}
	return options
}

func workerOptions(name string, settings brokers.Settings) library.WorkerOptions {
	return library.WorkerOptions{
		Name:                  name,
		Concurrency:           cmp.Or(settings.InFlight, 1),
		LockMillis:            settings.AckTimeout.Milliseconds(),
		StalledIntervalMillis: settings.SessionTimeout.Milliseconds(),
		MaxStalledCount:       maxStalledKnob.In(settings),
		Blocks:                blockingKnob.In(settings),
	}
}
