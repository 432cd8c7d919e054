package probes

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/report"
)

// sideBySide is how many runs of a suite are under way at once. They mostly wait.
const sideBySide = 8

// Row is a line of the suite: a preset, and how its runs went so far.
type Row struct {
	Experiment, Setup string
	// Changes are the knobs that the preset sets.
	Changes runs.Knobs
	Repeat  int

	Running  int
	Outcomes []Outcome

	plan Plan
}

// Knobs gives every value that the row runs with.
func (r Row) Knobs() runs.Knobs { return r.plan.Knobs() }

// Plan is what the row runs.
func (r Row) Plan() Plan { return r.plan }

// RowOf makes a row that runs a plan once.
func RowOf(plan Plan) Row {
	return Row{Experiment: plan.scenario.Name, Setup: plan.setup.Name, Repeat: 1, plan: plan}
}

// Runs lists the row's runs that took place.
func (r Row) Runs() []runs.Run { return RunsOf(r.Outcomes) }

// Err is the first thing that went wrong in the row.
func (r Row) Err() error {
	for _, outcome := range r.Outcomes {
		if outcome.Err != nil {
			return outcome.Err
		}
	}
	return nil
}

// SuiteRows lists the presets of the experiments. One that has none gets a row
// for its own setup or, failing that, for each setup that it supports.
func SuiteRows(experiments []Scenario, setups []brokers.Setup) (rows []Row, err error) {
	for _, experiment := range experiments {
		for _, p := range experiment.presetsOn(setups) {
			setup, err := FindSetup(p.setup, setups)
			if err != nil {
				return nil, err
			}
			plan, err := experiment.plan(setup, p.knobs)
			if err != nil {
				return nil, err
			}
			rows = append(rows, Row{Experiment: experiment.Name, Setup: setup.Name, Changes: p.knobs.values(), Repeat: p.repeat, plan: plan})
		}
	}
	return rows, nil
}

func (s Scenario) presetsOn(setups []brokers.Setup) []preset {
	if len(s.presets) > 0 {
		return s.presets
	}
	var presets []preset
	for _, setup := range setups {
		if setup.Name == s.Setup || s.Setup == "" && s.Unsupported(setup) == "" && !setup.RealOnly {
			presets = append(presets, preset{setup: setup.Name, repeat: 1})
		}
	}
	return presets
}

// LeftOut is that of the row's plan.
func (r Row) LeftOut() []string { return r.plan.LeftOut() }

// load is what a run does to a small machine, and what it needs of it.
type load int

const (
	timed    load = iota // mostly sleeps, and its spread and time are the result
	brief                // busy for a moment
	spinning             // may spin on a message that always fails, for its whole budget
	loadCount
)

func (p Plan) load() load {
	s := p.settings
	answersAtOnce := (p.verb.Then == brokers.GoesOn || p.verb.Then == brokers.Retries) && p.verb.Name != runs.VerbHang && s.RetryDelay == 0
	switch {
	case s.failOn.Set && !s.failTimes.Set && answersAtOnce:
		return spinning
	case s.work > 0 || p.racesTheClock():
		return timed
	}
	return brief
}

// wave keeps the core experiments, whose times are published, apart from the others.
func (p Plan) wave() load {
	if p.scenario.Group == Core {
		return p.load()
	}
	return loadCount + p.load()
}

// Suite is rows being run. Runs of one load go side by side, and the loads one
// after the other, so that a hot loop disturbs no spread, time or race.
type Suite struct {
	stop context.CancelFunc
	done chan struct{}

	mu   sync.Mutex
	rows []Row
}

// StartSuite runs the rows in the background. A row that fails does not stop
// the others. If finished is not nil, it hears of each run, one at a time.
func (r Runner) StartSuite(ctx context.Context, rows []Row, finished func(Row, Outcome)) (*Suite, error) {
	if err := r.Store.Check(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	s := &Suite{stop: stop, done: make(chan struct{}), rows: slices.Clone(rows)}
	go func() {
		defer close(s.done)
		defer stop()
		for wave := range 2 * loadCount {
			var together errgroup.Group
			together.SetLimit(sideBySide)
			for i, row := range rows {
				for n := 0; n < row.Repeat && row.plan.wave() == wave; n++ {
					together.Go(func() error {
						s.runOnce(ctx, r, &s.rows[i], finished)
						return nil
					})
				}
			}
			_ = together.Wait()
		}
	}()
	return s, nil
}

func (s *Suite) runOnce(ctx context.Context, runner Runner, row *Row, finished func(Row, Outcome)) {
	s.mu.Lock()
	// A broker that was not there for one run of a row is not waited for again.
	unreachable := len(row.Outcomes) > len(row.Runs())
	if ctx.Err() != nil || unreachable {
		s.mu.Unlock()
		return
	}
	row.Running++
	s.mu.Unlock()

	live, err := runner.Start(ctx, row.plan)
	outcome := Outcome{Err: err}
	if err == nil {
		outcome = live.Wait()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if row.Running--; errors.Is(err, context.Canceled) {
		return
	}
	row.Outcomes = append(row.Outcomes, outcome)
	if finished != nil {
		finished(*row, outcome)
	}
}

// Rows returns the rows as they stand.
func (s *Suite) Rows() []Row {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rows)
}

// Stop cancels the runs under way, which are saved, and starts no more.
func (s *Suite) Stop() { s.stop() }

// Wait returns the rows once every run is saved and cleaned up.
func (s *Suite) Wait() []Row {
	<-s.done
	return s.Rows()
}

// Layout is the order in which experiments and setups are shown.
func (r Runner) Layout() report.Layout {
	layout := report.Layout{Titles: map[string]string{}}
	for _, experiment := range Catalog() {
		layout.Experiments = append(layout.Experiments, experiment.Name)
		layout.Titles[experiment.Name] = experiment.Title
	}
	for _, setup := range r.Connector.Setups() {
		layout.Setups = append(layout.Setups, setup.Name)
	}
	return layout
}
