//go:build lab

package e2e

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"

	"golang.org/x/sync/errgroup"
)

var (
	randomRuns  = flag.Int("random", 40, "how many scenarios the campaign runs with no fault")
	faultedRuns = flag.Int("faulted", 24, "how many of the campaign's runs a fault must strike")
	firstDraw   = flag.Int("first", 0, "the number of the campaign's first draw, to make one run again")
	sideBySide  = flag.Int("side-by-side", 8, "how many of the campaign's runs are under way at once")
	shrinkFor   = flag.Duration("shrink", 2*time.Minute, "how long the campaign looks for a smaller scenario that fails")
)

// campaign runs random scenarios on real brokers, with and without faults, and holds
// each run to the invariants that docs/testing.md lists.
type campaign struct {
	t      *testing.T
	dir    string // holds the files of the runs, and outlives the test if one fails
	nodes  map[string]lab.Node
	nats   string // the address of the NATS server
	setups []brokers.Setup

	mu          sync.Mutex
	counted     int            // runs that count toward the wanted number
	endings     map[string]int // of the counted runs
	failures    int
	slowestExit time.Duration // the longest that the program went on after its broker was cut off
	slowestDraw int           // the number of that run
}

func newCampaign(t *testing.T) *campaign {
	dir := must(os.MkdirTemp("", "ackscope-campaign-")) //nolint:usetesting // a failure's files must outlast the test
	c := &campaign{
		t:       t,
		dir:     dir,
		nodes:   labNodes(t),
		nats:    startNATS(t).address,
		setups:  connectorFor(connect.Choices{}).Setups(),
		endings: map[string]int{},
	}
	t.Cleanup(func() {
		if !t.Failed() {
			_ = os.RemoveAll(c.dir)
		}
	})
	return c
}

func TestLabCampaignOfRandomScenarios(t *testing.T) { newCampaign(t).play(*randomRuns, false) }

func TestLabCampaignOfFaults(t *testing.T) { newCampaign(t).play(*faultedRuns, true) }

// play draws and runs scenarios until the wanted number count. A run that ends
// before its fault comes is checked too, but does not count as faulted.
func (c *campaign) play(wanted int, faulted bool) {
	var together errgroup.Group
	together.SetLimit(*sideBySide)
	for n := *firstDraw; c.count() < wanted; n++ {
		if !faulted && n >= *firstDraw+wanted {
			break // every run without a fault counts, so those under way are enough
		}
		s, f := c.draw(n, faulted)
		together.Go(func() error {
			o := c.try(s, f)
			counts := o.faulted || !faulted
			c.record(n, o, counts)
			if o.failed() {
				c.report(n, s, f, o)
			} else {
				_ = os.RemoveAll(o.dir)
			}
			return nil
		})
	}
	_ = together.Wait()
	c.t.Logf("seed %d: %d runs, %d failed; they ended as %v; "+
		"the slowest exit after the broker was cut off took %s (-first %d)",
		*seed, c.counted, c.failures, c.endings, c.slowestExit.Round(time.Second), c.slowestDraw)
}

// draw returns the valid scenario with number n and, if faulted, its fault.
// The same seed and number give the same ones.
func (c *campaign) draw(n int, faulted bool) (scenario, fault) {
	stream := uint64(2 * n)
	if faulted {
		stream++
	}
	r := rand.New(rand.NewPCG(*seed, stream))

	// The setups take turns, and the queues that give up on messages get two.
	givingUp := filtered(c.setups, func(s brokers.Setup) bool { return s.HasKnob("limit") })
	turns := slices.Concat(c.setups, givingUp)
	setup := turns[n%len(turns)]

	rabbitDelaysRetries := c.nodes[lab.RabbitMQ].Version >= "4.3"
	s := drawScenario(r, setup, rabbitDelaysRetries)
	for !c.isValid(s) {
		s = drawScenario(r, setup, rabbitDelaysRetries)
	}
	if !faulted {
		return s, fault{}
	}
	return s, drawFault(r)
}

// isValid reports whether the program would accept the scenario's file.
func (c *campaign) isValid(s scenario) bool {
	file := must(os.CreateTemp(c.dir, "*.toml"))
	defer os.Remove(file.Name())
	must(file.WriteString(s.text()))
	must(0, file.Close())

	loaded, err := probes.Load(file.Name(), c.setups)
	if err != nil {
		return false
	}
	setup := must(probes.FindSetup(s.setup, c.setups))
	_, err = loaded.Plan(setup, nil)
	return err == nil
}

func (c *campaign) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counted
}

// record adds the outcome of run n to the campaign's figures.
func (c *campaign) record(n int, o outcome, counts bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if counts {
		c.counted++
		c.endings[o.ended]++
	}
	if o.exitAfterCutOff > c.slowestExit {
		c.slowestExit = o.exitAfterCutOff
		c.slowestDraw = n
	}
	if o.failed() {
		c.failures++
	}
}

// report fails the test with the flags that draw run n again, and with the smallest scenario that still fails.
func (c *campaign) report(n int, s scenario, f fault, o outcome) {
	smallest, itsOutcome := c.shrink(s, f, o)
	c.t.Errorf("-seed %d -first %d, on %s with %s:\n  %s\n"+
		"Its files are in %s. The smallest scenario that was found to fail:\n%s\n  %s",
		*seed, n, s.setup, f, strings.Join(o.violations, "\n  "),
		o.dir, smallest.text(), strings.Join(itsOutcome.violations, "\n  "))
}

// shrink leaves out one step or knob at a time, and keeps each removal after which the run still fails.
func (c *campaign) shrink(s scenario, f fault, o outcome) (scenario, outcome) {
	deadline := time.Now().Add(*shrinkFor)
	next := 0
	for next < len(s.smaller()) && time.Now().Before(deadline) {
		candidate := s.smaller()[next]
		if c.isValid(candidate) {
			if again := c.try(candidate, f); again.failed() {
				s, o = candidate, again
				continue // the following step or knob has moved up into this place
			}
		}
		next++
	}
	return s, o
}

// brokerFlags returns the flags that lead a setup to its broker through a network.
func (c *campaign) brokerFlags(setup string, n *network) []string {
	switch product, _, _ := strings.Cut(setup, "-"); product {
	case lab.Kafka:
		return []string{"--kafka", n.forward(c.nodes[lab.Kafka].Address)}
	case lab.RabbitMQ:
		return []string{"--rabbitmq", n.forwardRabbit(c.nodes[lab.RabbitMQ])}
	case "bullmq":
		return []string{"--redis", n.forwardURL(c.nodes[product].Address)}
	case "sqs":
		return []string{"--sqs", n.forwardURL(c.nodes[product].Address)}
	}
	return []string{"--nats", n.forward(c.nats)}
}

// held lists all that a setup's broker holds. It asks the broker directly, and not through a network.
func (c *campaign) held(setup string) []string {
	switch product, _, _ := strings.Cut(setup, "-"); product {
	case lab.Kafka:
		return heldByKafka(c.t, c.nodes[lab.Kafka].Address)
	case lab.RabbitMQ:
		return heldByRabbitMQ(c.t, c.nodes[lab.RabbitMQ])
	case "bullmq":
		return heldByValkey(c.nodes[product].Address)
	case "sqs":
		return heldBySQS(c.t, c.nodes[product].Address)
	}
	return heldByNATS(c.t, c.nats)
}

// leftovers returns what a setup's broker holds with that prefix in its name,
// once a deletion has had time to reach the broker's listings.
func (c *campaign) leftovers(setup, prefix string) (left []string) {
	deadline := time.Now().Add(patience / 6)
	for time.Now().Before(deadline) {
		left = filtered(c.held(setup), func(name string) bool { return strings.Contains(name, prefix) })
		if len(left) == 0 {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	return left
}
