package scenario

import (
	"maps"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/internal/parse"
	"ackscope/probes/internal/knobs"
	"ackscope/runs"
)

const (
	// watchableLength is about how long a run should take for a person to follow it.
	watchableLength = 3 * time.Second
	// storedMessageBytes is more than one of a run's own messages takes on a broker,
	// with the longest name and key and the broker's own header.
	storedMessageBytes = 256
	// mostDrawnMessages is the size up to which an experiment's storage is drawn, message by message.
	mostDrawnMessages = 30
	// MaxSteeredMessages is how many messages a run that is steered live may publish.
	MaxSteeredMessages = 10_000
)

// Plan is an experiment on a setup, with every knob decided and valid.
type Plan struct {
	Scenario Scenario
	Setup    brokers.Setup
	// Values has every knob of the setup, in its usual spelling. Settings has the same, parsed.
	Values   runs.Knobs
	Settings knobs.Settings
	// Steps are the scenario's, with every count of consumers and of messages decided.
	Steps []Step

	// Broker is the one to meet. If it is nil, the run meets the one that is chosen for its setup.
	Broker *runs.Broker
	// Unasked is true if ackscope chose the setup, and not the user.
	Unasked bool

	// Stepped is true if a handler answers only at an answer step, or during a settle or a wait.
	Stepped bool

	// overridden holds the knobs that were set from outside the scenario.
	overridden map[string]bool
	// steered is true if the steps are not known in advance.
	steered bool
}

// Plan checks the experiment on a setup. Its errors match brokers.ErrInvalid.
func (s Scenario) Plan(setup brokers.Setup, overrides Layer) (Plan, error) {
	if why := s.Unsupported(setup); why != "" {
		return Plan{}, brokers.Invalid("%s does not run on %s: %s", s.Name, setup.Name, why)
	}
	p := Plan{Scenario: s, Setup: setup, Values: runs.Knobs{}, overridden: map[string]bool{}}
	lines, err := p.decideKnobs(overrides)
	if err != nil {
		return Plan{}, err
	}
	p.Steps = slices.Clone(s.stepsFor(setup.Name))
	if err := p.checkMessages(lines); err != nil {
		return Plan{}, err
	}
	if err := p.checkConflicts(lines); err != nil {
		return Plan{}, err
	}
	p.Stepped = areStepped(p.Steps)
	for _, complete := range []func() error{p.decideMessages, p.decideConsumers, p.checkSetSteps, p.checkExpectations} {
		if err := complete(); err != nil {
			return Plan{}, err
		}
	}
	return p, nil
}

// decideKnobs fills in Values and Settings. It returns the line of the file that set each knob, for errors.
func (p *Plan) decideKnobs(overrides Layer) (lines map[string]int, _ error) {
	usuallySpelt := Layer{}
	for _, name := range overrides.names() {
		knob, err := knobs.Find(p.Setup, name)
		if err != nil {
			return nil, p.Scenario.invalid(overrides[name].line, "%w", err)
		}
		usuallySpelt[knob.Name] = overrides[name]
		p.overridden[knob.Name] = true
	}

	p.Settings.Partitions = 1 // for a setup that has no such knob
	lines = map[string]int{}
	for _, knob := range p.Scenario.Knobs(p.Setup, usuallySpelt) {
		usual, err := knob.Read(&p.Settings, knob.Value)
		if err != nil {
			return nil, p.Scenario.invalid(knob.line, "%w", err)
		}
		p.Values[knob.Name] = usual
		lines[knob.Name] = knob.line
	}
	return lines, nil
}

// Steered returns the plan for a run that takes its steps live. It keeps the knobs but for the numbers of
// messages and consumers, which the steps decide, and has neither steps nor expectations.
func (p Plan) Steered() Plan {
	p.steered = true
	p.Steps = nil
	p.Scenario.Expectations = nil
	p.Values = maps.Clone(p.Values)
	delete(p.Values, knobs.Messages)
	delete(p.Values, knobs.Consumers)
	return p
}

// Sandboxed is Steered for a stepped run, which has a budget only if the user has set one.
func (p Plan) Sandboxed() Plan {
	p = p.Steered()
	p.Stepped = true
	if !p.overridden[knobs.Budget] {
		p.Settings.Budget = 0
		delete(p.Values, knobs.Budget)
	}
	return p
}

// MostMessages is how many messages the run may publish.
func (p Plan) MostMessages() int {
	if p.steered {
		return MaxSteeredMessages
	}
	return p.Settings.Messages
}

// Workload is the messages of all the plan's steps.
func (p Plan) Workload() *Workload {
	workload := p.EmptyWorkload()
	for _, st := range p.Steps {
		workload.Add(st)
	}
	return workload
}

// EmptyWorkload is the workload before the first step.
func (p Plan) EmptyWorkload() *Workload {
	workload := NewWorkload(p.Settings)
	workload.outline.Stepped = p.Stepped
	if p.TracksPrefetch() {
		workload.outline.Storage = storageOf(p.Setup)
		workload.outline.Requeues = p.Setup.RequeuesOnDisconnect
		workload.outline.KeepsHandled = p.Setup.Keeps && !p.Setup.IsLog()
	}
	return workload
}

// TracksPrefetch reports whether the run is small or slow enough for its journal to say where each message is.
func (p Plan) TracksPrefetch() bool { return p.Stepped || p.MostMessages() <= mostDrawnMessages }

func storageOf(setup brokers.Setup) runs.Storage {
	switch {
	case setup.Transient:
		return runs.PubSub
	case setup.IsLog():
		return runs.Log
	}
	return runs.Queue
}

// Outline is what the events of the plan's steps need, in order to be judged alone.
func (p Plan) Outline() runs.Plan { return p.Workload().Outline() }

// Spec is what a driver needs for a run of the plan under that name, but for its Record.
func (p Plan) Spec(name string) brokers.Spec {
	spec := brokers.Spec{
		Name:     name,
		Readers:  readersOf(p.Steps),
		Settings: p.Settings.Settings,
		Bytes:    int64(p.MostMessages()) * storedMessageBytes,
	}
	// What a consumer holds when it stops counts as a failure too.
	leavesEarly := hasStep(p.Steps, Stop) || hasStep(p.Steps, Crash)
	hasPoison := len(p.Workload().Failing()) > 0
	spec.Settings.MayFail = p.steered || hasPoison || p.Settings.AckTimeout > 0 || leavesEarly
	return spec
}

// WatchableWork is a time per message at which the run lasts a few seconds. Where the pace could change
// the outcome, or something is expected of the run, it is the scenario's own.
func (p Plan) WatchableWork() runs.KnobValue {
	work := p.Settings.Work
	if !p.PaceMatters() && len(p.Scenario.Expectations) == 0 {
		sharing := p.Settings.Consumers
		if p.Setup.Solo {
			sharing = 1
		}
		perMessage := watchableLength * time.Duration(sharing) / time.Duration(p.Settings.Messages)
		work = max(work, min(perMessage, time.Second).Round(time.Millisecond))
	}
	return runs.KnobValue(parse.Spell(work))
}

// PaceMatters is true where the handlers' pace is set against a timer, against a step or against each other.
func (p Plan) PaceMatters() bool {
	s := p.Settings
	hasTimer := s.AckTimeout > 0 || s.Retention.Age > 0 || len(s.Backoff) > 0 || s.FailAfter > 0
	hasOwnWork := slices.ContainsFunc(p.Steps, func(st Step) bool { return st.Work != nil })
	return p.Stepped || hasTimer || hasOwnWork || p.movesOwnKnob() || changesConsumersMidway(p.Steps)
}

// movesOwnKnob is true if a knob that only the adapter understands is not at its default. Most of those are timers.
func (p Plan) movesOwnKnob() bool {
	return slices.ContainsFunc(p.Setup.Knobs, func(knob brokers.Knob) bool {
		value, isOwn := p.Settings.Own[knob.Name]
		return isOwn && value != knob.Default
	})
}

// changesConsumersMidway is true if a consumer starts, stops or crashes right after a wait.
func changesConsumersMidway(steps []Step) bool {
	for i := 1; i < len(steps); i++ {
		if steps[i-1].Do == Wait && slices.Contains([]Action{Start, Stop, Crash}, steps[i].Do) {
			return true
		}
	}
	return false
}
