package engine

import (
	"context"

	"ackscope/brokers"
	"ackscope/probes/internal/lifecycle"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// Runner opens runs of the engine. Its fields are those of probes.Runner.
type Runner struct {
	Connector brokers.Connector
	Store     runs.Store
	// Prefix begins the names on the broker. It has passed CheckPrefix, or is empty for DefaultPrefix.
	Prefix string
}

// Run plays a plan to its end, and unpacks its events. If the broker cannot be reached, the outcome has only an error.
func (r Runner) Run(ctx context.Context, plan scenario.Plan) lifecycle.Outcome {
	run, err := r.Open(ctx, plan)
	if err != nil {
		return lifecycle.Outcome{Err: err}
	}
	outcome := run.Finish(ctx)
	outcome.Run = outcome.Run.Unpacked()
	return outcome
}

// Open reaches the broker for a run that takes the plan's steps, and answers as its knobs say.
// An error means that nothing was created.
func (r Runner) Open(ctx context.Context, plan scenario.Plan) (*lifecycle.Run, error) {
	driver, err := r.connect(ctx, plan)
	if err != nil {
		return nil, err
	}
	plan, notice := fit(ctx, plan, driver)
	e := newEngine(plan, newScript(plan.Steps), KnobPolicy(plan.Settings), driver)
	if notice != "" {
		e.journal.Record(runs.Event{Kind: runs.KindNotice, Text: notice})
	}
	return lifecycle.Open(ctx, r.Store, r.jobOf(e))
}

// OpenSteered is Open for a run that takes its steps from a source and its answers from a policy.
// The plan gives only its setup and its knobs.
func (r Runner) OpenSteered(
	ctx context.Context, plan scenario.Plan, source Source, policy Policy,
) (*lifecycle.Run, error) {
	driver, err := r.connect(ctx, plan)
	if err != nil {
		source.Close()
		return nil, err
	}
	plan = plan.Steered().For(driver.Broker().Source)
	run, err := lifecycle.Open(ctx, r.Store, r.jobOf(newEngine(plan, source, policy, driver)))
	if err != nil {
		source.Close()
	}
	return run, err
}

// OpenSandbox is OpenSteered for a stepped run, which answers as its knobs say.
func (r Runner) OpenSandbox(ctx context.Context, plan scenario.Plan, source Source) (*lifecycle.Run, error) {
	return r.OpenSteered(ctx, plan.Sandboxed(), source, KnobPolicy(plan.Settings))
}

func (r Runner) jobOf(e *engine) lifecycle.Job {
	experiment := e.plan.Scenario
	header := runs.NewHeader(experiment.Name, e.plan.Setup.Name, e.plan.Values, e.driver.Broker())
	header.LeftOut = e.plan.LeftOutKnobs()
	if e.plan.Stepped && len(e.plan.Steps) == 0 {
		header.Kind = runs.Sandbox
	}
	if experiment.Group == scenario.Yours {
		header.File = experiment.File()
		header.Title = experiment.Title
	}
	return lifecycle.Job{
		Header:           header,
		Journal:          e.journal,
		Tally:            &e.tally,
		Play:             func(ctx context.Context) (lifecycle.Ending, error) { return e.play(ctx, r.NameFor(header.ID)) },
		Expect:           e.plan.CheckRun,
		CleanUp:          e.cleanUp,
		CreatesResources: true,
	}
}

// connect dials the plan's broker, once it is sure that the run can be saved.
func (r Runner) connect(ctx context.Context, plan scenario.Plan) (brokers.Driver, error) {
	if err := r.Store.Check(); err != nil {
		return nil, err
	}
	// A setup that the user did not ask for dials no port that they have not named.
	if plan.Unasked {
		if guess := r.Connector.Locate(plan.Setup).Guess; guess != "" {
			return nil, brokers.Unsupported("%s", guess)
		}
	}
	if plan.Broker != nil {
		return r.Connector.ConnectTo(ctx, plan.Setup, *plan.Broker)
	}
	return r.Connector.Connect(ctx, plan.Setup)
}

// fit returns the plan as it can run on the driver's broker, and a notice if it changed in a way
// that the user would not expect.
func fit(ctx context.Context, plan scenario.Plan, driver brokers.Driver) (_ scenario.Plan, notice string) {
	plan = plan.For(driver.Broker().Source)
	limiter, limits := brokers.As[brokers.TimeoutLimiter](driver)
	if !limits || !plan.HasBuiltInAckTimeout() {
		return plan, ""
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	return plan.SlowedTo(limiter.ShortestAckTimeout(ctx))
}
