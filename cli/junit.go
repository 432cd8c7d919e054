package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/internal/junit"
)

// junitFile is the flag --junit, with the runs that its command has made.
type junitFile struct {
	junit.Report
	path string
}

// addJUnit gives a command the flag. Its RunE must be set, and must add each run to the result.
func addJUnit(cmd *cobra.Command) *junitFile {
	file := &junitFile{}
	cmd.Flags().StringVar(&file.path, "junit", "", "also write the result to this `FILE`, as JUnit XML for a CI server")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if isDryRun, _ := cmd.Flags().GetBool("dry-run"); isDryRun || file.path == "" {
			return run(cmd, args)
		}
		return file.around(cmd.Context(), cmd.Name(), func() error { return run(cmd, args) })
	}
	return file
}

// around empties the file first, so that no report of an earlier command is left, however this one ends.
func (f *junitFile) around(ctx context.Context, command string, run func() error) error {
	out, err := os.Create(f.path)
	if err != nil {
		return brokers.Invalid("--junit: %w; name a file in a folder that exists", err)
	}
	runErr := run()
	switch {
	case ctx.Err() != nil:
		f.AddError(command, "it was interrupted")
	case runErr != nil && !isAnswer(runErr):
		f.AddError(command, brokers.Redact(runErr.Error()))
	}
	if err := errors.Join(f.Write(out, "ackscope "+command), out.Close()); err != nil {
		return fmt.Errorf("writing the file for --junit: %w", err)
	}
	return runErr
}

// isAnswer is true of an error that only sets the exit code for what the runs have found.
func isAnswer(err error) bool {
	return errors.Is(err, errUnmet) || errors.Is(err, errUndecided) ||
		errors.Is(err, errCheckFailed) || errors.Is(err, errInconclusive)
}
