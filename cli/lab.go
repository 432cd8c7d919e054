package cli

import (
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
	"ackscope/brokers/lab"
)

var labBrokers = []string{lab.Kafka, lab.RabbitMQ}

func labCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Run real Kafka and RabbitMQ on this machine",
		Long: "Run real Kafka and RabbitMQ on free loopback ports, without root or Docker.\n" +
			"While they are up, runs use them unless --kafka or --rabbitmq says otherwise.",
		Example: "  ackscope lab up\n  ackscope lab up kafka --kafka-version 4.4.0\n  ackscope lab status --json\n  ackscope lab down",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return brokers.Invalid("lab needs a command: up, status, down or compose")
		},
	}
	cmd.AddCommand(labUpCommand(), labStatusCommand(), labDownCommand(), &cobra.Command{
		Use:   "compose",
		Short: "Print a Docker Compose file for Kafka and RabbitMQ 4.3",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(lab.Compose)
			return err
		},
	})
	return cmd
}

func labUpCommand() *cobra.Command {
	var kafkaVersion string
	cmd := &cobra.Command{
		Use:       "up [kafka|rabbitmq]",
		Short:     "Start the brokers, downloading them the first time",
		ValidArgs: labBrokers,
		RunE: func(cmd *cobra.Command, args []string) error {
			return forEachBroker(cmd.Context(), args, func(ctx context.Context, broker string) error {
				node, err := lab.Default().Up(ctx, broker, lab.Options{
					KafkaVersion: kafkaVersion,
					Progress:     func(stage string) { printLines(os.Stderr, fmt.Sprintf("%-9s %s", broker, stage)) },
				})
				if err == nil {
					printNode(broker, node)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&kafkaVersion, "kafka-version", "", "Kafka to fetch (default: KAFKA_HOME if set, else "+lab.DefaultKafkaVersion+")")
	return cmd
}

func labDownCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "down [kafka|rabbitmq]",
		Short:     "Stop the brokers that `lab up` started, and delete their data",
		ValidArgs: labBrokers,
		RunE: func(cmd *cobra.Command, args []string) error {
			return forEachBroker(cmd.Context(), args, func(ctx context.Context, broker string) error {
				stopped, err := lab.Default().Down(ctx, broker)
				if err == nil && stopped {
					fmt.Printf("%-9s stopped\n", broker)
				} else if err == nil {
					fmt.Printf("%-9s was not running\n", broker)
				}
				return err
			})
		},
	}
}

func labStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:       "status [kafka|rabbitmq]",
		Short:     "Say which brokers are up, and where",
		ValidArgs: labBrokers,
		RunE: func(_ *cobra.Command, args []string) error {
			named, err := namedBrokers(args)
			if err != nil {
				return err
			}
			nodes := map[string]lab.Node{}
			for _, broker := range named {
				switch node, up := lab.Default().Status(broker); {
				case up && asJSON:
					nodes[broker] = node
				case up:
					printNode(broker, node)
				case !asJSON:
					fmt.Printf("%-9s down\n", broker)
				}
			}
			if asJSON {
				return json.NewEncoder(os.Stdout).Encode(nodes)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with an entry for each broker that is up")
	return cmd
}

func printNode(broker string, node lab.Node) {
	line := fmt.Sprintf("%-9s up, version %s, at %s", broker, node.Version, node.Address)
	if node.Management != "" {
		line += ", management at " + node.Management
	}
	printLines(os.Stdout, line)
}

// namedBrokers returns the brokers in args, or all of them.
func namedBrokers(args []string) ([]string, error) {
	if len(args) == 0 {
		return labBrokers, nil
	}
	for _, arg := range args {
		if !slices.Contains(labBrokers, arg) {
			return nil, brokers.Invalid("the lab has no broker %q; it runs %s (NATS is built in)", arg, strings.Join(labBrokers, " and "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(args))), nil
}

// forEachBroker works on the brokers side by side. One that fails does not stop the other.
func forEachBroker(ctx context.Context, args []string, do func(ctx context.Context, broker string) error) error {
	named, err := namedBrokers(args)
	if err != nil {
		return err
	}
	var all sync.WaitGroup
	errs := make([]error, len(named))
	for i, broker := range named {
		all.Go(func() {
			if err := do(ctx, broker); err != nil {
				errs[i] = fmt.Errorf("%s: %w", broker, err)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}
