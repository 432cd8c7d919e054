package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// output is how a run is shown: on the live screen, as plain lines, or as JSON.
type output struct{ plain, json bool }

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.plain, "plain", false, "print lines instead of the live screen")
	cmd.Flags().BoolVar(&o.json, "json", false, "print each run's JSON on one line")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if o.plain && o.json {
			return brokers.Invalid("--plain and --json cannot go together; choose one")
		}
		return nil
	}
}

func (o output) onScreen() bool { return !o.plain && !o.json && onTerminal() }

// show follows a run of the user's own consumers to its end, on the screen or in print.
func (a *app) show(ctx context.Context, o output, live *probes.Live) error {
	if !o.onScreen() {
		return o.printUnlessStuck(ctx, live)
	}
	outcomes, err := a.screens().Watch(ctx, probes.Plan{}, live, 1)
	return printOutcomes(outcomes, err)
}

// printUnlessStuck is print, but lets a signal end the program while a pipe that nobody reads blocks the output.
// It gives up only after the run is saved and cleaned up.
func (o output) printUnlessStuck(ctx context.Context, live *probes.Live) error {
	const grace = 2 * time.Second
	printed := make(chan error, 1)
	go func() { printed <- o.print(live) }()
	select {
	case err := <-printed:
		return err
	case <-ctx.Done():
	}
	outcome := live.WaitPacked()
	select {
	case err := <-printed:
		return err
	case <-time.After(grace):
		return errors.Join(ctx.Err(), outcome.Err)
	}
}

// print follows a run to its end, and prints its result. If the output is closed, it stops the run.
func (o output) print(live *probes.Live) error {
	var err error
	if !o.json {
		err = follow(os.Stdout, live)
	}
	if err != nil {
		live.Stop()
	}
	outcome := live.WaitPacked()
	if err == nil && outcome.Ran() {
		err = o.printRun(outcome.Run)
	}
	printSaved(outcome)
	return errors.Join(outcome.Err, err)
}

func (o output) printRun(run runs.Run) error {
	if !o.json {
		return printResult(os.Stdout, run)
	}
	err := run.WriteLine(os.Stdout)
	printWarnings(run)
	return err
}

// printWarnings is for output that shows a person no result, which would have them.
// It leaves out those of a tap or a watch, since they are what its JSON is read for.
func printWarnings(run runs.Run) {
	if run.Kind == runs.Tap || run.Kind == runs.Watch {
		return
	}
	for _, warning := range runs.InForce(run.Result.Warnings) {
		printLine(os.Stderr, "warning: %s", warning.Text)
	}
}

// printOutcomes prints each result once the screen has closed, so that it stays in the terminal.
// It returns the screen's own error, joined with those of the runs.
func printOutcomes(outcomes []probes.Outcome, err error) error {
	for _, outcome := range outcomes {
		if outcome.Ran() {
			err = errors.Join(err, printHeader(os.Stdout, outcome.Run.Header))
			err = errors.Join(err, printResult(os.Stdout, outcome.Run))
		}
		printSaved(outcome)
		err = errors.Join(err, outcome.Err)
	}
	return err
}
