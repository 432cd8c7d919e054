package cause

import (
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// The files named app*.go explain what a check or a tap has found in the user's own app. No knob is a remedy there,
// so each cause says what to change in the app. Its name is that of the same cause in an experiment, if there is one.

// appCase is what the journal shows of the message that a finding is about.
type appCase struct {
	product string
	finding string
	rules   runs.Rules
	storage runs.Storage

	attempts int
	verb     string // of the latest answer
	// isHeld is true if the latest delivery has had no answer.
	isHeld   bool
	evidence string
	// isGivenUp is true if it will not come again.
	isGivenUp bool
	// hasDeadLetterExchange is true if its queue is known to have one.
	hasDeadLetterExchange bool
	// harmsGoods is true if good messages were given up with it.
	harmsGoods bool
	// failsAnyway is true if the verdict is a fail, although the message is accounted for.
	failsAnyway bool

	wasKilled bool
	// waitAfterKill is the time until it came again.
	waitAfterKill time.Duration
}

// isAppCheck is true of a check whose app has brought its own queues. That has the product's name for its setup.
func isAppCheck(header runs.Header) bool {
	return header.Kind == runs.Check && strings.EqualFold(header.Setup, header.Broker.Product)
}

// causesOfAppCheck explains the finding.
func causesOfAppCheck(run runs.Run, tally *runs.Tally) []runs.Cause {
	readers := tally.FirstPass().Readers
	if tally.Judgement == nil || len(readers) == 0 {
		return []runs.Cause{}
	}
	reader := readers[0]
	message := tally.Plan.FailOn.N
	c := appCase{
		product:  run.Broker.Product,
		finding:  tally.Judgement.Finding,
		rules:    reader.Rules,
		storage:  tally.Plan.Storage,
		attempts: reader.Progress(message).Attempts,
		evidence: tally.Evidence(reader, message),
	}
	fate := tally.Fate(reader, message)
	c.isGivenUp = reader.Progress(message).Resolved() && fate != runs.Looping && fate != runs.Blocking
	c.hasDeadLetterExchange = strings.Contains(tally.Terms, "its dead letters go to")
	isAccountedFor := c.found(runs.FindingDeadLettered, runs.FindingExhausted, runs.FindingTerminated)
	c.failsAnyway = isAccountedFor && tally.Judgement.Verdict == runs.Failed
	c.harmsGoods = c.failsAnyway && run.Result.Handled < tally.Plan.Messages-1

	var killedAt time.Duration
	for _, e := range run.EventList().All() {
		switch {
		case e.Kind == runs.KindStep && e.Name == runs.StepKill:
			c.wasKilled = true
			killedAt = e.At()
		case !e.Message.Is(message):
		case e.Kind == runs.KindDeliver:
			c.isHeld = true
			if c.wasKilled && c.waitAfterKill == 0 {
				c.waitAfterKill = e.At() - killedAt
			}
		case e.Verb != "":
			c.isHeld = false
			c.verb = e.Verb
		}
	}
	return explainApp(c, []int{message})
}

// risks gives, for each warning by which a tap reports one, the case that a check would find.
var risks = map[string]appCase{
	runs.WarningCrashLoop:   {finding: runs.FindingCrashLoop},
	runs.WarningRetryCycle:  {finding: runs.FindingLoops, verb: verbNoRequeue},
	runs.WarningRetriedSeek: {finding: runs.FindingBlocks, verb: verbSeekBack},
	runs.WarningAutoAck:     {finding: runs.FindingLost, verb: verbAutoAcked},
	runs.WarningDiscard:     {finding: runs.FindingLost, verb: verbNoRequeue},
	runs.WarningCommitPast:  {finding: runs.FindingLost, verb: verbCommit},
}

// withRisksOfTap puts the cause of each risk that a tap has warned of in the place of any other for its symptom.
func withRisksOfTap(run runs.Run, others []runs.Cause) []runs.Cause {
	causes := []runs.Cause{}
	for _, warning := range runs.InForce(run.Result.Warnings) {
		if c, isRisk := risks[warning.Name]; isRisk {
			c.product = run.Broker.Product
			causes = append(causes, explainApp(c, []int{})...)
		}
	}
	isRepeat := func(c runs.Cause) bool { return c.Symptom == string(loop) || c.Symptom == string(block) }
	if slices.ContainsFunc(causes, isRepeat) {
		others = slices.DeleteFunc(others, isRepeat)
	}
	return append(others, causes...)
}
