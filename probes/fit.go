package probes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// RemoteAttempts is where a loop is ended on the user's own broker, unless they say otherwise.
const RemoteAttempts = 10_000

// fittedTo returns the plan as it can run on a broker, and a notice for each change that the user might not expect.
func (p Plan) fittedTo(ctx context.Context, driver brokers.Driver) (_ Plan, notices []string) {
	if p = p.For(driver.Broker().Source); p.settings.AckTimeout == 0 || p.scenario.Group == Yours || p.given["ack-timeout"] {
		return p, nil
	}
	if limiter, limits := brokers.As[brokers.TimeoutLimiter](driver); limits {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if shortest := limiter.ShortestAckTimeout(ctx); shortest > p.settings.AckTimeout {
			factor := (shortest + p.settings.AckTimeout - 1) / p.settings.AckTimeout
			return p.slowed(factor), []string{fmt.Sprintf("this broker allows no ack timeout under %s, so every time is %d times as long", shortest, factor)}
		}
	}
	return p, nil
}

// For returns the plan with the defaults for a broker from that source.
func (p Plan) For(source runs.Origin) Plan {
	_, inScenario := p.scenario.knobs[KnobMaxAttempts]
	_, forSetup := p.scenario.tableFor(p.setup.Name).knobs[KnobMaxAttempts]
	if source == runs.Remote && !p.given[KnobMaxAttempts] && !inScenario && !forSetup {
		p.values = maps.Clone(p.values)
		p.settings.maxAttempts, p.values[KnobMaxAttempts] = RemoteAttempts, runs.KnobValue(strconv.Itoa(RemoteAttempts))
	}
	return p
}

// slowed keeps the proportions of a built-in experiment's times, which are what it is about.
func (p Plan) slowed(factor time.Duration) Plan {
	p.values, p.steps = maps.Clone(p.values), slices.Clone(p.steps)
	for name, length := range map[string]*time.Duration{"ack-timeout": &p.settings.AckTimeout, KnobWork: &p.settings.work, KnobBudget: &p.settings.budget} {
		*length *= factor
		p.values[name] = runs.KnobValue(spell(*length))
	}
	for i, st := range p.steps {
		if p.steps[i].length *= factor; st.work != nil {
			p.steps[i].work = new(*st.work * factor)
		}
	}
	p.workload = newWorkload(p.steps, p.settings)
	return p
}
