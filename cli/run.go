package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui"
)

const maxRepeat = 10_000

type runFlags struct {
	output
	dryRun  bool
	explain bool
	set     []string
	repeat  int
	junit   *junitFile
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run EXPERIMENT|FILE.toml [SETUP]",
		Short: "Run an experiment on a setup, and save it",
		Long: "Run an experiment on a setup, and save it. On a terminal it shows the live screen;\n" +
			"when piped, it prints lines. `ackscope list` names the experiments, setups and knobs.\n" +
			"If a scenario file has an [expect] table, the exit code is 1 unless all of it holds.",
		Example: examples(
			"ackscope run poison nats-workqueue",
			"ackscope run poison rabbitmq-quorum --set on-fail=reject --plain",
			"ackscope run order nats-limits --set in-flight=10 --repeat 5 --json",
			"ackscope run poison rabbitmq-quorum --set budget=2s --explain",
			"ackscope run my.toml",
		),
		ValidArgsFunction: completeWith(experimentThenSetup),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd.Context(), a.screens(), args)
		},
	}
	flags.addFlags(cmd)
	flags.junit = addJUnit(cmd)
	cmd.Flags().StringArrayVar(&flags.set, "set", nil, "change a knob, as `KNOB=VALUE` (repeatable)")
	cmd.Flags().IntVar(&flags.repeat, "repeat", 1, "run it `N` times")
	cmd.Flags().BoolVar(&flags.explain, "explain", false,
		"then run what each cause says to try, and report whether its symptom went; prints lines")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, dryRunUsage)
	_ = cmd.RegisterFlagCompletionFunc("set", completeKnob)
	return cmd
}

func (f runFlags) run(ctx context.Context, screens tui.App, args []string) error {
	runner := screens.Runner
	plan, err := f.plan(runner.Connector.Setups(), args)
	if err != nil {
		return err
	}
	printNotes(plan.LeftOut())
	printBrokerNotes(runner.Connector, plan)
	if f.dryRun {
		return printDryRunsOf(runner, []probes.Plan{plan}, f.json)
	}
	if f.onScreen() && !f.explain {
		return f.runOnScreen(ctx, screens, plan)
	}
	return f.runPrinted(ctx, runner, plan)
}

// runPrinted makes the runs one after the other, and prints each as lines or as JSON.
func (f runFlags) runPrinted(ctx context.Context, runner probes.Runner, plan probes.Plan) error {
	var outcomes []probes.Outcome
	for range f.repeat {
		live, err := runner.Start(ctx, plan)
		if err != nil {
			return err
		}
		if err := f.printUnlessStuck(ctx, live); err != nil || ctx.Err() != nil {
			return err
		}
		outcome := live.WaitPacked()
		f.junit.Add(outcome.Run, strings.Join(f.set, " "))
		if f.explain {
			if err := f.tryRemedies(ctx, runner, plan.Scenario(), outcome.Run); err != nil || ctx.Err() != nil {
				return err
			}
		}
		outcome.Run = outcome.Run.With(runs.EventList{}) // a long series need not keep them all
		outcomes = append(outcomes, outcome)
	}
	var printErr error
	if !f.json {
		printErr = printSeries(runner, outcomes)
	}
	verdict := judge(probes.RunsOf(outcomes)...)
	return cmp.Or(printErr, verdict)
}

// printSeries sums up several runs as a table.
func printSeries(runner probes.Runner, outcomes []probes.Outcome) error {
	made := probes.RunsOf(outcomes)
	if len(made) < 2 {
		return nil
	}
	return report.WriteText(os.Stdout, report.Tables(made, runner.Layout()))
}

// runOnScreen leaves each result behind in the terminal once the screen has closed.
func (f runFlags) runOnScreen(ctx context.Context, screens tui.App, plan probes.Plan) error {
	runner := screens.Runner
	// The first run starts before the screen, so that a broker that is not there is an exit code.
	live, err := runner.Start(ctx, plan)
	if err != nil {
		return err
	}
	outcomes, err := screens.Watch(ctx, plan, live, f.repeat)
	err = printOutcomes(outcomes, err)
	// The user may have gone on to other runs, which are not what the exit code is about.
	asked := probes.RunsOf(outcomes[:min(len(outcomes), f.repeat)])
	for _, run := range asked {
		f.junit.Add(run, strings.Join(f.set, " "))
	}
	err = errors.Join(err, printSeries(runner, outcomes))
	verdict := judge(asked...)
	return cmp.Or(err, verdict)
}

func (f runFlags) plan(setups []brokers.Setup, args []string) (probes.Plan, error) {
	switch {
	case f.repeat < 1 || f.repeat > maxRepeat:
		return probes.Plan{}, brokers.Invalid("--repeat is %d, but must be from 1 to %d", f.repeat, maxRepeat)
	case len(args) > 2:
		return probes.Plan{}, brokers.Invalid(
			"run takes an experiment and a setup, so %q is one too many; knobs go after --set", args[2])
	}
	args = append(args, "", "") // for those that were left out
	scenario, setup, err := findExperimentAndSetup(args[0], args[1], setups)
	if err != nil {
		return probes.Plan{}, err
	}
	overrides, err := parseSettings(f.set)
	if err != nil {
		return probes.Plan{}, err
	}
	return scenario.Plan(setup, overrides)
}

// findExperimentAndSetup reports what is wrong with either word. With no setup's name, it takes the scenario's own.
func findExperimentAndSetup(word, setupName string, setups []brokers.Setup) (probes.Scenario, brokers.Setup, error) {
	scenario, experimentErr := probes.Open(word, setups)
	setup, setupErr := probes.FindSetup(cmp.Or(setupName, scenario.Setup), setups)
	if setupErr != nil && setupName == "" {
		if experimentErr != nil && word != "" {
			setupErr = nil // the experiment that was meant may name its own
		} else if scenario.Path != "" {
			setupErr = fmt.Errorf(`%w; put one after the file's name, or in it as setup = "NAME"`, setupErr)
		}
	}
	return scenario, setup, errors.Join(experimentErr, setupErr)
}

// parseSettings reads the values of --set. If a knob is set twice, however it is spelt, the later value wins.
func parseSettings(settings []string) (runs.Knobs, error) {
	knobs := runs.Knobs{}
	for _, setting := range settings {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return nil, brokers.Invalid(
				"--set %q has no value; write it as KNOB=VALUE, such as --set messages=20", setting)
		}
		knobs[probes.KnobName(name)] = runs.KnobValue(value)
	}
	return knobs, nil
}
