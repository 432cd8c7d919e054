package own

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/internal/fault"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	goodCopies = 10
	askTimeout = 15 * time.Second
	// quiet is how long nothing must happen before the broker is asked about messages that have no fate.
	quiet = time.Second
	// linger is how long nothing must come once all messages have a fate. A consumer may yet publish a copy of the poison.
	linger = 5 * time.Second
	// mostForeign is how many messages that the check did not publish it takes to end it.
	mostForeign = 1000
	// loopGrace is the time that the good messages get, once the poison is seen to loop.
	loopGrace = 2 * time.Second
	// mostFalseStarts is how often the command may end without having attached.
	mostFalseStarts = 3
)

// Check is a trial of the user's consumer.
type Check struct {
	Plan   probes.Plan
	Poison []byte
	// Good is nil if the poison is published alone.
	Good    []byte
	Command *Command
}

// trial is a check under way.
type trial struct {
	Check
	journal         *runs.Journal
	tally           runs.Tally
	driver          brokers.Driver
	reader          brokers.Reader
	host            brokers.Host
	witness         *witness.Witness
	published       []brokers.Message
	attended        bool
	activityAtClose int
}

// Start publishes, runs the command and judges it, in the background.
func (c Check) Start(ctx context.Context, runner probes.Runner) (*probes.Live, error) {
	setup := c.Plan.Setup()
	if at := runner.Connector.Locate(setup); at.Broker.Source == runs.StandIn {
		return nil, brokers.Unsupported("check needs a real %s, since your client may use anything in the protocol; run `ackscope lab up %s`, or name one with --%[2]s", setup.Product, strings.ToLower(setup.Product))
	}
	if err := runner.Store.Check(); err != nil {
		return nil, err
	}
	driver, err := runner.Connector.Connect(ctx, setup)
	if err != nil {
		return nil, err
	}
	header, t := runs.NewHeader(runs.Check, setup.Name, c.Knobs(), driver.Broker()), &trial{Check: c, journal: runs.NewJournal(), driver: driver}
	header.Kind = runs.Check
	recording, err := runner.Store.Record(header, t.journal)
	if err != nil {
		return nil, errors.Join(err, t.cleanUp(ctx))
	}
	return probes.Go(ctx, header, t.journal, func(ctx context.Context) probes.Outcome {
		ended, err := t.run(ctx, runner.Spec(c.Plan, header.ID))
		if err != nil {
			err = fault.Explain(driver, err)
		}
		if errors.Is(err, brokers.ErrInvalid) || errors.Is(err, brokers.ErrUnsupported) {
			recording.Discard()
			return probes.Outcome{Err: errors.Join(err, t.cleanUp(ctx))}
		}
		end := runs.Event{Kind: runs.KindEnd, Ended: ended}
		if err != nil {
			end.Ended, end.Text = runs.Errored, err.Error()
		}
		outcome := probes.Conclude(header, t.journal, end, recording, err)
		outcome.Err = errors.Join(outcome.Err, t.cleanUp(ctx))
		return outcome
	}), nil
}

// ask makes requests that a stop does not cut short.
func ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
	defer cancel()
	return request(ctx)
}

// cleanUp comes after the judgement, since ending the command returns what it holds.
func (t *trial) cleanUp(ctx context.Context) error {
	t.Command.stop()
	if err := ask(ctx, t.driver.Close); err != nil {
		return fmt.Errorf("could not clean up: %w", err)
	}
	return nil
}

func (t *trial) run(ctx context.Context, spec brokers.Spec) (runs.Ending, error) {
	var environment []string
	if err := ask(ctx, func(ctx context.Context) (err error) {
		environment, err = t.prepare(ctx, spec)
		return err
	}); err != nil {
		return "", err
	}
	t.journal.Record(runs.Event{Kind: runs.KindStep, Text: "Your command is running, with the queue in its environment."})
	t.Command.keepRunning(environment, func(how string) { t.witness.Record(runs.Event{Kind: runs.KindNotice, Text: "the command " + how}) })
	ended, err := t.follow(ctx)
	t.activityAtClose = t.witness.Activity()
	t.witness.Close()
	if err != nil {
		return "", err
	}
	return ended, t.conclude(ctx, ended)
}

func (t *trial) prepare(ctx context.Context, spec brokers.Spec) (environment []string, err error) {
	outline := t.Plan.Outline()
	outline.Observed, spec.Record = true, t.journal.Record
	spec.Bytes += int64(outline.Messages * max(len(t.Poison), len(t.Good)))
	t.journal.Record(runs.Event{Kind: runs.KindPlan, Plan: outline})
	if err := t.driver.Create(ctx, spec); err != nil {
		return nil, err
	}
	if t.reader, err = t.driver.NewReader(ctx, witness.Reader); err != nil {
		return nil, err
	}
	t.host, t.witness = t.reader.(brokers.Host), witness.New(t.journal, t.reader.Rules())
	t.journal.Record(runs.Event{Kind: runs.KindBegin})
	for number := range outline.Messages {
		t.published = append(t.published, brokers.Message{Number: number, Key: "k0", Payload: t.Good})
	}
	t.published[outline.FailOn.N].Payload = t.Poison
	if err := t.driver.Publish(ctx, t.published); err != nil {
		return nil, fmt.Errorf("publishing: %w", err)
	}
	t.tally.CatchUp(t.journal)
	for i := range t.published {
		t.published[i].Offset = t.tally.Placement(i).Offset
	}
	return t.host.Invite(ctx, t.witness, t.published)
}

// follow returns once there is nothing more to learn.
func (t *trial) follow(ctx context.Context) (runs.Ending, error) {
	deadline := time.Now().Add(t.Plan.Budget())
	activity, lastActive, loopingSince := 0, time.Now(), time.Time{}
	for {
		select {
		case <-ctx.Done():
			return runs.Cancelled, nil
		case <-time.After(t.witness.Flush()):
		}
		if err := ask(ctx, t.observe); err != nil {
			return "", err
		}
		if now := t.witness.Activity(); now != activity || t.witness.Holding() > 0 {
			activity, lastActive = now, time.Now()
		}
		if loopingSince.IsZero() && t.loopsBeyondDoubt() {
			loopingSince = time.Now()
		}
		if t.hasSeenEnough(loopingSince) {
			return runs.Budget, nil
		}

		quietFor := time.Since(lastActive)
		if t.attended && quietFor > quiet {
			// An ack that was only seen on its way counts once the broker shows that it has let go.
			drained, err := t.auditQuietly(ctx, activity)
			if err != nil || drained && len(t.open()) == 0 && quietFor >= linger {
				return runs.Settled, err
			}
		}
		// A consumer that has finished within the budget is not held to it while the check lingers.
		lingering := len(t.open()) == 0 && lastActive.Before(deadline) && quietFor < linger
		if time.Now().After(deadline) && !lingering {
			return runs.Budget, nil
		}
	}
}

// loopsBeyondDoubt allows a consumer that counts for itself fifty attempts. One that never answers counts nothing.
func (t *trial) loopsBeyondDoubt() bool {
	attempts := t.progress(t.poison()).Attempts
	if t.fateOf(t.poison()) != runs.Looping {
		return attempts > runs.DetailedAttempts && t.witness.Copies() >= runs.DetailedAttempts
	}
	neverAnswered := !slices.ContainsFunc(t.answersTo(t.poison()), func(verb string) bool { return verb != witness.VerbTakenBack })
	return attempts > runs.DetailedAttempts || neverAnswered && attempts > t.theReader().Rules.Tolerated()+1
}

// hasSeenEnough is true where more time would not change the verdict.
func (t *trial) hasSeenEnough(loopingSince time.Time) bool {
	if endings, _ := t.Command.endings(); !t.attended && endings >= mostFalseStarts {
		return true
	}
	if loopingSince.IsZero() {
		return t.witness.Foreign() > mostForeign
	}
	_, waiting := t.goodMessages()
	return len(waiting) == 0 || time.Since(loopingSince) > loopGrace
}

func (t *trial) observe(ctx context.Context) error {
	attended, err := t.host.Attended(ctx)
	t.attended = t.attended || attended
	if denier, denies := brokers.As[brokers.Denier](t.driver); denies {
		err = cmp.Or(denier.Denial(), err)
	}
	return cmp.Or(err, t.reader.Observe(ctx))
}

// auditQuietly keeps what the broker infers only if no delivery has come meanwhile.
func (t *trial) auditQuietly(ctx context.Context, activity int) (drained bool, err error) {
	err = ask(ctx, func(ctx context.Context) error {
		found, err := t.reader.Audit(ctx, t.open())
		t.witness.Flush()
		if err == nil && t.witness.Holding() == 0 && t.witness.Activity() == activity {
			drained = found.Drained
			for _, verdict := range found.Verdicts {
				t.journal.Record(verdict)
			}
		}
		return err
	})
	return drained, err
}

func (t *trial) theReader() *runs.Reader {
	t.tally.CatchUp(t.journal)
	return t.tally.Pass().Readers[0]
}

func (t *trial) poison() int                        { return t.tally.Plan.FailOn.N }
func (t *trial) progress(message int) runs.Progress { return t.theReader().Progress(message) }
func (t *trial) fateOf(message int) runs.Fate       { return t.tally.Fate(t.theReader(), message) }

func (t *trial) open() []brokers.Message {
	return slices.DeleteFunc(slices.Clone(t.published), func(m brokers.Message) bool { return t.progress(m.Number).Resolved() })
}
