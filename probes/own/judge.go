package own

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/runs/witness"
)

// conclude records the evidence and the judgement.
func (t *trial) conclude(ctx context.Context, ended runs.Ending) error {
	var audit brokers.Audit
	if err := ask(ctx, func(ctx context.Context) (err error) {
		audit, err = t.reader.Audit(ctx, nil)
		return err
	}); err != nil {
		return err
	}
	// The broker's figures leave out what the user's consumer holds, so they do not show that an open message is gone.
	if len(t.open()) > 0 {
		audit.Drained, audit.Evidence = false, "the broker had not given up on it, and no ack had put an end to it"
	}
	t.journal.Record(runs.Event{Kind: runs.KindAudit, Reader: witness.Reader, Drained: audit.Drained, Text: audit.Evidence})
	if ended != runs.Cancelled {
		verdict, reason := t.judge(audit)
		t.journal.Record(runs.Event{Kind: runs.KindJudgement, Name: verdict, Text: reason + "."})
	}
	return nil
}

func (t *trial) judge(audit brokers.Audit) (verdict, reason string) {
	fate, progress, verbs := t.fateOf(t.poison()), t.progress(t.poison()), t.answersTo(t.poison())
	attempts, gaveUp := report.Count(progress.Attempts, "attempt"), fate == runs.DeadLettered || fate == runs.Exhausted || fate == runs.Terminated
	lost, waiting := t.goodMessages()
	caveat := t.host.Caveat(verbs)
	switch {
	case !t.attended:
		return runs.Inconclusive, "the consumer never attached" + t.falseStarts() + "; it must read the queue ACKSCOPE_QUEUE at ACKSCOPE_URL"
	case t.loops() && progress.Failures == 0:
		return runs.Failed, fmt.Sprintf("the poison loops: it came %s although it was acknowledged, so the consumer publishes copies, which no limit counts", report.Count(progress.Attempts, "time"))
	case t.loops():
		return runs.Failed, fmt.Sprintf("the poison loops: it came %s, and was answered with %s", report.Count(progress.Attempts, "time"), verbs[len(verbs)-1])
	case fate == runs.Dropped:
		return runs.Failed, "the poison was silently dropped after " + attempts
	case verbs[0] == witness.VerbAutoAck:
		return runs.Failed, "the poison was silently dropped: with auto-ack, the broker forgets each message before the handler has seen it"
	case len(lost) > 0:
		return runs.Failed, fmt.Sprintf("good messages were lost with the poison: #%s ended %s%s", report.Ranges(lost), t.fateOf(lost[0]), t.whyLost(lost[0]))
	case fate == runs.Handled && t.witness.Foreign() > 0:
		return runs.Inconclusive, fmt.Sprintf("the consumer acknowledged the poison, and then got %s that the check did not publish: it may be retrying with copies, which no limit counts", report.Count(t.witness.Foreign(), "message"))
	case fate == runs.Handled && progress.Attempts == 1:
		return runs.Inconclusive, fmt.Sprintf("the consumer never failed on the poison, and answered it with %s; give it one that fails, or stop it from swallowing the error", verbs[0])
	case fate == runs.Handled:
		return runs.Inconclusive, fmt.Sprintf("the consumer acknowledged the poison after %s, and nobody can see what it did with it", attempts)
	case fate == runs.Unknown:
		return runs.Inconclusive, "the poison's fate is unknown: " + t.tally.Evidence(t.theReader(), t.poison())
	case !gaveUp && progress.Attempts == 0 && !t.wasOutWithoutAWord():
		return runs.Inconclusive, "the consumer never got to the poison within the budget, so it never failed on it"
	case (!gaveUp || len(waiting) > 0) && t.isAtWork():
		return runs.Inconclusive, fmt.Sprintf("the consumer was still at work when the budget of %s ran out; give it longer with --set budget=TIME", t.Plan.Budget())
	case !gaveUp && len(waiting) == 0:
		return runs.Failed, "the poison blocks: it was neither handled nor given up on within the budget"
	case !gaveUp:
		return runs.Failed, fmt.Sprintf("the poison blocks: it was neither handled nor given up on within the budget, and %s waited", report.Count(len(waiting), "good message"))
	case len(waiting) > 0:
		return runs.Failed, fmt.Sprintf("the poison was %s, but the good messages #%s were not handled within the budget", fate, report.Ranges(waiting))
	case !audit.Drained && t.Plan.Setup().BlindAcks:
		return runs.Failed, fmt.Sprintf("the poison was %s, but the broker did not take every ack: %s", fate, audit.Evidence)
	case caveat.Unsafe:
		return runs.Failed, fmt.Sprintf("the poison was %s after %s %s", fate, attempts, caveat.Text)
	}
	reason = fmt.Sprintf("the poison was %s after %s, and all %d good messages were handled", fate, attempts, goodCopies)
	if len(t.published) == 1 {
		reason = fmt.Sprintf("the poison was %s after %s; with no --good, it had no neighbours to harm", fate, attempts)
	}
	if caveat.Text != "" {
		reason += ". " + caveat.Text
	}
	if verbs[len(verbs)-1] == witness.VerbLost {
		reason += ". The consumer lost its channel over it, which counts against every message that it has prefetched too"
	}
	return runs.Passed, reason
}

// loops holds between an ack and the next copy too, if the consumer publishes the poison again and again.
func (t *trial) loops() bool {
	return t.fateOf(t.poison()) == runs.Looping || t.progress(t.poison()).Handles > runs.DetailedAttempts
}

func (t *trial) falseStarts() string {
	if times, last := t.Command.endings(); times > 0 {
		return fmt.Sprintf(", and its command ended %s (%s)", report.Count(times, "time"), last)
	}
	return ""
}

func (t *trial) whyLost(message int) string {
	if slices.Contains(t.answersTo(message), witness.VerbLost) {
		return ", as they were prefetched each time that the consumer lost its channel"
	}
	return ""
}

// isAtWork tells a slow consumer from one that has stopped: it has not been silent for far longer than it was between two answers.
func (t *trial) isAtWork() bool {
	var last, longestGap time.Duration
	for _, e := range t.journal.Since(0) {
		if e.Kind == runs.KindDeliver && last == 0 {
			last = e.At()
		} else if e.Kind == runs.KindAck || e.Kind == runs.KindFail || e.Kind == runs.KindRepeat {
			last, longestGap = e.At(), max(longestGap, e.At()-last)
		}
	}
	return t.journal.Elapsed()-last < max(3*longestGap, quiet)
}

// wasOutWithoutAWord is for a broker that tells of no delivery: all before the poison was handled, and some message awaits an ack.
func (t *trial) wasOutWithoutAWord() bool {
	awaited := slices.ContainsFunc(t.tally.Pass().Gauges, func(g runs.Gauge) bool { return g.Name == brokers.GaugeAckPending && g.Value > 0 })
	return awaited && t.open()[0].Number == t.poison()
}

func (t *trial) goodMessages() (lost, waiting []int) {
	for _, m := range t.published {
		switch {
		case m.Number == t.poison() || t.fateOf(m.Number) == runs.Handled:
		case t.progress(m.Number).Resolved():
			lost = append(lost, m.Number)
		default:
			waiting = append(waiting, m.Number)
		}
	}
	return lost, waiting
}

// answersTo lists the verbs that a message met, in order. It is never empty.
func (t *trial) answersTo(message int) (verbs []string) {
	for _, e := range t.journal.Since(0) {
		if e.Message.Is(message) && e.Verb != "" {
			verbs = append(verbs, e.Verb)
		}
	}
	if verbs == nil {
		return []string{"nothing"}
	}
	return verbs
}
