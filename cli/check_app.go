package cli

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/internal/hosting"
	"ackscope/internal/parse"
	"ackscope/internal/products"
	"ackscope/probes"
	"ackscope/probes/own"
	"ackscope/runs"
)

const (
	appBudget = 3 * time.Minute
	// longestHeaderName is AMQP's limit.
	longestHeaderName = 255
)

// appFlags are those that a check has only where the app brings its own queues.
type appFlags struct {
	headers          []string
	contentType, key string
	queue            string
	accept           string
	killAfter        time.Duration
	allowPublish     bool
}

var appFlagNames = []string{"header", "content-type", "key", "queue", "accept", "kill-after", "allow-publish"}

func (f *appFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.headers, "header", nil, "give each message a header, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.contentType, "content-type", "", "give each message this content `TYPE`")
	flags.StringVar(&f.key, "key", "", "give each message this routing `KEY`, record key or subject")
	flags.StringVar(&f.queue, "queue", "", "the `NAME` of the queue, topic, stream or group, if your app reads several")
	flags.StringVar(&f.accept, "accept", "", "pass with the finding `lost`, which fails otherwise")
	flags.DurationVar(&f.killAfter, "kill-after", 0,
		"publish only --good, and kill the app this `TIME` after it gets that, while it is still at work")
	flags.BoolVar(&f.allowPublish, "allow-publish", false, "publish to your app's queue on your own broker")
}

// hostingProducts gives the keys of those on which an app can be checked.
func hostingProducts() (keys []string) {
	for _, p := range products.All() {
		if p.Apps != nil {
			keys = append(keys, p.Key())
		}
	}
	return keys
}

func refuseAppFlags(cmd *cobra.Command, setupName string) error {
	for _, name := range appFlagNames {
		if cmd.Flags().Changed(name) {
			return brokers.Invalid("--%s is for an app with its own queues; put %s in the place of %s",
				name, listOf(hostingProducts(), "or"), setupName)
		}
	}
	return nil
}

// checkApp runs an app that brings its own queues.
func (a *app) checkApp(cmd *cobra.Command, flags checkFlags, product string, command []string) error {
	check, err := flags.prepareApp(product, command, cmd.Flags().Changed("kill-after"))
	if err != nil {
		return err
	}
	connector := a.connector()
	at, err := connector.LocateForApp(hosting.Request{Product: product, AllowsPublish: flags.allowPublish})
	if err != nil {
		return err
	}
	printNotes(at.Notes)
	if flags.dryRun {
		preview := dryRun{Experiment: runs.Check, Setup: product, Broker: at.Broker, Address: at.Address}
		preview.Knobs = check.Knobs()
		preview.Creates = []brokers.Resource{} // never null in JSON
		printNotes([]string{"the app creates its own queues, and the check would publish to the one that it consumes"})
		return printDryRuns([]dryRun{preview}, flags.json)
	}
	progress := func(stage string) { printLine(os.Stderr, "%s: %s", product, stage) }
	live, err := check.Start(cmd.Context(), runs.Store{Dir: a.runsDir}, connector.HostApp, progress)
	if err != nil {
		return err
	}
	return a.followCheck(cmd.Context(), flags, live, check.Command)
}

// prepareApp reports all that is wrong with the command line at once.
func (f checkFlags) prepareApp(product string, args []string, kills bool) (own.AppCheck, error) {
	check := own.AppCheck{Product: product, AllowsPublish: f.allowPublish}
	check.ContentType = f.contentType
	check.Key = f.key
	check.Queue = f.queue
	check.AcceptsLost = f.accept != ""
	check.KillAfter = f.killAfter

	var commandErr, payloadErr, headerErr, budgetErr error
	check.Command, commandErr = f.newCommand(args)
	check.Poison, check.Good, payloadErr = f.readPayloads()
	check.Headers, headerErr = parseHeaders(f.headers)
	check.Budget, budgetErr = parseBudget(f.set, product)
	errs := []error{commandErr, payloadErr, headerErr, budgetErr}

	if f.accept != "" && !strings.EqualFold(f.accept, runs.FindingLost) {
		errs = append(errs, brokers.Invalid("--accept %s: the only finding that can be accepted is lost", f.accept))
	}
	switch {
	case !kills:
	case f.poison != "" || f.good == "":
		errs = append(errs, brokers.Invalid(
			"--kill-after publishes one good message and no poison; give --good FILE, and leave --poison to another check"))
	case f.killAfter <= 0 || (budgetErr == nil && f.killAfter >= check.Budget):
		errs = append(errs, brokers.Invalid(
			"--kill-after is %s, but must be a time such as 1s, and less than the budget", f.killAfter))
	}
	return check, errors.Join(errs...)
}

func parseHeaders(given []string) (headers []hosting.Header, _ error) {
	for _, text := range given {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" || strings.ContainsAny(name, " :") || strings.ContainsAny(text, "\r\n") {
			// The text is not repeated: a header may hold a token.
			return nil, brokers.Invalid("a --header must be NAME=VALUE on one line, as in --header 'id=check-{{n}}'")
		}
		if len(name) > longestHeaderName {
			return nil, brokers.Invalid("the name of a --header may have at most %d bytes", longestHeaderName)
		}
		headers = append(headers, hosting.Header{Name: name, Value: value})
	}
	return headers, nil
}

// parseBudget reads --set, where an app's check has no other knob.
func parseBudget(settings []string, product string) (time.Duration, error) {
	knobs, err := parseSettings(settings)
	if err != nil {
		return 0, err
	}
	budget := appBudget
	for name, value := range knobs {
		if name != probes.KnobBudget {
			return 0, brokers.Invalid("check %s has no knob %q, only budget: the app brings its own settings", product, name)
		}
		if _, err := parse.Duration(&budget, string(value), time.Second); err != nil {
			return 0, brokers.Invalid("budget is %q, but must be %w", value, err)
		}
	}
	return budget, nil
}
