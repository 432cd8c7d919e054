package probes

import (
	"context"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/fault"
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
	for _, c := range absent {
		if err := e.auditIdle(ctx, c, c.reader.Audit); err != nil {
			return err
		}
	}
	return nil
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
	for _, c := range e.crews {
		if err := e.inTurn(ctx, c.reader.Observe); err != nil {
			return err
		}
	}
	if err := fault.Denial(e.driver); err != nil {
		return err
	}
	return e.survey(ctx)
}

func (e *engine) trySettle(ctx context.Context, c *crew) (bool, error) {
	before := c.currentActivity()
	// A message that storage has lost counts as resolved, although a consumer may have fetched it in time.
	prompt := e.allResolved(c) && !e.tally.Plan.Prunes
	if before.busy > 0 || !prompt && (time.Since(before.lastAnswer) < lull || time.Since(c.lastAudit) < lull) {
		return false, nil
	}
	found, err := e.audit(ctx, c, c.reader.Audit)
	c.lastAudit = time.Now()
	if err != nil || c.currentActivity() != before {
		return false, err
	}
	for _, verdict := range found.Verdicts {
		e.journal.Record(verdict)
	}
	finished := found.Drained && (e.allResolved(c) || e.tally.Pass().Name != "")
	if !finished && !e.atStandstill(c) {
		return false, nil
	}
	e.recordAudit(c, found)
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
