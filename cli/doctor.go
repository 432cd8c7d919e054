package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON, dryRun bool
	cmd := &cobra.Command{
		Use:   "doctor [BROKER|SETUP...]",
		Short: "Check each broker, and what each setup needs of it",
		Long: "Check each broker: what is reached, its version and features, and what each setup needs of it.\n" +
			"Each setup carries one message through scratch resources, which shows the rights that are missing.\n" +
			"The exit code is 3 if anything is.",
		Example:           "  ackscope doctor\n  ackscope doctor kafka --kafka-config staging.properties --prefix team-a",
		ValidArgsFunction: completeWith(setupNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			runner := a.runner()
			products, err := setupsByProduct(runner.Connector, names)
			if err != nil {
				return err
			}
			checkups := make([]probes.Checkup, len(products))
			var together sync.WaitGroup
			for i, setups := range products {
				printNotes(runner.Connector.Locate(setups[0]).Notes)
				together.Go(func() { checkups[i] = examine(cmd.Context(), runner, setups, names, dryRun) })
			}
			together.Wait()
			if asJSON {
				err = json.NewEncoder(os.Stdout).Encode(checkups)
			} else {
				err = printCheckups(checkups)
			}
			if left, _ := a.connector().Leftovers(); len(left) > 0 {
				printNotes([]string{report.Count(len(left), "run") + " left something behind; `ackscope clean` removes it"})
			}
			if slices.ContainsFunc(checkups, func(c probes.Checkup) bool { return !c.Healthy() }) {
				return errors.Join(err, errors.New("not everything works; each problem has its fix beside it"))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only connect and ask; create nothing, and so try no rights")
	return cmd
}

// examine passes over a setup that would dial a port which the user has not named, unless they named the setup.
func examine(ctx context.Context, runner probes.Runner, setups []brokers.Setup, names []string, dryRun bool) probes.Checkup {
	var toTry []brokers.Setup
	var untried []probes.Trial
	for _, setup := range setups {
		isNamed := slices.ContainsFunc(names, func(name string) bool {
			_, err := probes.FindSetup(name, []brokers.Setup{setup})
			return err == nil
		})
		if guess := runner.Connector.Locate(setup).Guess; guess != "" && !isNamed {
			untried = append(untried, runner.Untried(setup, guess))
		} else {
			toTry = append(toTry, setup)
		}
	}
	checkup := runner.Examine(ctx, toTry, dryRun)
	checkup.Setups = append(checkup.Setups, untried...)
	return checkup
}

// setupsByProduct takes all for no names. A mistyped broker is bad input, to be heard of before any is dialled.
func setupsByProduct(connector brokers.Connector, names []string) (products [][]brokers.Setup, _ error) {
	all, wanted := connector.Setups(), map[string]bool{}
	for _, name := range names {
		if slices.ContainsFunc(all, func(s brokers.Setup) bool { return strings.EqualFold(s.Product, name) }) {
			wanted[strings.ToLower(name)] = true
			continue
		}
		setup, err := probes.FindSetup(name, all)
		if err != nil {
			return nil, err
		}
		wanted[setup.Name] = true
	}
	for _, setup := range all {
		if len(names) > 0 && !wanted[setup.Name] && !wanted[strings.ToLower(setup.Product)] {
			continue
		}
		if err := connector.Locate(setup).Err; errors.Is(err, brokers.ErrInvalid) {
			return nil, err
		}
		if len(products) == 0 || products[len(products)-1][0].Product != setup.Product {
			products = append(products, nil)
		}
		products[len(products)-1] = append(products[len(products)-1], setup)
	}
	return products, nil
}

func printCheckups(checkups []probes.Checkup) error {
	out := bufio.NewWriter(os.Stdout)
	for _, c := range checkups {
		switch {
		case !c.Reached:
			printLine(out, "%s: NOT CONNECTED", c.Broker.Product)
		case c.Broker.Source == runs.StandIn:
			printLine(out, "%s: a model in this process, which is no evidence about a broker", c.Broker)
		default:
			printLine(out, "%s", strings.TrimSuffix(c.Broker.String()+" at "+c.Address, " at "))
		}
		for _, fact := range append(c.Facts, c.Problem) {
			if fact != "" {
				printHanging(out, "  ", fact)
			}
		}
		for _, trial := range c.Setups {
			standing := "not tried"
			if trial.Tried {
				standing = map[bool]string{true: "works", false: "FAILS"}[trial.Works]
			}
			printHanging(out, fmt.Sprintf("  %-9s  %-20s  ", standing, trial.Setup), "needs "+trial.Needs)
			for line := range strings.Lines(trial.Note) {
				printHanging(out, "             ", strings.TrimSpace(line))
			}
		}
		printLine(out, "")
	}
	return out.Flush()
}
