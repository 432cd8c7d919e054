package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/recorded"
	"ackscope/runs/report"
)

func (a *app) summaryCommand() *cobra.Command {
	var formatNames []string
	for _, format := range report.Formats() {
		formatNames = append(formatNames, format.Name)
	}
	var formatName string
	var withRecorded bool
	cmd := &cobra.Command{
		Use:   "summary [PATH...]",
		Short: "Print the comparison from saved runs",
		Long:  "Print the comparison from saved runs: the files and folders named, or else the runs folder.",
		Example: examples(
			"ackscope summary",
			"ackscope summary --recorded",
			"ackscope summary runs --recorded --format markdown",
		),
		RunE: func(_ *cobra.Command, paths []string) error {
			format := slices.Index(formatNames, formatName)
			if format < 0 {
				return brokers.Invalid("unknown format %q; the formats are %s", formatName, strings.Join(formatNames, ", "))
			}
			return a.summary(paths, withRecorded, report.Formats()[format])
		},
	}
	cmd.Flags().StringVar(&formatName, "format", formatNames[0], "one of "+strings.Join(formatNames, ", "))
	cmd.Flags().BoolVar(&withRecorded, "recorded", false,
		"read the built-in recordings from real brokers, and any PATH besides")
	return cmd
}

// summary prints the tables of the runs that can be read, and then reports the paths that cannot.
func (a *app) summary(paths []string, withRecorded bool, format report.Format) error {
	var all []runs.Run
	if withRecorded {
		all = runsOf(recorded.List())
	} else if len(paths) == 0 {
		paths = []string{a.runsDir}
	}
	all, unreadable := gather(all, paths)
	// The tables compare experiments, which a tap, a watch, a check and a sandbox are not.
	all = slices.DeleteFunc(all, func(run runs.Run) bool { return run.IsObserved() || run.Kind == runs.Sandbox })
	if len(all) == 0 {
		return errors.Join(unreadable, brokers.Invalid(
			"found no runs in %s; make some with `ackscope suite`, or use --recorded", strings.Join(paths, ", ")))
	}
	tables := report.Tables(all, a.runner().Layout())
	if contrast, found := report.NackVersusReject(all); found {
		tables = append(tables, contrast)
	}
	return errors.Join(format.Write(os.Stdout, tables), unreadable)
}

// gather adds the runs in files and folders, each run once. A path that cannot
// be read is an error, which hides none of the others.
func gather(all []runs.Run, paths []string) (_ []runs.Run, unreadable error) {
	for _, path := range paths {
		found, err := runsAt(path)
		if err != nil {
			unreadable = errors.Join(unreadable, brokers.Invalid("%w", err))
		}
		all = append(all, found...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(run runs.Run) bool {
		twice := seen[run.ID]
		seen[run.ID] = true
		return twice
	}), unreadable
}

// runsAt reads a file or a folder, and leaves out the events.
func runsAt(path string) ([]runs.Run, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		entries, err := runs.Store{Dir: path}.List()
		return runsOf(readable(entries)), err
	}
	run, err := runs.LoadResult(path)
	if err != nil {
		return nil, err
	}
	return []runs.Run{run}, nil
}

// readable keeps the entries that are runs. It only warns of the others, since a folder may hold any JSON.
func readable(entries []runs.Entry) []runs.Entry {
	return slices.DeleteFunc(entries, func(entry runs.Entry) bool {
		if entry.Err != nil {
			printLines(os.Stderr, "skipped "+entry.Err.Error())
		}
		return entry.Err != nil
	})
}

func runsOf(entries []runs.Entry) (found []runs.Run) {
	for _, entry := range entries {
		found = append(found, entry.Run)
	}
	return found
}
