package runs

import (
	"cmp"
	"slices"
)

// GaugeMessages names the gauge that counts the distinct messages of a tap or a watch, those that never
// got a number included.
const GaugeMessages = "messages seen"

// GaugePrivate names the gauge of a tap that counts replies, heartbeats and the like, which are no work.
const GaugePrivate = "private messages"

// Judgement is the outcome of a check of the user's consumer.
type Judgement struct {
	// Verdict is Passed, Failed or Inconclusive.
	Verdict string `json:"verdict"`
	// Finding says what became of the message. It is empty in the files of older releases.
	Finding string `json:"finding,omitempty"`
	Reason  string `json:"reason"`
}

// Event is the judgement as the journal has it.
func (j Judgement) Event() Event {
	return Event{Kind: KindJudgement, Name: j.Verdict, Finding: j.Finding, Text: j.Reason}
}

// The findings of a check.
const (
	FindingDeadLettered = "dead-lettered" // it was read back from a queue that the app or the broker put it in
	FindingExhausted    = "exhausted"     // the broker gave up at its limit
	FindingTerminated   = "terminated"    // the app told the broker to give up
	FindingLoops        = "loops"         // it keeps coming back
	FindingBlocks       = "blocks"        // the messages behind it wait
	FindingCrashLoop    = "crash-loop"    // the app ends over it, and gets it again at each start
	FindingLost         = "lost"          // it is gone, or was acknowledged, and no copy is kept
	FindingRedone       = "redone"        // it came again after the app was killed
	FindingUnknown      = "unknown"
)

// The verdicts of a check.
const (
	Passed       = "pass"
	Failed       = "fail"
	Inconclusive = "inconclusive"
)

// addObserved completes the result of a tap, a watch or a check with what only those runs have.
func (t *Tally) addObserved(result *Result, pass *Pass) {
	result.Check = t.Judgement
	result.Terms = t.Terms
	result.IdleMillis = 0 // it is measured only for consumers that take one message at a time
	for _, consumer := range t.Consumers {
		for _, answer := range consumer.Answers {
			put(&result.Answers, answer.Verb, result.Answers[answer.Verb]+answer.Count)
		}
	}
	if t.Plan.Open {
		t.addUnnumbered(result, pass)
		result.Failing = t.mostAttempted(pass)
		result.Sight = t.finalSight(*result)
		result.ByQueue = t.queueResults()
	}
}

// queueResults lists the queues that have had an answer, as their first consumers joined. The plan of a tap has
// its storage, and that of a watch has not.
func (t *Tally) queueResults() (all []QueueResult) {
	if t.Plan.Storage == "" {
		return nil
	}
	for _, consumer := range t.Consumers {
		for _, answer := range consumer.Answers {
			i := slices.IndexFunc(all, func(queue QueueResult) bool { return queue.Queue == consumer.Team })
			if i < 0 {
				i = len(all)
				all = append(all, QueueResult{Queue: consumer.Team, Answers: Counters{}})
			}
			all[i].Answers[answer.Verb] += answer.Count
		}
	}
	return all
}

// addUnnumbered corrects the result of a tap or a watch for the messages that were only counted.
func (t *Tally) addUnnumbered(result *Result, pass *Pass) {
	// Only a sample of the messages has numbers, so their order, and lists of them, say nothing.
	result.Order = []int{}
	result.InOrder = true
	result.Unhandled = nil

	result.Handled += pass.unnumberedHandles
	result.Handles += pass.unnumberedHandles
	if pass.unnumberedHandles > 0 {
		result.Fates[Handled] += pass.unnumberedHandles
	}

	// What is left was seen, but neither numbered nor acknowledged.
	accountedFor := t.Plan.Messages + pass.unnumberedHandles
	if rest := result.Gauges[GaugeMessages] - accountedFor; rest > 0 {
		result.Fates[Unknown] += rest
	}
}

// mostAttempted describes the failed message with the most attempts, or returns nil if none failed.
// In a tap or a watch it takes the place of the message that an experiment sets to fail.
func (t *Tally) mostAttempted(pass *Pass) *Failing {
	reader := itemAt(pass.Readers, 0)
	if reader == nil || len(reader.Troubled) == 0 {
		return nil
	}
	message := slices.MaxFunc(reader.Troubled, func(a, b int) int {
		return cmp.Compare(reader.Progress(a).Attempts, reader.Progress(b).Attempts)
	})
	return &Failing{
		Message:  message,
		ID:       t.Placement(message).ID,
		Attempts: reader.Progress(message).Attempts,
		Fate:     t.Fate(reader, message),
		Evidence: t.Evidence(reader, message),
		Counters: reader.Counters(message),
	}
}
