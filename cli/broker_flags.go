package cli

import (
	"cmp"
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

// readBrokerFlags gives each flag's value from the command line or else from the environment. A variable is
// read here, and not as the flag's default, which --help would print with its password.
func readBrokerFlags(flags []*brokerFlag) connect.Flags {
	values := connect.Flags{}
	for _, flag := range flags {
		switch {
		case flag.on:
			values[flag.Name] = "true"
		case flag.FromEnvironment:
			values[flag.Name] = cmp.Or(flag.text, os.Getenv(product.Variable(flag.Name)))
		default:
			values[flag.Name] = flag.text
		}
	}
	return values
}
