package probes

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/expect"
	"ackscope/runs"
)

// watchableLength is about how long a run should take for a person to follow it.
const watchableLength = 3 * time.Second

// Plan is an experiment on a setup, with every knob decided and valid.
type Plan struct {
	scenario Scenario
	setup    brokers.Setup
	values   runs.Knobs
	given    map[string]bool // the knobs that were set from outside the scenario
	settings settings
	workload workload
	verb     brokers.Verb
	steps    []step       // the scenario's, with the consumers of each start decided
	unasked  bool         // true if the user did not name the setup
	broker   *runs.Broker // nil for the one that is chosen for the setup
}

// Plan checks the experiment on a setup. Its errors match brokers.ErrInvalid.
func (s Scenario) Plan(setup brokers.Setup, overrides runs.Knobs) (Plan, error) {
	return s.plan(setup, layerOf(overrides))
}

func (s Scenario) plan(setup brokers.Setup, given layer) (Plan, error) {
	if why := s.Unsupported(setup); why != "" {
		return Plan{}, brokers.Invalid("%s does not run on %s: %s", s.Name, setup.Name, why)
	}
	p, overrides, lines := Plan{scenario: s, setup: setup, values: runs.Knobs{}, given: map[string]bool{}}, layer{}, map[string]int{}
	for _, name := range given.names() {
		knob, err := knobOf(setup, name)
		if err != nil {
			return Plan{}, s.invalid(given[name].line, "%w", err)
		}
		overrides[knob.name], p.given[knob.name] = given[name], true
	}
	p.settings.Partitions = 1
	for _, knob := range s.layered(setup, overrides) {
		usual, err := knob.known.read(&p.settings, knob.Value)
		if err != nil {
			return Plan{}, s.invalid(knob.line, "%w", err)
		}
		p.values[knob.Name], lines[knob.Name] = usual, knob.line
	}
	if err := cmp.Or(p.checkMessages(lines), p.checkPruning(), p.countConsumers(), p.checkExpectations()); err != nil {
		return Plan{}, err
	}
	p.verb, _ = setup.Verb(p.settings.OnFail)
	p.workload = newWorkload(p.steps, p.settings)
	return p, nil
}

// Scenario is the experiment that the plan plays.
func (p Plan) Scenario() Scenario { return p.scenario }

// Setup is the one that the plan plays on.
func (p Plan) Setup() brokers.Setup { return p.setup }

// Knobs gives every value that the plan runs with.
func (p Plan) Knobs() runs.Knobs { return maps.Clone(p.values) }

// On returns the plan for one broker, whichever is chosen for its setup.
func (p Plan) On(broker runs.Broker) Plan {
	p.broker = &broker
	return p
}

// Unasked returns the plan for a setup that ackscope chose and the user did not. It then dials no port that they have not named.
func (p Plan) Unasked() Plan {
	p.unasked = true
	return p
}

// Expecting returns the plan with other expectations.
func (p Plan) Expecting(expectations []expect.Expectation) Plan {
	p.scenario.expectations = expectations
	return p
}

// WatchableWork is a time per message at which the run lasts a few seconds. Where
// the pace could change the outcome, or something is expected of it, it is the scenario's own.
func (p Plan) WatchableWork() runs.KnobValue {
	sharing := p.settings.consumers
	if p.setup.Solo {
		sharing = 1
	}
	work := watchableLength * time.Duration(sharing) / time.Duration(p.settings.messages)
	if p.racesTheClock() || len(p.scenario.expectations) > 0 {
		work = 0
	}
	return runs.KnobValue(spell(max(min(work, time.Second).Round(time.Millisecond), p.settings.work)))
}

// racesTheClock is true where the handlers' pace is set against a timeout, retention or each other.
func (p Plan) racesTheClock() bool {
	s := p.settings
	return s.AckTimeout > 0 || s.Retention.Age > 0 || len(s.Backoff) > 0 ||
		slices.ContainsFunc(p.steps, func(st step) bool { return st.work != nil })
}

// Budget is the time after which a run is ended.
func (p Plan) Budget() time.Duration { return p.settings.budget }

// Outline is what a run's events need in order to be judged alone.
func (p Plan) Outline() *runs.Plan {
	s := p.settings
	outline := &runs.Plan{
		Messages: s.messages, FirstMessage: s.firstMessage, Partitions: s.Partitions, FailOn: s.failOn,
		Rewinds: p.scenario.takes(doRewind), Prunes: s.Retention != brokers.Retention{} || p.scenario.takes(doTrim),
		Tables: s.Retention.Compact || slices.ContainsFunc(p.steps, func(st step) bool { return st.tombstone }),
	}
	if p.workload.distinct > 1 {
		outline.Keys = p.workload.distinct
	}
	return outline
}

func (p Plan) fails(message, attempt int) bool {
	return p.settings.failOn.Is(message) && within(attempt, p.settings.failTimes)
}

func (p Plan) work(message, attempt int) time.Duration {
	if !within(attempt, p.settings.slowTimes) {
		return 0
	}
	return p.workload.work(message)
}

// within takes unset times for always.
func within(attempt int, times runs.OptInt) bool { return !times.Set || attempt <= times.N }
