package probes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/catalog"
	"ackscope/probes/internal/doctor"
	"ackscope/probes/internal/engine"
	"ackscope/probes/internal/expect"
	"ackscope/probes/internal/knobs"
	"ackscope/probes/internal/lifecycle"
	"ackscope/probes/internal/scenario"
	"ackscope/probes/internal/suite"
	"ackscope/runs"
	"ackscope/runs/report"
)

// This file gives the released names, as thin wrappers of the internal packages. They are no aliases, because
// an alias would make every exported field and method of the internal type a promise to users.

// Scenarios.

// Group says where a scenario comes from.
type Group string

// The groups, in the order in which they are shown.
const (
	Core      Group = scenario.Core
	More      Group = scenario.More
	Incidents Group = scenario.Incidents
	Yours     Group = scenario.Yours
)

// ScenarioFolder holds the user's own files, in the working directory.
const ScenarioFolder = catalog.Folder

// Scenario is an experiment: its knobs, the steps that the engine takes, and what it expects.
type Scenario struct {
	Name  string
	Group Group
	// Title is the question that the experiment answers.
	Title string
	// Link is where the case was reported.
	Link string
	// Setup is the one to run on unless another is named. It may be empty.
	Setup string
	// Path is where a user's file was read from.
	Path string
	// Text is the whole file.
	Text string

	parsed scenario.Scenario
}

func wrapScenario(s scenario.Scenario) Scenario {
	return Scenario{
		Name: s.Name, Group: Group(s.Group), Title: s.Title, Link: s.Link, Setup: s.Setup, Path: s.Path, Text: s.Text,
		parsed: s,
	}
}

// unwrap keeps what the caller has changed in the exported fields.
func (s Scenario) unwrap() scenario.Scenario {
	inner := s.parsed
	inner.Name = s.Name
	inner.Group = string(s.Group)
	inner.Title = s.Title
	inner.Link = s.Link
	inner.Setup = s.Setup
	inner.Path = s.Path
	inner.Text = s.Text
	return inner
}

// Catalog returns the built-in experiments of the groups, or of all.
func Catalog(groups ...Group) []Scenario {
	all := convertEach(catalog.BuiltIn(), wrapScenario)
	return slices.DeleteFunc(all, func(s Scenario) bool { return len(groups) > 0 && !slices.Contains(groups, s.Group) })
}

// FindExperiment returns the built-in experiment of that name.
func FindExperiment(name string) (Scenario, error) {
	found, err := catalog.Find(name)
	return wrapScenario(found), err
}

// FindSetup returns the setup of that name.
func FindSetup(name string, setups []brokers.Setup) (brokers.Setup, error) {
	return scenario.FindSetup(name, setups)
}

// Open returns what a word on the command line names: a built-in experiment, a file, or one in ScenarioFolder.
func Open(word string, setups []brokers.Setup) (Scenario, error) {
	found, err := catalog.Open(word, setups)
	return wrapScenario(found), err
}

// Load reads a user's file. After an error, which matches brokers.ErrInvalid,
// only the scenario's name and path are of use.
func Load(path string, setups []brokers.Setup) (Scenario, error) {
	loaded, err := scenario.Load(path, setups)
	return wrapScenario(loaded), err
}

// Blank is the scenario of an empty file: one reader, one publish, and every default.
func Blank(name string) Scenario { return wrapScenario(scenario.Blank(name)) }

// Listed is a user's file, or why it cannot be used.
type Listed struct {
	Scenario
	Err error
}

// ListFolder reads the scenario files directly in a folder. One bad file hides none of the others.
// A folder that exists and cannot be read is listed itself, with its error.
func ListFolder(dir string, setups []brokers.Setup) (listed []Listed) {
	return convertEach(catalog.List(dir, setups), func(file catalog.Listed) Listed {
		return Listed{Scenario: wrapScenario(file.Scenario), Err: file.Err}
	})
}

// File is the name of a user's file, without its folder.
func (s Scenario) File() string { return s.unwrap().File() }

// Unsupported says why the scenario has no meaning on a setup, or is empty.
func (s Scenario) Unsupported(setup brokers.Setup) string { return s.unwrap().Unsupported(setup) }

// Contrast is a run that is worth comparing with another.
type Contrast struct {
	// Change says what it does differently.
	Change string
	Plan   Plan
}

// Contrasts lists the runs to compare with a run of the scenario, the most obvious first.
// The options are the brokers that its setup could meet.
func (s Scenario) Contrasts(run runs.Run, setups []brokers.Setup, options []runs.Broker) []Contrast {
	return convertEach(s.unwrap().Contrasts(run, setups, options), func(c scenario.Contrast) Contrast {
		return Contrast{Change: c.Change, Plan: Plan{c.Plan}}
	})
}

// Trial plans a run of the scenario again, on the same broker, with some knobs changed, such as the Try of one
// of its causes. The plan has no expectations.
func (s Scenario) Trial(run runs.Header, changes runs.Knobs, setups []brokers.Setup) (Plan, error) {
	plan, err := s.unwrap().Trial(run, changes, setups)
	return Plan{plan}, err
}

// Knobs.

// The names of the knobs that other packages act on.
const (
	KnobMessages    = knobs.Messages
	KnobWork        = knobs.Work
	KnobBudget      = knobs.Budget
	KnobFailOn      = knobs.FailOn
	KnobOnFail      = knobs.OnFail
	KnobMaxAttempts = knobs.MaxAttempts
	KnobKeys        = knobs.Keys
	KnobPartitions  = knobs.Partitions
)

// Knob is a setting that an experiment has on a setup.
type Knob struct {
	Name    string
	Value   runs.KnobValue
	Meaning string
	// Native is the broker's own name for the knob or its value, where it has one.
	Native string
	// Rare is true for a knob that matters only where it is moved from its default.
	Rare bool
	// Group is the heading that it is listed under, such as "consumer".
	Group string

	choices []string
}

// Choices lists values that are worth trying. Most knobs take others too.
func (k Knob) Choices() []string { return slices.Clone(k.choices) }

// Step returns the next value worth trying, upwards for a direction of 1 and downwards for -1.
func (k Knob) Step(direction int) runs.KnobValue { return knobs.Step(k.choices, k.Value, direction) }

// Knobs lists the knobs of the experiment on a setup, the most telling first. Later wins: the
// setup's default, the scenario, its table for that setup, and then the overrides, whose names
// must have their usual spelling. The values are not checked.
func (s Scenario) Knobs(setup brokers.Setup, overrides runs.Knobs) []Knob {
	return convertEach(s.unwrap().Knobs(setup, scenario.LayerOf(overrides)), wrapKnob)
}

// GroupedKnobs is Knobs, sorted by group. Those that matter to the experiment come first, in a group of their own.
func (s Scenario) GroupedKnobs(setup brokers.Setup, overrides runs.Knobs) []Knob {
	return convertEach(s.unwrap().GroupedKnobs(setup, scenario.LayerOf(overrides)), wrapKnob)
}

func wrapKnob(k scenario.Knob) Knob {
	return Knob{
		Name: k.Name, Value: k.Value, Meaning: k.Meaning, Native: k.Native, Rare: k.Rare, Group: k.Group,
		choices: k.Choices,
	}
}

// KnobName gives the usual spelling of a knob's name. It leaves a name that is no knob's as it is.
func KnobName(name string) string {
	if knob, found := knobs.Known().Lookup(name); found {
		return knob.Name
	}
	return strings.TrimSpace(name)
}

// Plans.

// RemoteAttempts is where a loop is ended on the user's own broker, unless they say otherwise.
const RemoteAttempts = scenario.RemoteAttempts

// Plan is an experiment on a setup, with every knob decided and valid.
type Plan struct{ inner scenario.Plan }

// Plan checks the experiment on a setup. Its errors match brokers.ErrInvalid.
func (s Scenario) Plan(setup brokers.Setup, overrides runs.Knobs) (Plan, error) {
	plan, err := s.unwrap().Plan(setup, scenario.LayerOf(overrides))
	return Plan{plan}, err
}

// Scenario is the experiment that the plan plays.
func (p Plan) Scenario() Scenario { return wrapScenario(p.inner.Scenario) }

// Setup is the one that the plan plays on.
func (p Plan) Setup() brokers.Setup { return p.inner.Setup }

// Knobs gives every value that the plan runs with.
func (p Plan) Knobs() runs.Knobs { return maps.Clone(p.inner.Values) }

// Budget is the time after which a run is ended.
func (p Plan) Budget() time.Duration { return p.inner.Settings.Budget }

// Outline is what a run's events need in order to be judged alone.
func (p Plan) Outline() *runs.Plan { return new(p.inner.Outline()) }

// LeftOut tells of what a user has written that has no effect on this run.
func (p Plan) LeftOut() (notes []string) { return p.inner.LeftOutNotes() }

// WatchableWork is a time per message at which the run lasts a few seconds. Where
// the pace could change the outcome, or something is expected of it, it is the scenario's own.
func (p Plan) WatchableWork() runs.KnobValue { return p.inner.WatchableWork() }

// For returns the plan with the defaults for a broker from that source.
func (p Plan) For(source runs.Origin) Plan { return Plan{p.inner.For(source)} }

// On returns the plan for one broker, whichever is chosen for its setup.
func (p Plan) On(broker runs.Broker) Plan {
	p.inner.Broker = &broker
	return p
}

// Unasked returns the plan for a setup that ackscope chose and the user did not.
// It then dials no port that they have not named.
func (p Plan) Unasked() Plan {
	p.inner.Unasked = true
	return p
}

// Expecting returns the plan with other expectations.
func (p Plan) Expecting(expectations []expect.Expectation) Plan {
	p.inner.Scenario.Expectations = expectations
	return p
}

// Runs.

// DefaultPrefix begins the name of everything that a run creates.
const DefaultPrefix = engine.DefaultPrefix

// CheckPrefix refuses one that some broker would not take as part of a name.
func CheckPrefix(prefix string) error { return engine.CheckPrefix(prefix) }

// Runner starts runs and saves them.
type Runner struct {
	Connector brokers.Connector
	Store     runs.Store
	// Prefix begins the names on the broker. It has passed CheckPrefix, or is empty for DefaultPrefix.
	Prefix string
}

// Start reaches the broker and plays the plan in the background. An error means
// that nothing was created. When ctx ends, the run is cancelled as by Stop.
func (r Runner) Start(ctx context.Context, plan Plan) (*Live, error) {
	run, err := engine.Runner(r).Open(ctx, plan.inner)
	if err != nil {
		return nil, err
	}
	return finishInBackground(ctx, run), nil
}

// Spec is what a driver needs for the run with that id, but for its Record.
func (r Runner) Spec(plan Plan, id string) brokers.Spec {
	return plan.inner.Spec(engine.Runner(r).NameFor(id))
}

// Footprint lists what a run of the plan would create, with ID in the place of its random id.
func (r Runner) Footprint(plan Plan) []brokers.Resource {
	return plan.Setup().Creates(r.Spec(plan, "ID"))
}

// Layout is the order in which experiments and setups are shown.
func (r Runner) Layout() report.Layout { return catalog.Layout(r.Connector.Setups()) }

// Conclude ends a journal and saves its run, for a caller that records a run of its own.
// err is what went wrong in the run, if anything did.
func Conclude(header runs.Header, journal *runs.Journal, end runs.Event, recording *runs.Recording, err error) Outcome {
	run := lifecycle.Conclude(header, journal, nil, end).Unpacked()
	path, saveErr := recording.Save(run)
	return Outcome{Run: run, Path: path, Err: errors.Join(err, saveErr)}
}

// The suite.

// Row is a line of the suite: a preset, and how its runs went so far.
type Row struct {
	Experiment, Setup string
	// Changes are the knobs that the preset sets.
	Changes runs.Knobs
	Repeat  int
	// Extra is true of a row that only AllSuiteRows gives.
	Extra bool

	Running  int
	Outcomes []Outcome

	plan Plan
}

func wrapRow(r suite.Row) Row {
	return Row{
		Experiment: r.Experiment, Setup: r.Setup, Changes: r.Changes, Repeat: r.Repeat, Extra: r.Extra,
		Running:  r.Running,
		Outcomes: convertEach(r.Outcomes, func(o lifecycle.Outcome) Outcome { return Outcome(o) }),
		plan:     Plan{r.Plan},
	}
}

func (r Row) unwrap() suite.Row {
	return suite.Row{
		Experiment: r.Experiment, Setup: r.Setup, Changes: r.Changes, Repeat: r.Repeat, Extra: r.Extra,
		Running:  r.Running,
		Outcomes: convertEach(r.Outcomes, func(o Outcome) lifecycle.Outcome { return lifecycle.Outcome(o) }),
		Plan:     r.plan.inner,
	}
}

// RowOf makes a row that runs a plan once.
func RowOf(plan Plan) Row {
	return Row{Experiment: plan.Scenario().Name, Setup: plan.Setup().Name, Repeat: 1, plan: plan}
}

// SuiteRows lists the presets of the experiments. One that has none gets a row
// for its own setup or, failing that, for each setup that it supports. Presets marked as extra are left out.
func SuiteRows(experiments []Scenario, setups []brokers.Setup) (rows []Row, err error) {
	inner, err := suite.Rows(convertEach(experiments, Scenario.unwrap), setups, suite.WithoutExtras)
	return convertEach(inner, wrapRow), err
}

// AllSuiteRows is SuiteRows with the extra presets.
func AllSuiteRows(experiments []Scenario, setups []brokers.Setup) ([]Row, error) {
	inner, err := suite.Rows(convertEach(experiments, Scenario.unwrap), setups, suite.WithExtras)
	return convertEach(inner, wrapRow), err
}

// Plan is what the row runs.
func (r Row) Plan() Plan { return r.plan }

// Knobs gives every value that the row runs with.
func (r Row) Knobs() runs.Knobs { return r.plan.Knobs() }

// LeftOut is that of the row's plan.
func (r Row) LeftOut() []string { return r.plan.LeftOut() }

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

// Suite is rows being run. Runs that load the machine alike go side by side,
// so that a hot loop disturbs no spread, time or race.
type Suite struct{ inner *suite.Suite }

// StartSuite runs the rows in the background. A row that fails does not stop
// the others. If finished is not nil, it hears of each run, one at a time.
func (r Runner) StartSuite(ctx context.Context, rows []Row, finished func(Row, Outcome)) (*Suite, error) {
	if err := r.Store.Check(); err != nil {
		return nil, err
	}
	tell := func(row suite.Row, outcome lifecycle.Outcome) {
		if finished != nil {
			finished(wrapRow(row), Outcome(outcome))
		}
	}
	return &Suite{suite.Start(ctx, engine.Runner(r), convertEach(rows, Row.unwrap), tell)}, nil
}

// Rows returns the rows as they stand.
func (s *Suite) Rows() []Row { return convertEach(s.inner.Rows(), wrapRow) }

// Stop cancels the runs under way, which are saved, and starts no more.
func (s *Suite) Stop() { s.inner.Stop() }

// Wait returns the rows once every run is saved and cleaned up.
func (s *Suite) Wait() []Row {
	s.inner.Wait()
	return s.Rows()
}

// The doctor.

// Checkup is what one broker has, and whether each of its setups works there.
type Checkup struct {
	Broker  runs.Broker `json:"broker"`
	Address string      `json:"address,omitempty"`
	Reached bool        `json:"reached"`
	// Problem says why it was not reached, with the fix.
	Problem string `json:"problem,omitempty"`
	// Facts say how it was reached, and which features it has.
	Facts  []string `json:"facts,omitempty"`
	Setups []Trial  `json:"setups"`
}

// Trial is whether a setup has carried a message.
type Trial struct {
	Setup string `json:"setup"`
	// Needs lists the features and the rights that the setup takes.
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
	c := doctor.Examine(ctx, engine.Runner(r), setups, onlyLook)
	return Checkup{
		Broker: c.Broker, Address: c.Address, Reached: c.Reached, Problem: c.Problem, Facts: c.Facts,
		Setups: convertEach(c.Setups, func(t doctor.Trial) Trial { return Trial(t) }),
	}
}

// Untried is the line for a setup that is passed over, for a reason.
func (r Runner) Untried(setup brokers.Setup, reason string) Trial {
	return Trial(doctor.Untried(engine.Runner(r), setup, reason))
}

// convertEach gives nil for no items.
func convertEach[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
