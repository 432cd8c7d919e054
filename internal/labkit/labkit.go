// Package labkit has what a product needs to run its real broker in the lab: the recipe that it fills in,
// and the tools for downloading, configuring and starting a server. Package lab follows the recipes.
package labkit

import (
	"context"
	"fmt"
	"net"
	"time"
)

// PollInterval is the pause between two looks at a lock, a process or a broker that is starting.
const PollInterval = 100 * time.Millisecond

// DockerAdvice ends an error for a machine on which the lab cannot run a broker itself.
const DockerAdvice = `:
  ackscope lab compose > compose.yaml
  docker compose up --detach --wait
  ackscope --kafka 127.0.0.1:9092 --rabbitmq amqp://127.0.0.1:5672`

// Recipe is how the lab runs one product's real broker.
type Recipe struct {
	// Processes name the servers that Start launches, in the order in which they are stopped.
	Processes []string
	// Start installs and launches the broker on loopback. It need not wait until the broker is ready.
	Start func(ctx context.Context, site Site) (Node, error)
	// Address gives all that the adapter needs to dial a node. If it is nil, the node's Address does.
	Address func(node Node) string
	// VersionUsage is the help of the flag by which `lab up` takes a version. If it is empty, there is no such flag.
	VersionUsage string
	// OnRequest is true of a broker that `lab up` starts only if it is named.
	OnRequest bool
}

// AddressOf gives the address at which the adapter dials a node.
func (r Recipe) AddressOf(node Node) string {
	if r.Address == nil {
		return node.Address
	}
	return r.Address(node)
}

// Node is a broker that the lab has started. Its fields are those of lab.Node.
type Node struct {
	Address    string
	Version    string
	Management string
	StreamPort int
}

// FreePorts finds n loopback ports that nothing listens on now.
func FreePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		// Each is held until all are chosen, so that they differ.
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

// Loopback gives a port's address on 127.0.0.1.
func Loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
