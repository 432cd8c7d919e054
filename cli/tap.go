package cli

import (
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

const forUsage = "end after this `TIME` (default: when you stop it)"

// checkLength refuses a negative time.
func checkLength(flag string, length time.Duration) error {
	if length < 0 {
		return brokers.Invalid("--%s is %s, but must be a time such as 30s", flag, length)
	}
	return nil
}

// tappedProducts lists those that have a tap.
func tappedProducts() []product.Product {
	return slices.DeleteFunc(products.All(), func(p product.Product) bool { return p.Tap == nil })
}

func (a *app) tapCommand() *cobra.Command {
	var out output
	var options brokers.TapOptions
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "tap",
		Short: "Show what your own consumer does with each message, through a proxy",
		Long: "Pass your own consumer's connections on to its broker, and show every delivery and every answer.\n" +
			"Point the consumer at the tap's address, with its usual login and without TLS. The broker's flag\n" +
			"on the command line picks the product; with none, it is RabbitMQ.",
		Example: examples(
			"ackscope tap --rabbitmq amqp://localhost:5672",
			"ackscope tap --kafka localhost:9092",
			"ackscope tap --nats nats://localhost --listen 127.0.0.1:4300 --for 1m --json",
		),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return brokers.Invalid("tap takes no arguments; name the broker with a flag, " +
					"as in `ackscope tap --rabbitmq amqp://localhost:5672`")
			}
			store := runs.Store{Dir: a.runsDir}
			tapped, productErr := productToTap(cmd)
			if err := errors.Join(productErr, checkLength("for", length), store.Check()); err != nil {
				return err
			}
			options.Product = tapped.Key()
			if !cmd.Flags().Changed("listen") {
				options.Listen = tapped.Tap.Listen
			}
			tap, err := a.connector().Tap(cmd.Context(), options)
			if err != nil {
				return err
			}
			live, err := own.Tap(cmd.Context(), store, tap, length)
			if err != nil {
				return err
			}
			printLine(os.Stderr, "listening on %s", tap.Address())
			return a.show(cmd.Context(), out, live)
		},
	}
	var byDefault string
	var others []string
	for _, p := range tappedProducts() {
		if p.Tap.IsDefault {
			byDefault = p.Tap.Listen
		} else {
			others = append(others, "for "+p.Name+", "+p.Tap.Listen)
		}
	}
	out.addFlags(cmd)
	cmd.Flags().StringVar(&options.Listen, "listen", byDefault,
		"the `ADDRESS` on loopback for your consumer; port 0 takes any free one. Unless given: "+strings.Join(others, "; "))
	cmd.Flags().BoolVar(&options.Bodies, "bodies", false,
		"keep the first 200 bytes of the messages that are kept in detail")
	cmd.Flags().DurationVar(&length, "for", 0, forUsage)
	return cmd
}

// productToTap goes by the command line alone, since the environment may name every broker that the user has.
func productToTap(cmd *cobra.Command) (product.Product, error) {
	var byDefault product.Product
	var named []product.Product
	for _, p := range tappedProducts() {
		isNamed := cmd.Flags().Changed(p.Key()) || slices.ContainsFunc(p.Flags, func(flag product.Flag) bool {
			return flag.Scope == product.OwnBroker && cmd.Flags().Changed(flag.Name)
		})
		switch {
		case p.Tap.IsDefault && isNamed:
			return p, nil
		case p.Tap.IsDefault:
			byDefault = p
		case isNamed:
			named = append(named, p)
		}
	}
	if len(named) > 1 {
		return byDefault, brokers.Invalid("a tap is for one broker, and the flags name %s and %s; leave one out",
			named[0].Name, named[1].Name)
	}
	return append(named, byDefault)[0], nil
}
