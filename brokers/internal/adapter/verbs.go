package adapter

import (
	"fmt"
	"slices"

	"ackscope/brokers"
	"ackscope/runs"
)

// The verbs that several brokers have.
const (
	VerbRetry    = "retry"
	VerbSkip     = "skip"
	VerbSetAside = runs.VerbSetAside
	VerbHang     = runs.VerbHang
)

var crash = brokers.Verb{Name: "crash", Word: "crash", Means: "cut the connection, then come back", Then: brokers.Crashes}

// OffsetRetryDelay is the knob for the pause that an offset reader makes before it retries.
var OffsetRetryDelay = brokers.Knob{Name: "retry-delay", Default: "none", Native: "the consumer's own pause"}

// MessageVerbs are a broker's own answers for one message, and the two ways of giving none.
func MessageVerbs(own ...brokers.Verb) []brokers.Verb {
	return append(own, crash, brokers.Verb{Name: VerbHang, Word: VerbHang, Means: "never answer, and go on to the next"})
}

// OffsetVerbs are what a consumer that keeps an offset can do about a failure.
func OffsetVerbs(retryWord, retryMeans string, own ...brokers.Verb) []brokers.Verb {
	return slices.Concat([]brokers.Verb{
		{Name: VerbRetry, Word: retryWord, Means: retryMeans, Then: brokers.Retries, Opposite: VerbSkip},
		{Name: "stop", Word: "stop", Means: "halt the consumer", Then: brokers.Stops},
		{Name: VerbSkip, Word: VerbSkip, Means: "move the offset past it", Opposite: VerbRetry},
		{Name: VerbSetAside, Word: VerbSetAside, Means: "copy it elsewhere, and move past it"},
	}, own, []brokers.Verb{
		crash,
		{Name: VerbHang, Word: VerbHang, Means: "never answer, and so never go on", Then: brokers.Stalls},
	})
}

// Skipped is the verdict on a message that a consumer has moved its offset past.
func Skipped(reader string, message, offset int) runs.Event {
	return Verdict(reader, message, runs.Skipped, fmt.Sprintf("it failed at offset %d, and the consumer moved past it", offset))
}

// SetAside is the verdict on a message whose copy was found in a place such as "the retry topic".
func SetAside(reader string, message int, place string) runs.Event {
	verdict := Verdict(reader, message, runs.DeadLettered, "set aside: its copy was read back from "+place+", and the consumer moved past it")
	verdict.Verb = VerbSetAside
	return verdict
}
