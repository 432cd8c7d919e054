package probes

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
)

// Checkup is what one broker has, and whether each of its setups works there.
type Checkup struct {
	Broker  runs.Broker `json:"broker"`
	Address string      `json:"address,omitempty"`
	Reached bool        `json:"reached"`
	// Problem says why it was not reached, with the fix.
	Problem string   `json:"problem,omitempty"`
	Facts   []string `json:"facts,omitempty"`
	Setups  []Trial  `json:"setups"`
}

// Trial is whether a setup has carried a message.
type Trial struct {
	Setup string `json:"setup"`
	Needs string `json:"needs"`
	Tried bool   `json:"tried"`
	Works bool   `json:"works"`
	// Note is the problem with its fix, why it was not tried, or a warning.
	Note string `json:"note,omitempty"`
}

// Healthy is true if the broker was reached, and all that was tried works.
func (c Checkup) Healthy() bool {
	return c.Reached && !slices.ContainsFunc(c.Setups, func(t Trial) bool { return t.Tried && !t.Works })
}

// Examine reaches the broker of some setups of one product. Unless it may only look, it then has each carry a
// message, since no broker tells a user's rights in a way that could be trusted. Those runs are not kept.
func (r Runner) Examine(ctx context.Context, setups []brokers.Setup, onlyLook bool) Checkup {
	// The setup that needs the least is the likeliest to get in. One that stores nothing needs only a login.
	plainest := slices.MinFunc(setups, func(a, b brokers.Setup) int { return len(a.Needs) - len(b.Needs) })
	if i := slices.IndexFunc(setups, func(s brokers.Setup) bool { return s.Transient }); i >= 0 {
		plainest = setups[i]
	}
	at := r.Connector.Locate(plainest)
	c := Checkup{Broker: at.Broker, Address: at.Address}
	c.Broker.Product = plainest.Product
	if err := c.look(ctx, r.Connector, plainest); err != nil {
		c.Problem = err.Error()
	}
	c.Setups = make([]Trial, len(setups))
	var together sync.WaitGroup
	for i, setup := range setups {
		c.Setups[i] = Trial{Setup: setup.Name, Needs: r.needsOf(setup)}
		if err := r.Connector.Locate(setup).Err; err != nil && c.Reached {
			c.Setups[i].Note = err.Error()
		} else if c.Reached && !onlyLook {
			together.Go(func() { c.Setups[i].make(ctx, r, setup) })
		}
	}
	together.Wait()
	return c
}

// Untried is the line for a setup that is passed over, for a reason.
func (r Runner) Untried(setup brokers.Setup, reason string) Trial {
	return Trial{Setup: setup.Name, Needs: r.needsOf(setup), Note: reason}
}

func (r Runner) needsOf(setup brokers.Setup) string {
	if setup.NeedsUnder != nil {
		return setup.NeedsUnder(r.nameFor(""))
	}
	return strings.ReplaceAll(setup.Needs, "PREFIX", r.nameFor(""))
}

func (c *Checkup) look(ctx context.Context, connector brokers.Connector, setup brokers.Setup) error {
	driver, err := connector.Connect(ctx, setup)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c.Reached, c.Broker = true, driver.Broker()
	if describer, describes := brokers.As[brokers.Describer](driver); describes {
		c.Facts = describer.Describe(ctx)
	}
	return driver.Close(ctx)
}

func (t *Trial) make(ctx context.Context, r Runner, setup brokers.Setup) {
	run, err := r.carryOne(ctx, setup)
	t.Tried, t.Works = true, err == nil
	if err != nil {
		t.Note = err.Error()
		return
	}
	var notes []string
	if policy := run.Result.Policy; policy != nil && policy.Name != "" {
		notes = append(notes, "under the policy "+report.Policy(*policy))
	}
	for _, warning := range run.Result.Warnings {
		notes = append(notes, "warning: "+warning.Text)
	}
	t.Note = strings.Join(notes, "\n")
}

func (r Runner) carryOne(ctx context.Context, setup brokers.Setup) (_ runs.Run, err error) {
	if r.Store.Dir, err = os.MkdirTemp("", "ackscope-doctor-"); err != nil {
		return runs.Run{}, err
	}
	defer os.RemoveAll(r.Store.Dir)
	plan, err := Blank("doctor").Plan(setup, runs.Knobs{KnobMessages: "1"})
	if err != nil {
		return runs.Run{}, err
	}
	live, err := r.Start(ctx, plan)
	if err != nil {
		return runs.Run{}, err
	}
	outcome := live.Wait()
	if outcome.Err == nil && outcome.Run.Result.Handled != 1 {
		return outcome.Run, errors.New(report.Sentence(outcome.Run))
	}
	return outcome.Run, outcome.Err
}
