package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/own"
	"ackscope/runs"
)

var (
	errCheckFailed  = errors.New("the consumer failed the check")
	errInconclusive = errors.New("the check could not tell")
)

type checkFlags struct {
	output
	appFlags
	poison, good string
	env          []string
	set          []string
	dryRun       bool
	junit        *junitFile
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	products := hostingProducts()
	cmd := &cobra.Command{
		Use:   "check " + strings.Join(products, "|") + "|SETUP --poison FILE [--good FILE] -- COMMAND...",
		Short: "Test what your own app does with a poison message, or when it is killed",
		Long: "Run your app, unchanged, on a broker that can be thrown away. It gets an address in ACKSCOPE_URL, in the\n" +
			"variable that --env names, and in the place of {{url}} in its arguments. Once it consumes, the check\n" +
			"publishes a good message, the poison and more good ones there, and reports the poison's fate.\n" +
			"In a payload, a header or a key, {{n}} becomes the message's number.\n\n" +
			"With a setup in the place of a product, your command must use ackscope's queue instead, which is in\n" +
			"ACKSCOPE_QUEUE and, on NATS, ACKSCOPE_DURABLE.\n\n" +
			"The exit code is 0 if the app is safe, 1 if it is not or will not be on RabbitMQ 4.3, and 3 if the check\n" +
			"cannot tell.",
		Example: examples(
			"ackscope check rabbitmq --env AMQP_URL --poison bad.json --good order.json -- python worker.py",
			"ackscope check kafka --poison bad.json --good order.json -- java -jar app.jar --bootstrap '{{url}}'",
			"ackscope check nats --env NATS_URL --good slow.json --kill-after 1s -- ./worker",
			"ackscope check nats-workqueue --poison bad.json --set limit=3 --json -- ./worker",
		),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 || (flags.poison == "" && !cmd.Flags().Changed("kill-after")) {
				return brokers.Invalid("check takes %s or a setup, --poison FILE, and after -- your command, as in "+
					"`ackscope check rabbitmq --env AMQP_URL --poison bad.json -- python worker.py`", strings.Join(products, ", "))
			}
			if product := strings.ToLower(args[0]); slices.Contains(products, product) {
				return a.checkApp(cmd, flags, product, args[1:])
			}
			return a.checkOnSetup(cmd, flags, args[0], args[1:])
		},
	}
	flags.output.addFlags(cmd)
	flags.appFlags.addFlags(cmd)
	flags.junit = addJUnit(cmd)
	cmd.Flags().StringVar(&flags.poison, "poison", "", "the `FILE` with a payload on which your app fails")
	cmd.Flags().StringVar(&flags.good, "good", "",
		"the `FILE` with one that it handles (without it, the poison is published alone)")
	cmd.Flags().StringArrayVar(&flags.env, "env", nil, "the `VARIABLE` from which your app takes its address (repeatable)")
	cmd.Flags().StringArrayVar(&flags.set, "set", nil,
		"change the budget or, with a setup, a knob of the queue, as `KNOB=VALUE` (repeatable)")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, dryRunUsage)
	return cmd
}

// checkOnSetup runs the command on a queue that ackscope makes.
func (a *app) checkOnSetup(cmd *cobra.Command, flags checkFlags, setupName string, command []string) error {
	runner := a.runner()
	if err := refuseAppFlags(cmd, setupName); err != nil {
		return err
	}
	check, err := flags.prepare(runner.Connector.Setups(), setupName, command)
	if err != nil {
		return err
	}
	printBrokerNotes(runner.Connector, check.Plan)
	if flags.dryRun {
		preview, err := dryRunOf(runner, check.Plan)
		if err != nil {
			return err
		}
		preview.Knobs = check.Knobs()
		return printDryRuns([]dryRun{preview}, flags.json)
	}
	live, err := check.Start(cmd.Context(), runner)
	if err != nil {
		return err
	}
	return a.followCheck(cmd.Context(), flags, live, check.Command)
}

// followCheck shows a check to its end, and returns the error for its verdict.
func (a *app) followCheck(ctx context.Context, flags checkFlags, live *probes.Live, command *own.Command) error {
	if err := a.show(ctx, flags.output, live); err != nil {
		return err
	}
	run := live.Wait().Run
	flags.junit.Add(run, strings.TrimSpace(flags.poison+" "+flags.good))

	// A check that the user has stopped has no judgement.
	judgement := run.Result.Check
	if judgement != nil && judgement.Verdict == runs.Passed {
		return nil
	}
	if words := command.LastWords(); words != "" {
		printLines(os.Stderr, "the command's output ended with:\n"+words+"\n")
	}
	if judgement == nil {
		return errInconclusive
	}
	err := errInconclusive
	if judgement.Verdict == runs.Failed {
		err = errCheckFailed
	}
	// Other output has just shown the reason.
	if flags.json {
		return fmt.Errorf("%w: %s", err, judgement.Reason)
	}
	return err
}

// prepare reports all that is wrong with the command line at once.
func (f checkFlags) prepare(setups []brokers.Setup, setupName string, args []string) (own.Check, error) {
	overrides, err := parseSettings(f.set)
	if err != nil {
		return own.Check{}, err
	}
	plan, planErr := own.PlanCheck(setupName, setups, overrides, f.good != "")
	command, commandErr := f.newCommand(args)
	poison, good, payloadErr := f.readPayloads()
	if setup, _ := probes.FindSetup(setupName, setups); !setup.Hosts {
		planErr = fmt.Errorf("%w; or, with your app's own queues, on %s", planErr, listOf(hostingProducts(), "or"))
	}
	check := own.Check{Plan: plan, Poison: poison, Good: good, Command: command}
	return check, errors.Join(planErr, commandErr, payloadErr)
}

var variableName = regexp.MustCompile(`^[^=\s]+$`)

func (f checkFlags) newCommand(args []string) (*own.Command, error) {
	for _, name := range f.env {
		if !variableName.MatchString(name) {
			// The text is not repeated: what follows an = may be a password.
			return nil, brokers.Invalid("--env takes only the name of a variable, as in --env AMQP_URL; " +
				"to put the address within a value, begin your command with env NAME=TEXT{{url}}")
		}
	}
	command, err := own.NewCommand(args)
	if err == nil {
		command.URLVariables = f.env
	}
	return command, err
}

// readPayloads gives nil for one whose flag is not given.
func (f checkFlags) readPayloads() (poison, good []byte, _ error) {
	poison, poisonErr := readPayload("--poison", f.poison)
	good, goodErr := readPayload("--good", f.good)
	if err := errors.Join(poisonErr, goodErr); err != nil {
		return nil, nil, err
	}
	if good != nil && poison != nil && bytes.Equal(good, poison) {
		return nil, nil, brokers.Invalid(
			"--poison and --good hold the same bytes; give --good a payload that your consumer handles")
	}
	return poison, good, nil
}

// readPayload gives nil only for no path, since an empty message is a fair poison.
func readPayload(flag, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, brokers.Invalid("%s: %w", flag, err)
	}
	return append([]byte{}, data...), nil
}
