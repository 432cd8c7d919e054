package probes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/spelling"
	"ackscope/runs"
)

// watchableLength is about how long a run should take for a person to follow it.
const watchableLength = 3 * time.Second

// Plan is an experiment on a setup, with every knob decided and valid.
type Plan struct {
	scenario Scenario
	setup    brokers.Setup
	values   runs.Knobs
	settings settings
	workload workload
	verb     brokers.Verb
	steps    []step // the scenario's, with the consumers of each start decided
}

// Plan checks the experiment on a setup. Its errors match brokers.ErrInvalid.
func (s Scenario) Plan(setup brokers.Setup, overrides runs.Knobs) (Plan, error) {
	return s.plan(setup, layerOf(overrides))
}

func (s Scenario) plan(setup brokers.Setup, given layer) (Plan, error) {
	if why := s.Unsupported(setup); why != "" {
		return Plan{}, brokers.Invalid("%s does not run on %s: %s", s.Name, setup.Name, why)
	}
	overrides := layer{}
	for _, name := range given.names() {
		knob, err := knobOf(setup, name)
		if err != nil {
			return Plan{}, s.invalid(given[name].line, "%w", err)
		}
		overrides[knob.name] = given[name]
	}
	p, lines := Plan{scenario: s, setup: setup, values: runs.Knobs{}}, map[string]int{}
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

func (p Plan) checkMessages(lines map[string]int) error {
	s := p.settings
	first, last := s.firstMessage, s.firstMessage+s.messages-1
	switch counted, open := countPublished(p.scenario.steps); {
	case open == nil && counted != s.messages:
		return p.scenario.invalid(lines[KnobMessages], "messages is %d, but the counts of the publish steps add up to %d; leave messages out", s.messages, counted)
	case open != nil && counted >= s.messages:
		return p.scenario.invalid(open.line, "messages is %d, which leaves none for the publish step that takes the rest; raise messages above %d", s.messages, counted)
	case s.failOn.Set && (s.failOn.N < first || s.failOn.N > last):
		return p.scenario.invalid(lines[KnobFailOn], "fail-on is %d, but the messages are numbered %d to %d; set fail-on to one of them, or to none", s.failOn.N, first, last)
	}
	return nil
}

func (p Plan) checkPruning() error {
	counted, _ := countPublished(p.scenario.steps)
	first, next := p.settings.firstMessage, p.settings.firstMessage
	for _, st := range p.scenario.steps {
		switch compacted := p.settings.Retention.Compact; {
		case st.do == doPublish:
			next += cmp.Or(st.count, p.settings.messages-counted)
		case st.do == doCompact && !compacted:
			return p.scenario.invalid(st.line, "a compact step needs the knob retention set to compact")
		case st.do == doTrim && compacted:
			return p.scenario.invalid(st.line, "a compacted log cannot be trimmed; set retention to keep or to an age")
		case st.through.Set && (st.through.N < first || st.through.N >= next):
			return p.scenario.invalid(st.line, "the trim goes through %d, but the messages published by then are %d to %d", st.through.N, first, next-1)
		}
	}
	return nil
}

// countConsumers decides how many consumers each start step brings. Those that are away come back first.
func (p *Plan) countConsumers() error {
	p.steps = slices.Clone(p.scenario.steps)
	last, present, made, total := map[string]int{}, map[string]int{}, map[string]int{}, 0
	for i, st := range p.steps {
		switch reader := cmp.Or(st.reader, mainReader); {
		case st.do == doStop && st.reader == "":
			clear(present)
		case st.do == doStop:
			present[reader] = 0
		case st.do == doStart:
			count := cmp.Or(st.consumers, last[reader], p.settings.consumers)
			p.steps[i].consumers, last[reader], present[reader] = count, count, present[reader]+count
			added := max(present[reader]-made[reader], 0)
			if made[reader], total = made[reader]+added, total+added; total > runs.MaxConsumers {
				return p.scenario.invalid(st.line, "the steps start %d consumers by now, and a run may have at most %d", total, runs.MaxConsumers)
			}
		}
	}
	return nil
}

// consumersReader matches the name of a reader that is one consumer's own, and a place in the list of readers.
var consumersReader = regexp.MustCompile(`(?i)^(.+/)?c?\d+$`)

// checkExpectations finds a misspelt reader, and a misspelt counter, which would otherwise read as 0.
func (p Plan) checkExpectations() error {
	for _, e := range p.scenario.expectations {
		if name, found := e.Names("by_reader"); found && !consumersReader.MatchString(name) {
			if _, err := spelling.Find("reader", name, readersOf(p.steps)); err != nil {
				return p.scenario.invalid(e.Line, "%w", err)
			}
		}
		if name, found := e.Names("counters"); found && spelling.Index(p.setup.Counters, name) < 0 {
			return p.scenario.invalid(e.Line, "%s sends no counter %s%s; it sends %s", p.setup.Name, spelling.Quote(name),
				spelling.Suggestion(name, p.setup.Counters), cmp.Or(strings.Join(p.setup.Counters, ", "), "none"))
		}
	}
	return nil
}

// Scenario is the experiment that the plan plays.
func (p Plan) Scenario() Scenario { return p.scenario }

// LeftOut tells of what a user has written that has no effect on this run.
func (p Plan) LeftOut() (notes []string) {
	if s := p.scenario; s.hides != "" {
		return []string{fmt.Sprintf("this is the built-in %s; to run yours, name it as %s", s.Name, s.hides)}
	}
	if p.scenario.Path == "" {
		return nil
	}
	for _, knobs := range []layer{p.scenario.knobs, p.scenario.tableFor(p.setup.Name).knobs} {
		for _, name := range knobs.names() {
			place := fmt.Sprintf("%s:%d: ", p.scenario.Path, knobs[name].line)
			if _, has := p.values[name]; !has {
				notes = append(notes, fmt.Sprintf("%s%s has no knob %s, so it is left out", place, p.setup.Name, name))
			} else if !p.settings.failOn.Set && (name == KnobOnFail || name == "fail-times") {
				notes = append(notes, fmt.Sprintf("%s%s does nothing, since no fail-on names a message to fail", place, name))
			}
		}
	}
	return notes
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

// outline is what a run's events need in order to be judged alone.
func (p Plan) outline() *runs.Plan {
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
