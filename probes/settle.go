package probes

import (
	"context"
	"fmt"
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

// settle waits until the broker has nothing left for any reader and, in the
// first pass, every message has a fate. Later passes ask what is still there,
// so messages that never come are their answer.
func (e *engine) settle(ctx context.Context) error {
	check, observe := time.NewTicker(checkInterval), time.NewTicker(observeInterval)
	defer check.Stop()
	defer observe.Stop()
	for unsettled := e.crews; len(unsettled) > 0; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-observe.C:
			if err := e.observe(ctx); err != nil {
				return err
			}
		case <-check.C:
			var still []*crew
			for _, c := range unsettled {
				settled, err := e.trySettle(ctx, c)
				if err != nil {
					return err
				}
				if !settled {
					still = append(still, c)
				}
			}
			unsettled = still
		}
	}
	return nil
}

func (e *engine) observe(ctx context.Context) error {
	for _, c := range e.crews {
		if err := call(ctx, c.reader.Observe); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) trySettle(ctx context.Context, c *crew) (bool, error) {
	before := c.currentActivity()
	resolved := e.allResolved(c)
	if before.busy > 0 || !resolved && (time.Since(before.lastAnswer) < lull || time.Since(c.lastAudit) < lull) {
		return false, nil
	}
	audit, err := e.audit(ctx, c)
	c.lastAudit = time.Now()
	if err != nil || c.currentActivity() != before {
		return false, err
	}
	e.recordVerdicts(audit)
	if firstPass := e.tally.Pass().Name == ""; !audit.Drained || firstPass && !e.allResolved(c) {
		return false, nil
	}
	e.recordAudit(c, audit)
	return true, nil
}

func (e *engine) allResolved(c *crew) bool {
	e.tally.CatchUp(e.journal)
	return e.tally.Pass().Reader(c.name).Resolved() == e.tally.Published
}

// closingAudit gathers the evidence for a run that was ended before it settled.
func (e *engine) closingAudit(ctx context.Context) error {
	e.announce("reading the evidence")
	if e.tally.CatchUp(e.journal); e.tally.Published == 0 {
		return nil
	}
	for _, c := range e.crews {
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
	open := e.openMessages(c)
	err = call(ctx, func(ctx context.Context) error {
		audit, err = c.reader.Audit(ctx, open)
		return err
	})
	return audit, err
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
	pass := e.tally.Pass()
	reader := pass.Reader(c.name)
	var open []brokers.Message
	for i := range e.plan.settings.messages {
		number := e.plan.settings.firstMessage + i
		stored, progress := e.tally.Placement(number), reader.Progress(number)
		if owed := pass.Name == "" || progress.Attempts > 0; owed && stored.Stored && !progress.Resolved() {
			open = append(open, brokers.Message{Number: number, Key: stored.Key, Partition: stored.Partition, Offset: stored.Offset})
		}
	}
	return open
}
