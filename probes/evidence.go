package probes

import (
	"cmp"
	"context"
	"fmt"

	"ackscope/brokers"
	"ackscope/probes/internal/audit"
	"ackscope/probes/internal/fault"
	"ackscope/runs"
)

// closingAudit ends every run that has not broken off. It proves that the consumers were still
// connected, and asks the broker what it has left for each reader that is not known to be drained.
func (e *engine) closingAudit(ctx context.Context, ended runs.Ending) error {
	if ended != runs.Settled {
		e.announce("reading the evidence")
	}
	if err := e.pingConsumers(ctx); err != nil {
		return err
	}
	e.tally.CatchUp(e.journal)
	if e.tally.Published == 0 && !e.publishCut {
		return nil
	}
	// What expires during one reader's audit outdates those before it.
	for {
		stored := len(e.storedMessages(everyMessage))
		err := e.auditReaders(ctx, ended)
		if err != nil || len(e.crews) == 1 || len(e.storedMessages(everyMessage)) == stored {
			return err
		}
	}
}

func (e *engine) auditReaders(ctx context.Context, ended runs.Ending) error {
	for _, c := range e.crews {
		if c.drained && ended == runs.Settled {
			continue
		}
		if err := e.auditIdle(ctx, c, audit.Final(c.reader)); err != nil {
			return err
		}
	}
	return nil
}

// auditIdle is for a reader with no handler running, so its verdicts hold as they come.
func (e *engine) auditIdle(ctx context.Context, c *crew, ask audit.Ask) error {
	inTurn := func(ctx context.Context, _ []brokers.Message) (brokers.Audit, error) { return e.audit(ctx, c, ask) }
	open := func() []brokers.Message { return e.openMessages(c) }
	found, err := audit.Closing(ctx, inTurn, open, e.journal.Record)
	if err != nil {
		return fmt.Errorf("reading the evidence: %w", err)
	}
	e.recordAudit(c, found)
	return nil
}

// audit first learns what storage has lost, since those messages are no longer open.
// Retention goes on meanwhile, so it asks again if more are lost by the time it has the answer.
func (e *engine) audit(ctx context.Context, c *crew, ask audit.Ask) (found brokers.Audit, err error) {
	e.tally.CatchUp(e.journal)
	if !e.tally.Plan.Prunes {
		return e.auditOnce(ctx, c, ask)
	}
	storedWhenAsked := -1
	for {
		if err := e.survey(ctx); err != nil {
			return found, err
		}
		stored := len(e.storedMessages(everyMessage))
		if stored == storedWhenAsked {
			return found, nil
		}
		storedWhenAsked = stored
		found, err = e.auditOnce(ctx, c, ask)
		if err != nil {
			return found, err
		}
	}
}

func (e *engine) auditOnce(ctx context.Context, c *crew, ask audit.Ask) (found brokers.Audit, err error) {
	open := e.openMessages(c)
	err = e.inTurn(ctx, func(ctx context.Context) error {
		found, err = ask(ctx, open)
		return err
	})
	// A later pass does not know which messages it is owed, and a publish that was cut not which the broker has.
	if e.tally.Pass().Name != "" || e.publishCut {
		found.Left = runs.OptInt{}
	}
	// Messages that a user may not publish or receive would otherwise look dropped.
	return found, cmp.Or(err, fault.Denial(e.driver))
}

func (e *engine) recordAudit(c *crew, found brokers.Audit) {
	c.drained = found.Drained
	e.journal.Record(audit.Event(c.name, found))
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
