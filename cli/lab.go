package cli

import (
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
	"ackscope/internal/product"
	"ackscope/internal/products"
)

// labProducts lists those whose real broker the lab can run.
func labProducts() []product.Product {
	return slices.DeleteFunc(products.All(), func(p product.Product) bool { return p.Lab == nil })
}

// labBrokers names the lab's brokers as its commands take them.
func labBrokers() (keys []string) {
	for _, p := range labProducts() {
		keys = append(keys, p.Key())
	}
	return keys
}

// usualLabBrokers names those that `lab up` starts if it is given no name.
func usualLabBrokers() (keys []string) {
	for _, p := range labProducts() {
		if !p.Lab.OnRequest {
			keys = append(keys, p.Key())
		}
	}
	return keys
}

// brokerArgument is the optional argument of the lab's commands, as their help shows it.
func brokerArgument() string { return "[" + strings.Join(labBrokers(), "|") + "]" }

func labCommand() *cobra.Command {
	var names, flags []string
	for _, p := range labProducts() {
		names = append(names, p.NameInLab())
		flags = append(flags, "--"+p.Flag())
	}
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Run " + listOf(names, "and") + " on this machine",
		Long: "Run " + listOf(names, "and") + " on free loopback ports, without root or Docker.\n" +
			"While they are up, runs use them unless " + listOf(flags, "or") + " says otherwise.",
		Example: examples(
			"ackscope lab up",
			"ackscope lab up kafka --kafka-version 4.4.0",
			"ackscope lab up bullmq sqs",
			"ackscope lab status --json",
			"ackscope lab down",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return brokers.Invalid("lab needs a command: up, status, down or compose")
		},
	}
	cmd.AddCommand(labUpCommand(), labStatusCommand(), labDownCommand(), labComposeCommand())
	return cmd
}

func labUpCommand() *cobra.Command {
	versions := map[string]*string{} // the value of each version flag, by broker
	cmd := &cobra.Command{
		Use:       "up " + brokerArgument(),
		Short:     "Start the brokers, downloading them the first time; with no name, " + listOf(usualLabBrokers(), "and"),
		ValidArgs: labBrokers(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = usualLabBrokers()
			}
			return forEachBroker(args, func(broker string) error {
				options := lab.Options{
					Progress: func(stage string) { printLines(os.Stderr, fmt.Sprintf("%-9s %s", broker, stage)) },
				}
				if version := versions[broker]; version != nil {
					options.Version = *version
				}
				node, err := lab.Default().Up(cmd.Context(), broker, options)
				if err == nil {
					printNode(broker, node)
				}
				return err
			})
		},
	}
	for _, p := range labProducts() {
		if p.Lab.VersionUsage != "" {
			versions[p.Key()] = cmd.Flags().String(p.Key()+"-version", "", p.Lab.VersionUsage)
		}
	}
	return cmd
}

func labDownCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "down " + brokerArgument(),
		Short:     "Stop the brokers that `lab up` started, and delete their data",
		ValidArgs: labBrokers(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return forEachBroker(args, func(broker string) error {
				stopped, err := lab.Default().Down(cmd.Context(), broker)
				switch {
				case err != nil:
					return err
				case stopped:
					fmt.Printf("%-9s stopped\n", broker)
				default:
					fmt.Printf("%-9s was not running\n", broker)
				}
				return nil
			})
		},
	}
}

func labStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:       "status " + brokerArgument(),
		Short:     "Say which brokers are up, and where",
		ValidArgs: labBrokers(),
		RunE: func(_ *cobra.Command, args []string) error {
			named, err := namedBrokers(args)
			if err != nil {
				return err
			}
			nodes := map[string]lab.Node{}
			for _, broker := range named {
				if node, up := lab.Default().Status(broker); up {
					nodes[broker] = node
				}
			}
			if asJSON {
				return json.NewEncoder(os.Stdout).Encode(nodes)
			}
			for _, broker := range named {
				if node, up := nodes[broker]; up {
					printNode(broker, node)
				} else {
					fmt.Printf("%-9s down\n", broker)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with an entry for each broker that is up")
	return cmd
}

func labComposeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compose",
		Short: "Print a Docker Compose file for Kafka and RabbitMQ 4.3",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(lab.Compose)
			return err
		},
	}
}

func printNode(broker string, node lab.Node) {
	what := "version " + node.Version
	if p, _ := products.Find(broker); p.NameInLab() != p.Name {
		what = fmt.Sprintf("as %s %s (an imitation)", p.NameInLab(), node.Version)
	}
	line := fmt.Sprintf("%-9s up, %s, at %s", broker, what, node.Address)
	if node.Management != "" {
		line += ", management at " + node.Management
	}
	printLines(os.Stdout, line)
}

// namedBrokers returns the brokers in args, each once, or all of them if there is none.
func namedBrokers(args []string) ([]string, error) {
	if len(args) == 0 {
		return labBrokers(), nil
	}
	for _, arg := range args {
		if !slices.Contains(labBrokers(), arg) {
			return nil, unknownLabBroker(arg)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(args))), nil
}

func unknownLabBroker(name string) error {
	available := []string{listOf(labBrokers(), "and")}
	for _, p := range products.All() {
		if p.Lab == nil && p.EmbedsRealServer() {
			available = append(available, "("+p.Name+" is built in)")
		}
	}
	return brokers.Invalid("the lab has no broker %q; it runs %s", name, strings.Join(available, " "))
}

// forEachBroker works on the brokers in args side by side. One that fails does not stop the others.
func forEachBroker(args []string, do func(broker string) error) error {
	named, err := namedBrokers(args)
	if err != nil {
		return err
	}
	var all sync.WaitGroup
	errs := make([]error, len(named))
	for i, broker := range named {
		all.Go(func() {
			if err := do(broker); err != nil {
				errs[i] = fmt.Errorf("%s: %w", broker, err)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}
