package own

import (
	"context"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/audit"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// This file gathers what a check's verdict rests on, once the check has seen enough.

// verdictScope follows every verdict, since the queue's settings decide a poison's fate as much as the consumer does.
const verdictScope = "This holds for ackscope's queue; the one that your app would declare was not tested. " +
	"For that, name the product in the place of the setup."

// conclude journals the broker's closing figures and, unless the user stopped the check, the judgement.
func (c *checkRun) conclude(ctx context.Context, ended runs.Ending) error {
	closing, err := c.closingAudit(ctx)
	if err != nil {
		return err
	}
	c.journal.Record(audit.Event(witness.Reader, closing))
	if ended != runs.Cancelled {
		e := c.gatherEvidence(ended, closing)
		verdict, reason := e.judge()
		judgement := runs.Judgement{Verdict: verdict, Finding: e.finding(verdict), Reason: reason + ". " + verdictScope}
		c.journal.Record(judgement.Event())
	}
	return nil
}

// closingAudit runs with the witness closed and the user's consumer still going. If that does anything meanwhile, the
// broker's figures are of a later moment than the journal, and show nothing about the messages that it has open.
func (c *checkRun) closingAudit(ctx context.Context) (found brokers.Audit, _ error) {
	finalAudit := audit.Final(c.reader)
	unlessActive := func(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
		found, err := finalAudit(ctx, open)
		if c.witness.Activity() != c.activityAtClose {
			found = brokers.Audit{Evidence: "the consumer was still being sent messages at the end"}
		}
		return found, err
	}
	err := callBroker(ctx, func(ctx context.Context) (err error) {
		found, err = audit.Closing(ctx, unlessActive, c.openMessages, c.journal.Record)
		return err
	})
	return found, err
}

// gatherEvidence puts all that the verdict rests on in one value.
func (c *checkRun) gatherEvidence(ended runs.Ending, closing brokers.Audit) evidence {
	// The fates are those of a run that has ended, so that the closing audit bears on them.
	final := runs.Fold(append(c.journal.Since(0), runs.Event{Kind: runs.KindEnd, Ended: ended}))
	reader := final.Pass().Readers[0]
	poison := c.poison()
	e := evidence{
		budget:    c.Plan.Budget(),
		goods:     len(c.published) - 1,
		tolerated: reader.Rules.Tolerated(),

		settled: ended == runs.Settled && closing.Drained,
		closing: closing.Evidence,
		doubt:   final.Result().Doubt(),

		attached: c.attached,
		atWork:   c.isAtWork(),

		fate:            final.Fate(reader, poison),
		fateEvidence:    final.Evidence(reader, poison),
		attempts:        reader.Progress(poison).Attempts,
		verbs:           c.answersTo(poison),
		deliveredUnseen: c.poisonWasDeliveredUnseen(),

		copies:  c.witness.Copies(),
		revived: c.cameAfterItsVerdict(poison),
		foreign: c.witness.Foreign(),
	}
	e.restarts, e.lastExit = c.Command.endings()
	e.caveat = c.host.Caveat(e.verbs)
	e.lost, e.waiting = c.unhandledGoodMessages()
	if len(e.lost) > 0 {
		e.lostTo = c.fateOf(e.lost[0])
		e.lostWithChannel = slices.Contains(c.answersTo(e.lost[0]), witness.VerbLost)
	}
	return e
}

// isAtWork tells a slow consumer from one that has stopped. It is true unless the consumer has
// been silent for three times as long as it ever took over an answer.
func (c *checkRun) isAtWork() bool {
	// last is the time of the latest answer or, before any, of the first delivery.
	var last, longestGap time.Duration
	for _, event := range c.journal.EventList().All() {
		switch event.Kind {
		case runs.KindDeliver:
			if last == 0 {
				last = event.At()
			}
		case runs.KindAck, runs.KindFail, runs.KindRepeat:
			longestGap = max(longestGap, event.At()-last)
			last = event.At()
		}
	}
	return c.journal.Elapsed()-last < max(3*longestGap, quietPeriod)
}

// poisonWasDeliveredUnseen is for a broker that reports answers and no deliveries. The poison
// has been delivered if every message before it is done, and some message awaits an ack.
func (c *checkRun) poisonWasDeliveredUnseen() bool {
	awaitsAck := slices.ContainsFunc(c.tally.Pass().Gauges, func(gauge runs.Gauge) bool {
		return gauge.Name == brokers.GaugeAckPending && gauge.Value > 0
	})
	open := c.openMessages()
	return awaitsAck && len(open) > 0 && open[0].Number == c.poison()
}

// unhandledGoodMessages gives those that the broker is done with, and those that it still has.
func (c *checkRun) unhandledGoodMessages() (lost, waiting []int) {
	for _, m := range c.published {
		if m.Number == c.poison() || c.fateOf(m.Number) == runs.Handled {
			continue
		}
		if c.progressOf(m.Number).Resolved() {
			lost = append(lost, m.Number)
		} else {
			waiting = append(waiting, m.Number)
		}
	}
	return lost, waiting
}

// answersTo lists the verbs that a message met, in order. It is never empty: for none, it has "nothing".
func (c *checkRun) answersTo(message int) (verbs []string) {
	for _, event := range c.journal.EventList().All() {
		if event.Message.Is(message) && event.Verb != "" {
			verbs = append(verbs, event.Verb)
		}
	}
	if verbs == nil {
		return []string{"nothing"}
	}
	return verbs
}

// cameAfterItsVerdict reports whether a message was delivered after the broker had given up on it.
// Only a copy that the consumer has published can be.
func (c *checkRun) cameAfterItsVerdict(message int) bool {
	hasVerdict := false
	for _, event := range c.journal.EventList().All() {
		if !event.Message.Is(message) {
			continue
		}
		if event.Kind == runs.KindVerdict {
			hasVerdict = true
		} else if hasVerdict && event.Kind == runs.KindDeliver {
			return true
		}
	}
	return false
}
