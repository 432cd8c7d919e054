package cli

import (
	"os"

	"github.com/spf13/cobra"

	"ackscope/brokers/connect"
	"ackscope/internal/product"
	"ackscope/internal/products"
)

// brokerFlag is one of the flags that the products declare, with the place where cobra stores its value.
type brokerFlag struct {
	product.Flag
	text string
	on   bool // for a switch
}

// addBrokerFlags gives every command each product's address flag, and its further flags.
func addBrokerFlags(root *cobra.Command) (all []*brokerFlag) {
	for _, p := range products.All() {
		address := product.Flag{Name: p.Flag(), Usage: p.AddressUsage, FromEnvironment: true}
		all = append(all, addBrokerFlag(root, address))
		for _, declared := range p.Flags {
			all = append(all, addBrokerFlag(root, declared))
		}
	}
	return all
}

func addBrokerFlag(root *cobra.Command, declared product.Flag) *brokerFlag {
	flag := &brokerFlag{Flag: declared}
	usage := flag.Usage
	if flag.FromEnvironment {
		usage += " (or " + product.Variable(flag.Name) + ")"
	}
	if flag.IsSwitch {
		root.PersistentFlags().BoolVar(&flag.on, flag.Name, false, usage)
	} else {
		root.PersistentFlags().StringVar(&flag.text, flag.Name, "", usage)
	}
	return flag
}

// readBrokerFlags gives the flags' values on the command line, and those of their variables. A variable is
// read here, and not as the flag's default, which --help would print with its password.
func readBrokerFlags(flags []*brokerFlag) (commandLine, environment connect.Flags) {
	commandLine, environment = connect.Flags{}, connect.Flags{}
	for _, flag := range flags {
		commandLine[flag.Name] = flag.text
		if flag.on {
			commandLine[flag.Name] = "true"
		}
		if flag.FromEnvironment {
			environment[flag.Name] = os.Getenv(product.Variable(flag.Name))
		}
	}
	return commandLine, environment
}
