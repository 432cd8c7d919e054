// Package cli is ackscope's commands and their plain-text output.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
)

const (
	exitOK          = 0
	exitUnmet       = 1
	exitBadInput    = 2
	exitCannotTell  = 3
	exitInterrupted = 130
)

// app holds the flags that every command shares.
type app struct {
	choices connect.Choices
	runsDir string
	ascii   bool
	theme   themeFlag
	// accepted is set once cobra has found the command line well formed.
	accepted bool
}

// Main runs the command line and returns the exit code. Ending ctx interrupts it.
func Main(ctx context.Context, args []string) int {
	var a app
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)

	interrupted := isInterruption(err)
	if err != nil && !interrupted && !errors.Is(err, errDiffer) {
		printError(err)
	}
	switch {
	case ctx.Err() != nil || interrupted:
		return exitInterrupted
	case err == nil:
		return exitOK
	case !a.accepted:
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitBadInput
	case errors.Is(err, brokers.ErrInvalid), errors.Is(err, runs.ErrUnwritable):
		return exitBadInput
	case errors.Is(err, errUnmet), errors.Is(err, errDiffer):
		return exitUnmet
	}
	return exitCannotTell
}

// errUnmet ends a command whose runs all took place. Where something else went wrong too, that decides the exit code.
var errUnmet = errors.New("not every expectation held")

// judge prints each expectation that a run did not meet.
func judge(made ...runs.Run) (err error) {
	for _, run := range made {
		for _, e := range run.Unmet() {
			printLines(os.Stderr, fmt.Sprintf("%s on %s, %s: %s", run.File, run.Setup, run.Broker, report.Unmet(e)))
			err = errUnmet
		}
	}
	return err
}

func printNotes(notes []string) {
	for _, note := range notes {
		printLines(os.Stderr, "note: "+note)
	}
}

func isInterruption(err error) bool { return errors.Is(err, context.Canceled) || outputClosed(err) }

// outputClosed is true when the reader of a pipe has gone, as head does. A broker's socket gives another type of error.
func outputClosed(err error) bool {
	file, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(file, syscall.EPIPE)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ackscope",
		Short: "Watch what a message broker really does when a consumer fails",
		Long: "ackscope runs a failure against Kafka, RabbitMQ or NATS, shows every delivery and\n" +
			"every answer as it happens, and keeps the run as JSON. Alone, it opens the picker.",
		Example: "  ackscope\n  ackscope run poison rabbitmq-quorum\n  ackscope suite\n  ackscope learn\n  ackscope lab up",

		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.accepted = true },
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !onTerminal() {
				return brokers.Invalid("the picker needs a terminal; without one, use `ackscope list` and `ackscope run EXPERIMENT SETUP`")
			}
			return leaveBehind(a.screens().Pick(cmd.Context()))
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.choices.Kafka, "kafka", "", "Kafka to use: HOST:PORT, lab or embedded (or ACKSCOPE_KAFKA)")
	flags.StringVar(&a.choices.RabbitMQ, "rabbitmq", "", "RabbitMQ to use: amqp://HOST:PORT, lab, embedded or embedded:4.2 (or ACKSCOPE_RABBITMQ)")
	flags.StringVar(&a.choices.NATS, "nats", "", "NATS to use: nats://HOST:PORT or embedded (or ACKSCOPE_NATS)")
	flags.StringVar(&a.runsDir, "runs-dir", "runs", "folder in which runs are saved")
	flags.BoolVar(&a.ascii, "ascii", false, "draw the screens in ASCII only")
	flags.Var(&a.theme, "theme", "the terminal's background, `dark|light`, if it does not say so itself")
	root.AddCommand(a.listCommand(), a.runCommand(), showCommand(), a.suiteCommand(), a.summaryCommand(),
		a.playCommand(), diffCommand(), a.exportCommand(), a.learnCommand(), a.chooseCommand(), labCommand())
	return root
}

// runner reads the environment here, not as flag defaults, which --help would print with their passwords.
func (a *app) runner() probes.Runner {
	connector := connect.New(connect.Choices{
		Kafka:    cmp.Or(a.choices.Kafka, os.Getenv("ACKSCOPE_KAFKA")),
		RabbitMQ: cmp.Or(a.choices.RabbitMQ, os.Getenv("ACKSCOPE_RABBITMQ")),
		NATS:     cmp.Or(a.choices.NATS, os.Getenv("ACKSCOPE_NATS")),
	}, lab.Default())
	return probes.Runner{Connector: connector, Store: runs.Store{Dir: a.runsDir}}
}

// printLines writes text that may hold a user's or a broker's words.
func printLines(w io.Writer, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(w, report.Printable(line))
	}
}

// printLine writes one line, whatever its values hold.
func printLine(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, report.Printable(fmt.Sprintf(format, args...)))
}

func printError(err error) { printLines(os.Stderr, "ackscope: "+strings.TrimSpace(err.Error())) }

func printSaved(outcome probes.Outcome) {
	if outcome.Path != "" {
		printLines(os.Stderr, "saved "+outcome.Path)
	}
}
