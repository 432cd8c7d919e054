package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ackscope/brokers"
	"ackscope/runs"
)

// team lists the members that were started for a reader of the scenario, or all for no name.
func (e *engine) team(reader string) []*member {
	return slices.DeleteFunc(slices.Clone(e.members), func(m *member) bool { return reader != "" && m.team != reader })
}

// start brings back the reader's consumers that are gone, and then adds new ones.
func (e *engine) start(ctx context.Context, st step) error {
	team := cmp.Or(st.reader, mainReader)
	coming := slices.DeleteFunc(e.team(team), func(m *member) bool { return m.present && !m.hasStopped() })
	coming = coming[:min(len(coming), st.consumers)]
	halt(coming)
	for len(coming) < st.consumers {
		m := &member{stage: e.stage, name: fmt.Sprintf("c%d", len(e.members)+1), team: team}
		var err error
		if m.crew, err = e.crewFor(ctx, m); errors.Is(err, brokers.ErrRefused) {
			e.journal.Record(runs.Event{Kind: runs.KindRefused, Name: runs.RefusedReader, Reader: team, Text: err.Error()})
			return nil
		}
		if err != nil {
			return err
		}
		e.members, coming = append(e.members, m), append(coming, m)
	}
	return e.attach(ctx, coming)
}

// crewFor finds or makes the broker's reader for a new member. That is the scenario's
// reader, unless the setup's consumers cannot read apart or cannot share.
func (e *engine) crewFor(ctx context.Context, m *member) (*crew, error) {
	name := m.team
	if setup := e.plan.setup; setup.OneReader {
		name = mainReader
	} else if setup.Solo && m.team == mainReader {
		name = m.name
	}
	switch taken := slices.IndexFunc(e.crews, func(c *crew) bool { return c.name == name }); {
	case taken >= 0 && e.plan.setup.Solo:
		name = m.team + "/" + m.name
	case taken >= 0:
		return e.crews[taken], nil
	}
	c := &crew{name: name}
	c.startPass()
	return c, e.inTurn(ctx, func(ctx context.Context) (err error) {
		if c.reader, err = e.driver.NewReader(ctx, name); err == nil {
			e.journal.Record(runs.Event{Kind: runs.KindReader, Reader: name, Rules: new(c.reader.Rules())})
			e.crews = append(e.crews, c)
		}
		return err
	})
}

// attach returns when every one holds its assignment, so that none gets a head start.
func (e *engine) attach(ctx context.Context, members []*member) error {
	e.announce("attaching consumers")
	for _, m := range members {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := m.join(ctx); err != nil {
			return err
		}
		m.present = true
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	for _, c := range e.crews {
		if !slices.ContainsFunc(members, func(m *member) bool { return m.crew == c }) {
			continue
		}
		if err := e.alone(func() error { return c.reader.AwaitAssignments(ctx) }); err != nil {
			return fmt.Errorf("waiting for the consumers' assignments: %w", err)
		}
	}
	return nil
}

func (e *engine) stop(ctx context.Context, st step) error {
	going := e.team(st.reader)
	for _, m := range going {
		m.present = false
	}
	return e.detach(ctx, going, runs.LeftAway, "away")
}

// unsubscriber is a consumer that is sent messages without asking, until it says that it wants no more.
type unsubscriber interface {
	Unsubscribe(ctx context.Context) error
}

// detach gives all consumers one deadline, so that a lost broker is waited for once. All stop receiving before
// the first leaves. Otherwise what one gives back would pass through each of the others, and use up its deliveries.
func (e *engine) detach(ctx context.Context, members []*member, reason, text string) error {
	halt(members)
	return e.inTurn(ctx, func(ctx context.Context) (first error) {
		for _, m := range members {
			if consumer, subscribes := m.consumer.(unsubscriber); subscribes {
				first = cmp.Or(first, consumer.Unsubscribe(ctx))
			}
		}
		for _, m := range members {
			if m.consumer != nil {
				first = cmp.Or(first, m.leave(ctx, reason, text))
			}
		}
		return first
	})
}

func (e *engine) fix(context.Context, step) error {
	e.journal.Record(runs.Event{Kind: runs.KindFix, Text: "the handler is fixed"})
	e.fixed.Store(true)
	return nil
}

// resume does nothing where no consumer can pause.
func (e *engine) resume(ctx context.Context, _ step) error {
	for _, c := range e.crews {
		if resumer, ok := c.reader.(brokers.Resumer); ok {
			if err := e.inTurn(ctx, resumer.Resume); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewind asks for the messages twice more: with the readers as they are, which
// shows what they would get anyway, and then after sending them back to the start.
// Consumers that are away come back for it.
func (e *engine) rewind(ctx context.Context, _ step) error {
	if err := e.nextPass(ctx, runs.PassAgain, "the same reader again"); err != nil {
		return err
	}
	e.haltHandlers()
	e.announce("rewinding")
	for _, c := range e.crews {
		if err := e.rewindReader(ctx, c); err != nil {
			return err
		}
	}
	return e.nextPass(ctx, runs.PassRewound, "again, after a rewind")
}

// rewindReader first tries with the consumers attached, to learn whether the broker allows that.
func (e *engine) rewindReader(ctx context.Context, c *crew) error {
	err := e.inTurn(ctx, c.reader.Rewind)
	if !errors.Is(err, brokers.ErrRefused) {
		return err
	}
	e.journal.Record(runs.Event{Kind: runs.KindRefused, Reader: c.name, Text: err.Error()})
	if err := e.detach(ctx, slices.DeleteFunc(e.team(""), func(m *member) bool { return m.crew != c }), "", ""); err != nil {
		return err
	}
	return e.inTurn(ctx, c.reader.Rewind)
}

func (e *engine) nextPass(ctx context.Context, name, description string) error {
	if err := e.detach(ctx, e.members, "", ""); err != nil {
		return err
	}
	for _, c := range e.crews {
		c.startPass()
	}
	e.journal.Record(runs.Event{Kind: runs.KindPass, Name: name, Text: description})
	if err := e.attach(ctx, e.members); err != nil {
		return err
	}
	return e.settle(ctx, step{})
}
