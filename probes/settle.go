package probes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

const (
	checkInterval   = 5 * time.Millisecond
	observeInterval = 200 * time.Millisecond
	// lull is how long handlers rest before the broker is asked about messages
	// that have no fate. It only prompts the question: silence settles nothing.
	lull = 100 * time.Millisecond
)

// settle waits until the broker has nothing left for any reader that is present and,
// in the first pass, every message has a fate. Later passes ask what is still there,
// so messages that never come are their answer.
func (e *engine) settle(ctx context.Context, st step) error {
	var unsettled, absent []*crew
	for _, c := range e.crews {
		switch members := slices.DeleteFunc(e.team(st.reader), func(m *member) bool { return m.crew != c }); {
		case slices.ContainsFunc(members, func(m *member) bool { return m.present }):
			unsettled = append(unsettled, c)
		case len(members) > 0:
			absent = append(absent, c)
		}
	}
	e.announce("handling")
	err := e.letTimePass(ctx, func() (done bool, err error) {
		unsettled = slices.DeleteFunc(unsettled, func(c *crew) (settled bool) {
			if err == nil {
				settled, err = e.trySettle(ctx, c)
			}
			return settled
		})
		return len(unsettled) == 0, err
	})
	if err != nil {
		return err
	}
	return e.auditIdle(ctx, absent)
}

func (e *engine) wait(ctx context.Context, st step) error {
	e.announce("waiting " + spell(st.length))
	until := time.Now().Add(st.length)
	return e.letTimePass(ctx, func() (bool, error) { return !time.Now().Before(until), nil })
}

// letTimePass runs the handlers and watches the broker until done says so. The handlers then stay running.
func (e *engine) letTimePass(ctx context.Context, done func() (bool, error)) error {
	e.runHandlers(ctx)
	check, observe := time.NewTicker(checkInterval), time.NewTicker(observeInterval)
	defer check.Stop()
	defer observe.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-observe.C:
			if err := e.observe(ctx); err != nil {
				return err
			}
		case <-check.C:
			if finished, err := done(); finished || err != nil {
				return err
			}
			check.Reset(e.checkPause())
		}
	}
}

// checkPause grows with the run's age. A short run ends promptly, and a long loop is not woken for nothing.
func (e *engine) checkPause() time.Duration {
	return min(max(e.journal.Elapsed()/50, checkInterval), lull/2)
}

func (e *engine) observe(ctx context.Context) error {
	asked := e.journal.Elapsed()
	for _, c := range e.crews {
		if err := e.inTurn(ctx, c.reader.Observe); err != nil {
			return err
		}
	}
	if err := e.denial(); err != nil {
		return err
	}
	e.lastAnswered, e.lastAsked = e.lastAsked, asked
	return e.survey(ctx)
}

func (e *engine) trySettle(ctx context.Context, c *crew) (bool, error) {
	before := c.currentActivity()
	// A message that storage has lost counts as resolved, although a consumer may have fetched it in time.
	prompt := e.allResolved(c) && !e.tally.Plan.Prunes
	if before.busy > 0 || !prompt && (time.Since(before.lastAnswer) < lull || time.Since(c.lastAudit) < lull) {
		return false, nil
	}
	audit, err := e.audit(ctx, c)
	c.lastAudit = time.Now()
	if err != nil || c.currentActivity() != before {
		return false, err
	}
	e.recordVerdicts(audit)
	finished := audit.Drained && (e.allResolved(c) || e.tally.Pass().Name != "")
	if !finished && !e.atStandstill(c) {
		return false, nil
	}
	e.recordAudit(c, audit)
	return true, nil
}

func (e *engine) allResolved(c *crew) bool {
	e.tally.CatchUp(e.journal)
	return e.tally.Pass().Reader(c.name).Resolved() == e.tally.Published
}

// atStandstill is true where all that is left lies in partitions that a stop or a pause has halted.
func (e *engine) atStandstill(c *crew) bool {
	open, reader := e.openMessages(c), e.tally.Pass().Reader(c.name)
	return len(open) > 0 && !slices.ContainsFunc(open, func(m brokers.Message) bool { return !reader.Halted(m.Partition) })
}

// closingAudit gathers the evidence for a run that was ended before it settled.
func (e *engine) closingAudit(ctx context.Context) error {
	e.announce("reading the evidence")
	if e.tally.CatchUp(e.journal); e.tally.Published == 0 {
		return nil
	}
	return e.auditIdle(ctx, e.crews)
}

// auditIdle is for readers with no handler running, so one answer is enough.
func (e *engine) auditIdle(ctx context.Context, crews []*crew) error {
	for _, c := range crews {
		audit, err := e.audit(ctx, c)
		if err != nil {
			return fmt.Errorf("reading the evidence: %w", err)
		}
		e.recordVerdicts(audit)
		e.recordAudit(c, audit)
	}
	return nil
}

func (e *engine) audit(ctx context.Context, c *crew) (audit brokers.Audit, err error) {
	if err := e.survey(ctx); err != nil {
		return audit, err
	}
	open := e.openMessages(c)
	err = e.inTurn(ctx, func(ctx context.Context) error {
		audit, err = c.reader.Audit(ctx, open)
		return err
	})
	// Messages that a user may not publish or receive would otherwise look dropped.
	return audit, cmp.Or(err, e.denial())
}

func (e *engine) recordVerdicts(audit brokers.Audit) {
	for _, verdict := range audit.Verdicts {
		e.journal.Record(verdict)
	}
}

func (e *engine) recordAudit(c *crew, audit brokers.Audit) {
	e.journal.Record(runs.Event{Kind: runs.KindAudit, Reader: c.name, Drained: audit.Drained, Text: audit.Evidence})
}

// openMessages lists the messages that a reader is owed and that have no fate yet.
func (e *engine) openMessages(c *crew) []brokers.Message {
	return e.storedMessages(func(number int) bool {
		pass := e.tally.Pass()
		progress := pass.Reader(c.name).Progress(number)
		return (pass.Name == "" || progress.Attempts > 0) && !progress.Resolved()
	})
}

// storedMessages lists the wanted ones among those that the broker has confirmed and not removed.
func (e *engine) storedMessages(wanted func(number int) bool) (messages []brokers.Message) {
	e.tally.CatchUp(e.journal)
	for i := range e.plan.settings.messages {
		number := e.plan.settings.firstMessage + i
		if at := e.tally.Placement(number); at.Stored && at.Removed == "" && wanted(number) {
			messages = append(messages, brokers.Message{Number: number, Key: at.Key, Tombstone: at.Tombstone, Partition: at.Partition, Offset: at.Offset})
		}
	}
	return messages
}
