package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/cause"
)

func (a *app) playCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "play FILE [FILE]",
		Short: "Step through a saved run, or two side by side",
		Long: "Step through a saved run, or two side by side on one clock. It needs no broker.\n" +
			"When piped, it prints the events as lines.",
		Example: examples(
			"ackscope play runs/before.json",
			"ackscope play runs/before.json runs/after.json",
		),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 || len(paths) > 2 {
				return brokers.Invalid("play takes one run file, or two to play side by side; " +
					"`ackscope` alone lists the saved and recorded runs under r")
			}
			saved, err := loadRuns(paths)
			if err != nil {
				return err
			}
			if onTerminal() {
				return printSavedRuns(a.screens().Play(cmd.Context(), saved))
			}
			for _, outcome := range saved {
				err = errors.Join(err, printWholeRun(outcome.Run))
			}
			return err
		},
	}
}

// printWholeRun prints a saved run as --plain did when it was made.
func printWholeRun(run runs.Run) error {
	return errors.Join(
		printHeader(os.Stdout, run.Header),
		printEvents(os.Stdout, run.EventList()),
		printBlank(os.Stdout),
		printResult(os.Stdout, run),
	)
}

// loadRuns reads the files that it can, and its error names every other.
func loadRuns(paths []string) (saved []probes.Outcome, unreadable error) {
	for _, path := range paths {
		run, err := runs.LoadPacked(path)
		if err != nil {
			unreadable = errors.Join(unreadable, brokers.Invalid("%w", err))
			continue
		}
		cause.Fill(&run)
		saved = append(saved, probes.Outcome{Run: run, Path: path})
	}
	return saved, unreadable
}
