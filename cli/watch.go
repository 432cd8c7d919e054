package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/internal/product"
	"ackscope/internal/products"
	"ackscope/probes/own"
	"ackscope/runs"
)

// watchedProducts lists those whose consumers can be watched.
func watchedProducts() []product.Product {
	return slices.DeleteFunc(products.All(), func(p product.Product) bool { return p.Watch == nil })
}

func (a *app) watchCommand() *cobra.Command {
	var keys, forms []string
	for _, p := range watchedProducts() {
		keys = append(keys, p.Key())
		forms = append(forms, p.Key()+" "+p.Watch.Arguments)
	}
	var out output
	var what own.Watching
	cmd := &cobra.Command{
		Use:   "watch [" + strings.Join(forms, " | ") + "]",
		Short: "Look for a loop or a stuck partition among your own consumers",
		Long: "Look for a loop or a stuck partition among your own consumers. It only reads: it never joins,\n" +
			"acknowledges or changes anything. With no name it lists what there is to watch, worst first.",
		Example: examples(
			"ackscope watch --nats nats://localhost",
			"ackscope watch nats ORDERS billing --nats-context staging",
			"ackscope watch kafka billing --kafka localhost:9092 --for 30s --json",
			"ackscope watch rabbitmq orders --rabbitmq-management http://localhost:15672",
			"ackscope watch bullmq emails --redis redis://localhost:6379",
			"ackscope watch sqs orders --sqs eu-west-1",
		),
		ValidArgs: keys,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(checkLength("for", what.Length), checkLength("patience", what.Patience)); err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listEverywhere(cmd.Context(), out.json)
			}
			what.Words = args[1:]
			return a.watch(cmd.Context(), args[0], what, out)
		},
	}
	out.addFlags(cmd)
	cmd.Flags().DurationVar(&what.Length, "for", 0, forUsage)
	cmd.Flags().DurationVar(&what.Patience, "patience", 10*time.Second, "suspect what has lasted this `TIME`")
	cmd.Flags().BoolVar(&what.Bodies, "bodies", false,
		"on Kafka, keep the first 200 bytes of the key and the value of the record that a group is stuck on; "+
			"on BullMQ, the error of a failed job")
	return cmd
}

// watch follows one group, queue or durable. If the words name none in full, it lists what they could mean.
func (a *app) watch(ctx context.Context, productKey string, what own.Watching, out output) error {
	watcher, err := a.connector().Watch(ctx, productKey)
	if err != nil {
		return err
	}
	defer watcher.Close()
	live, err := own.Watch(ctx, runs.Store{Dir: a.runsDir}, watcher, what)
	if errors.Is(err, brokers.ErrIncomplete) {
		return printWatchables(ctx, watcher, what.Words, out.json)
	}
	if err != nil {
		return err
	}
	return a.show(ctx, out, live)
}

// listEverywhere lists what there is to watch on each broker that is named. One that fails hides no other.
func (a *app) listEverywhere(ctx context.Context, asJSON bool) (failed error) {
	connector := a.connector()
	var unnamedFlags []string
	for _, p := range watchedProducts() {
		watcher, err := connector.Watch(ctx, p.Key())
		if errors.Is(err, brokers.ErrUnnamed) {
			unnamedFlags = append(unnamedFlags, "--"+cmp.Or(p.Watch.Flag, p.Flag()))
			continue
		}
		if err == nil {
			err = printWatchables(ctx, watcher, nil, asJSON)
			watcher.Close()
		}
		failed = errors.Join(failed, err)
	}
	if len(unnamedFlags) == len(watchedProducts()) {
		return brokers.Invalid("no broker is named; name yours with %s", listOf(unnamedFlags, "or"))
	}
	return failed
}

// watchListing is the JSON of one broker's list.
type watchListing struct {
	Broker     runs.Broker         `json:"broker"`
	Watchables []brokers.Watchable `json:"watchables"`
}

// printWatchables lists what there is to watch under the first words of a name, worst first.
func printWatchables(ctx context.Context, watcher brokers.Watcher, words []string, asJSON bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	all, err := watcher.List(ctx, words)
	if err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b brokers.Watchable) int {
		return cmp.Or(b.Trouble-a.Trouble, b.Backlog-a.Backlog, cmp.Compare(a.Name, b.Name))
	})
	if asJSON {
		neverNull := append([]brokers.Watchable{}, all...)
		return json.NewEncoder(os.Stdout).Encode(watchListing{Broker: watcher.Broker(), Watchables: neverNull})
	}

	out := bufio.NewWriter(os.Stdout)
	if len(all) == 0 {
		printLine(out, "%s has nothing to watch", watcher.Broker())
	} else {
		printLine(out, "%s has %d to watch, worst first", watcher.Broker(), len(all))
	}
	nameWidth := 0
	for _, watchable := range all {
		nameWidth = max(nameWidth, len(watchable.Name))
	}
	for _, watchable := range all {
		printLine(out, "  %-*s  %s", nameWidth, watchable.Name, watchable.State)
	}
	return out.Flush()
}
