package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/probes/own"
	"ackscope/runs"
)

func (a *app) watchCommand() *cobra.Command {
	var o output
	var what own.Watching
	cmd := &cobra.Command{
		Use:   "watch [kafka GROUP | rabbitmq QUEUE | nats STREAM CONSUMER]",
		Short: "Look for a loop or a stuck partition among your own consumers",
		Long: "Look for a loop or a stuck partition among your own consumers. It only reads: it never joins, fetches,\n" +
			"acknowledges or changes anything. With no name it lists what there is to watch, worst first.",
		Example: "  ackscope watch --nats nats://localhost\n  ackscope watch nats ORDERS billing --nats-context staging\n" +
			"  ackscope watch kafka billing --kafka localhost:9092 --for 30s --json\n  ackscope watch rabbitmq orders --rabbitmq-management http://localhost:15672",
		ValidArgs: a.connector().Products(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(checkLength("for", what.Length), checkLength("patience", what.Patience)); err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listEverywhere(cmd.Context(), o.json)
			}
			what.Words = args[1:]
			return a.watch(cmd.Context(), args[0], what, o)
		},
	}
	o.addFlags(cmd)
	cmd.Flags().DurationVar(&what.Length, "for", 0, "end after this `TIME` (default: when you stop it)")
	cmd.Flags().DurationVar(&what.Patience, "patience", 10*time.Second, "suspect what has lasted this `TIME`")
	return cmd
}

func (a *app) watch(ctx context.Context, product string, what own.Watching, o output) error {
	watcher, err := a.connector().Watch(ctx, product)
	if err != nil {
		return err
	}
	defer watcher.Close()
	store := runs.Store{Dir: a.runsDir}
	live, err := own.Watch(ctx, store, watcher, what)
	if errors.Is(err, brokers.ErrIncomplete) {
		return printWatchables(ctx, watcher, what.Words, o.json)
	}
	if err != nil {
		return err
	}
	return a.show(ctx, o, live)
}

func (a *app) listEverywhere(ctx context.Context, asJSON bool) (failed error) {
	connector, named := a.connector(), false
	for _, product := range connector.Products() {
		watcher, err := connector.Watch(ctx, product)
		if errors.Is(err, brokers.ErrUnnamed) {
			continue
		}
		if named = true; err == nil {
			err = printWatchables(ctx, watcher, nil, asJSON)
			watcher.Close()
		}
		failed = errors.Join(failed, err)
	}
	if !named {
		return brokers.Invalid("no broker is named; name yours with --kafka, --rabbitmq-management or --nats")
	}
	return failed
}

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
		return json.NewEncoder(os.Stdout).Encode(struct {
			Broker     runs.Broker         `json:"broker"`
			Watchables []brokers.Watchable `json:"watchables"`
		}{watcher.Broker(), append([]brokers.Watchable{}, all...)})
	}
	out, width := bufio.NewWriter(os.Stdout), 0
	for _, w := range all {
		width = max(width, len(w.Name))
	}
	if len(all) == 0 {
		printLine(out, "%s has nothing to watch", watcher.Broker())
	} else {
		printLine(out, "%s has %d to watch, worst first", watcher.Broker(), len(all))
	}
	for _, w := range all {
		printLine(out, "  %-*s  %s", width, w.Name, w.State)
	}
	return out.Flush()
}
