package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

func (a *app) suiteCommand() *cobra.Command {
	var asJSON, all, dryRun bool
	var junit *junitFile
	cmd := &cobra.Command{
		Use:   "suite [EXPERIMENT|FILE.toml...]",
		Short: "Run every preset of the experiments, and print the comparison",
		Long: "Run every preset of the experiments, and print the comparison. " +
			"With none named, it runs the four core ones.",
		Example: examples(
			"ackscope suite",
			"ackscope suite poison --rabbitmq embedded:4.2",
			"ackscope suite --all",
			"ackscope suite scenarios/*.toml",
		),
		ValidArgsFunction: completeWith(experimentNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			runner := a.runner()
			rows, err := chosenRows(runner, args, all)
			if err != nil {
				return err
			}
			plans := make([]probes.Plan, len(rows))
			for i, row := range rows {
				plans[i] = row.Plan()
			}
			printBrokerNotes(runner.Connector, plans...)
			if dryRun {
				return printDryRunsOf(runner, plans, asJSON)
			}
			return runSuite(cmd.Context(), runner, rows, asJSON, junit)
		},
	}
	junit = addJUnit(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each run's JSON on one line, instead of the tables")
	cmd.Flags().BoolVar(&all, "all", false, "run every built-in experiment and incident, on every setup that has a broker")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, dryRunUsage)
	return cmd
}

// runSuite prints a line for each run as it ends, and then the tables.
func runSuite(ctx context.Context, runner probes.Runner, rows []probes.Row, asJSON bool, junit *junitFile) error {
	total := 0
	for _, row := range rows {
		total += row.Repeat
		printNotes(row.LeftOut())
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var made []runs.Run
	var printErr error
	started := time.Now()
	finished := 0
	countWidth := len(strconv.Itoa(total))
	suite, err := runner.StartSuite(ctx, rows, func(row probes.Row, outcome probes.Outcome) {
		finished++
		printLines(os.Stderr, fmt.Sprintf("%*d/%d  %s: %s", countWidth, finished, total, rowName(row), progressOf(outcome)))
		if !outcome.Ran() {
			return
		}
		printWarnings(outcome.Run)
		made = append(made, outcome.Run)
		junit.Add(outcome.Run, report.Knobs(row.Changes))
		if asJSON && printErr == nil {
			printErr = json.NewEncoder(os.Stdout).Encode(outcome.Run)
		}
		if printErr != nil {
			stop() // nobody reads the output any more
		}
	})
	if err != nil {
		return err
	}
	rows = withoutUnsupportedExtras(suite.Wait())
	took := report.Seconds(time.Since(started))
	printLines(os.Stderr, fmt.Sprintf("%s in %s, saved in %s\n", report.Count(len(made), "run"), took, runner.Store.Dir))
	if !asJSON {
		printErr = report.WriteText(os.Stdout, report.Tables(made, runner.Layout()))
	}
	verdict := judge(made...)
	return cmp.Or(errors.Join(failures(rows), printErr), verdict)
}

// chosenRows gives those of the named experiments, each once. With no name and no --all, those are the core ones.
func chosenRows(runner probes.Runner, names []string, all bool) ([]probes.Row, error) {
	var experiments []probes.Scenario
	if all {
		experiments = probes.Catalog()
	} else if len(names) == 0 {
		experiments = probes.Catalog(probes.Core)
	}
	for _, name := range names {
		named, err := probes.Open(name, runner.Connector.Setups())
		if err != nil {
			return nil, err
		}
		if !all && hasOnlyExtraRows(named, runner) {
			return nil, brokers.Invalid(
				"every preset of %s is marked extra, so nothing would run; take extra off one, or add --all", name)
		}
		isSame := func(other probes.Scenario) bool { return other.Name == named.Name && other.Path == named.Path }
		if !slices.ContainsFunc(experiments, isSame) {
			experiments = append(experiments, named)
		}
	}
	// A mistyped broker is bad input, to be heard of before anything runs.
	for _, setup := range runner.Connector.Setups() {
		if err := runner.Connector.Locate(setup).Err; errors.Is(err, brokers.ErrInvalid) {
			return nil, err
		}
	}
	if !all {
		return probes.SuiteRows(experiments, runner.Connector.Setups())
	}
	rows, err := probes.AllSuiteRows(experiments, runner.Connector.Setups())
	return withABroker(runner.Connector, rows), err
}

// withABroker passes over the rows of each setup that has no embedded form and no real broker, with a note.
func withABroker(connector brokers.Connector, rows []probes.Row) []probes.Row {
	for _, setup := range connector.Setups() {
		location := connector.Locate(setup)
		why := location.Guess
		if location.Err != nil {
			why = location.Err.Error()
		}
		if !setup.RealOnly || why == "" {
			continue
		}
		before := len(rows)
		rows = slices.DeleteFunc(rows, func(row probes.Row) bool { return row.Setup == setup.Name })
		if passed := before - len(rows); passed > 0 {
			printNotes([]string{fmt.Sprintf("passing over %s on %s: %s", report.Count(passed, "row"), setup.Name, why)})
		}
	}
	return rows
}

// hasOnlyExtraRows is false for an experiment that cannot be planned, which has an error of its own.
func hasOnlyExtraRows(experiment probes.Scenario, runner probes.Runner) bool {
	rows, err := probes.SuiteRows([]probes.Scenario{experiment}, runner.Connector.Setups())
	return err == nil && len(rows) == 0
}

// withoutUnsupportedExtras passes over each extra row whose broker has turned out to lack a feature, with a note.
func withoutUnsupportedExtras(rows []probes.Row) (kept []probes.Row) {
	for _, row := range rows {
		if row.Extra && len(row.Runs()) == 0 && errors.Is(row.Err(), brokers.ErrUnsupported) {
			printNotes([]string{fmt.Sprintf("passing over %s: %v", rowName(row), row.Err())})
		} else {
			kept = append(kept, row)
		}
	}
	return kept
}

func rowName(row probes.Row) string {
	return strings.TrimSpace(row.Experiment + " " + row.Setup + " " + report.Knobs(row.Changes))
}

func progressOf(outcome probes.Outcome) string {
	if !outcome.Ran() {
		return "could not run"
	}
	brief, _ := report.Brief([]runs.Run{outcome.Run})
	return brief + ", on " + outcome.Run.Broker.String()
}

// failures joins the rows' errors. It names each cause once, however many rows met it.
func failures(rows []probes.Row) error {
	var causes []string
	rowsByCause := map[string][]probes.Row{}
	for _, row := range rows {
		if row.Err() == nil {
			continue
		}
		cause := row.Err().Error()
		if rowsByCause[cause] == nil {
			causes = append(causes, cause)
		}
		rowsByCause[cause] = append(rowsByCause[cause], row)
	}
	var errs []error
	for _, cause := range causes {
		failed := rowsByCause[cause]
		name := rowName(failed[0])
		if len(failed) > 1 {
			name += " and " + report.Count(len(failed)-1, "other row")
		}
		errs = append(errs, fmt.Errorf("%s: %w", name, failed[0].Err()))
	}
	return errors.Join(errs...)
}
