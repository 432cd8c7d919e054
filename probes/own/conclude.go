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

// scope follows every verdict, since the queue's own settings decide a poison's fate as much as the consumer does.
const scope = "This holds for ackscope's queue; the one that your app would declare was not tested."

// conclude records the broker's closing figures, the end of the run's evidence, and the judgement.
func (t *trial) conclude(ctx context.Context, ended runs.Ending) error {
	closing, err := t.closingAudit(ctx)
	if err != nil {
		return err
	}
	t.journal.Record(audit.Event(witness.Reader, closing))
	if ended != runs.Cancelled {
		verdict, reason := t.gather(ended, closing).judge()
		t.journal.Record(runs.Event{Kind: runs.KindJudgement, Name: verdict, Text: reason + ". " + scope})
	}
	return nil
}

// closingAudit runs with the witness closed and the user's consumer still going. If that does anything meanwhile, the
// broker's figures are of a later moment than the journal, and show nothing about the messages that it has open.
func (t *trial) closingAudit(ctx context.Context) (found brokers.Audit, _ error) {
	isStill := func() bool { return t.witness.Activity() == t.activityAtClose }
	whileStill := func(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
		found, err := audit.Final(t.reader)(ctx, open)
		if !isStill() {
			found = brokers.Audit{Evidence: "the consumer was still being sent messages at the end"}
		}
		return found, err
	}
	err := ask(ctx, func(ctx context.Context) (err error) {
		found, err = audit.Closing(ctx, whileStill, t.open, t.journal.Record)
		return err
	})
	return found, err
}

// gather puts all that the verdict rests on in one value.
func (t *trial) gather(ended runs.Ending, closing brokers.Audit) evidence {
	// The fates are those of a run that has ended, so that the closing audit bears on them.
	final := runs.Fold(append(t.journal.Since(0), runs.Event{Kind: runs.KindEnd, Ended: ended}))
	reader, poison := final.Pass().Readers[0], t.poison()
	e := evidence{
		budget: t.Plan.Budget(), goods: len(t.published) - 1, tolerated: reader.Rules.Tolerated(),
		settled: ended == runs.Settled && closing.Drained, closing: closing.Evidence, doubt: final.Result().Doubt(),
		attended: t.attended, atWork: t.isAtWork(),
		fate: final.Fate(reader, poison), fateEvidence: final.Evidence(reader, poison),
		attempts: reader.Progress(poison).Attempts, verbs: t.answersTo(poison), outUnanswered: t.wasOutWithoutAWord(),
		copies: t.witness.Copies(), revived: t.cameAfterItsVerdict(poison), foreign: t.witness.Foreign(),
	}
	e.restarts, e.lastExit = t.Command.endings()
	e.caveat = t.host.Caveat(e.verbs)
	e.lost, e.waiting = t.goodMessages()
	if len(e.lost) > 0 {
		e.lostTo, e.lostWithChannel = t.fateOf(e.lost[0]), slices.Contains(t.answersTo(e.lost[0]), witness.VerbLost)
	}
	return e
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
	open := t.open()
	return awaited && len(open) > 0 && open[0].Number == t.poison()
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

// cameAfterItsVerdict reports whether a message was delivered once the broker had given up on it, which only a copy can be.
func (t *trial) cameAfterItsVerdict(message int) bool {
	judged := false
	for _, e := range t.journal.Since(0) {
		if !e.Message.Is(message) {
			continue
		}
		if judged && e.Kind == runs.KindDeliver {
			return true
		}
		judged = judged || e.Kind == runs.KindVerdict
	}
	return false
}
