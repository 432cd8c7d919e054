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
	dryRun bool
	set    []string
	repeat int
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run EXPERIMENT|FILE.toml [SETUP]",
		Short: "Run an experiment on a setup, and save it",
		Long: "Run an experiment on a setup, and save it. On a terminal it shows the live screen;\n" +
			"when piped, it prints lines. `ackscope list` names the experiments, setups and knobs.\n" +
			"If a scenario file has an [expect] table, the exit code is 1 unless all of it holds.",
		Example: "  ackscope run poison nats-workqueue\n" +
			"  ackscope run poison rabbitmq-quorum --set on-fail=reject --plain\n" +
			"  ackscope run order nats-limits --set in-flight=10 --repeat 5 --json\n" +
			"  ackscope run my.toml",
		ValidArgsFunction: completeWith(experimentThenSetup),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd.Context(), a.screens(), args)
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().StringArrayVar(&flags.set, "set", nil, "change a knob, as `KNOB=VALUE` (repeatable)")
	cmd.Flags().IntVar(&flags.repeat, "repeat", 1, "run it `N` times")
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
	if printTargets(runner.Connector, plan); f.dryRun {
		return printDryRun(runner, []probes.Plan{plan}, f.json)
	}
	if f.onScreen() {
		return f.runOnScreen(ctx, screens, plan)
	}
	var outcomes []probes.Outcome
	for range f.repeat {
		live, err := runner.Start(ctx, plan)
		if err != nil {
			return err
		}
		if err := unlessStuck(ctx, live, func() error { return f.print(live) }); err != nil || ctx.Err() != nil {
			return err
		}
		outcome := live.Wait()
		outcome.Run.Events = nil // a long series need not keep them all
		outcomes = append(outcomes, outcome)
	}
	if !f.json {
		err = printSeries(runner, outcomes)
	}
	return cmp.Or(err, judge(probes.RunsOf(outcomes)...))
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
	return cmp.Or(errors.Join(err, printSeries(runner, outcomes)), judge(asked...))
}

func (f runFlags) plan(setups []brokers.Setup, args []string) (probes.Plan, error) {
	switch {
	case f.repeat < 1 || f.repeat > maxRepeat:
		return probes.Plan{}, brokers.Invalid("--repeat is %d, but must be from 1 to %d", f.repeat, maxRepeat)
	case len(args) > 2:
		return probes.Plan{}, brokers.Invalid("run takes an experiment and a setup, so %q is one too many; knobs go after --set", args[2])
	}
	args = append(args, "", "")
	scenario, experimentErr := probes.Open(args[0], setups)
	setup, setupErr := probes.FindSetup(cmp.Or(args[1], scenario.Setup), setups)
	switch {
	case args[1] != "" || setupErr == nil:
	case experimentErr != nil && args[0] != "":
		setupErr = nil // it may name its own
	case scenario.Path != "":
		setupErr = fmt.Errorf(`%w; put one after the file's name, or in it as setup = "NAME"`, setupErr)
	}
	if err := errors.Join(experimentErr, setupErr); err != nil {
		return probes.Plan{}, err
	}
	overrides, err := parseSettings(f.set)
	if err != nil {
		return probes.Plan{}, err
	}
	return scenario.Plan(setup, overrides)
}

func parseSettings(settings []string) (runs.Knobs, error) {
	knobs := runs.Knobs{}
	for _, setting := range settings {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return nil, brokers.Invalid("--set %q has no value; write it as KNOB=VALUE, such as --set messages=20", setting)
		}
		knobs[probes.KnobName(name)] = runs.KnobValue(value)
	}
	return knobs, nil
}
