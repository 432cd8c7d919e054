package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// output is how a run is shown.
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

// show sees a run of the user's own consumers to its end.
func (a *app) show(ctx context.Context, o output, live *probes.Live) error {
	if !o.onScreen() {
		return unlessStuck(ctx, live, func() error { return o.print(live) })
	}
	outcomes, err := a.screens().Watch(ctx, probes.Plan{}, live, 1)
	return printOutcomes(outcomes, err)
}

// unlessStuck gives up on output that nobody reads, once a signal has come and the run is saved and cleaned up.
func unlessStuck(ctx context.Context, live *probes.Live, write func() error) error {
	const grace = 2 * time.Second
	printed := make(chan error, 1)
	go func() { printed <- write() }()
	select {
	case err := <-printed:
		return err
	case <-ctx.Done():
		live.Wait()
	}
	select {
	case err := <-printed:
		return err
	case <-time.After(grace):
		return errors.Join(ctx.Err(), live.Wait().Err)
	}
}

// print sees a run to its end. When nobody reads the output any more, it stops the run.
func (o output) print(live *probes.Live) error {
	var err error
	if !o.json {
		if err = follow(os.Stdout, live); err != nil {
			live.Stop()
		}
	}
	outcome := live.Wait()
	switch {
	case err != nil || !outcome.Ran():
	case o.json:
		err = json.NewEncoder(os.Stdout).Encode(outcome.Run)
		printWarnings(outcome.Run)
	default:
		err = printResult(os.Stdout, outcome.Run)
	}
	printSaved(outcome)
	return errors.Join(outcome.Err, err)
}

// printWarnings is for output that shows no result to a person. A tap's or a watch's warnings are its findings, and are in that.
func printWarnings(run runs.Run) {
	if run.Kind == runs.Tap || run.Kind == runs.Watch {
		return
	}
	for _, warning := range runs.InForce(run.Result.Warnings) {
		printLine(os.Stderr, "warning: %s", warning.Text)
	}
}

// printOutcomes leaves each result behind in the terminal once the screen has closed, with the screen's own error.
func printOutcomes(outcomes []probes.Outcome, err error) error {
	for _, outcome := range outcomes {
		if outcome.Ran() {
			err = errors.Join(err, printHeader(os.Stdout, outcome.Run.Header), printResult(os.Stdout, outcome.Run))
		}
		printSaved(outcome)
		err = errors.Join(err, outcome.Err)
	}
	return err
}
