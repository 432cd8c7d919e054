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

	"golang.org/x/sync/errgroup"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
)

var (
	randomRuns  = flag.Int("random", 40, "how many scenarios the campaign runs with no fault")
	faultedRuns = flag.Int("faulted", 24, "how many of the campaign's runs a fault must strike")
	firstDraw   = flag.Int("first", 0, "the number of the campaign's first draw, to make one run again")
	sideBySide  = flag.Int("side-by-side", 8, "how many of the campaign's runs are under way at once")
	shrinkFor   = flag.Duration("shrink", 2*time.Minute, "how long the campaign looks for a smaller scenario that fails")
)

// campaign runs random scenarios on real brokers, with and without faults, and holds each run to invariants.
type campaign struct {
	t      *testing.T
	dir    string // outlives the test if a run fails
	nodes  map[string]lab.Node
	nats   string
	setups []brokers.Setup

	mu          sync.Mutex
	counted     int
	endings     map[string]int
	slowest     time.Duration // exit after the broker was cut off
	slowestDraw int
	failures    int
}

func newCampaign(t *testing.T) *campaign {
	dir := must(os.MkdirTemp("", "ackscope-campaign-")) //nolint:usetesting // a failure's files must outlast the test
	c := &campaign{
		t: t, dir: dir, nodes: labNodes(t), nats: startNATS(t).address,
		setups: connectorFor(connect.Choices{}).Setups(), endings: map[string]int{},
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

// play draws until enough runs count. A run that ends before its fault is checked too, but does not count as faulted.
func (c *campaign) play(wanted int, faulted bool) {
	var together errgroup.Group
	together.SetLimit(*sideBySide)
	for n := *firstDraw; c.count() < wanted && (faulted || n < *firstDraw+wanted); n++ {
		s, f := c.draw(n, faulted)
		together.Go(func() error {
			o := c.try(s, f)
			if c.note(n, o, o.struck || !faulted) {
				c.report(n, s, f, o)
			} else {
				_ = os.RemoveAll(o.dir)
			}
			return nil
		})
	}
	_ = together.Wait()
	c.t.Logf("seed %d: %d runs, %d failed; they ended as %v; the slowest exit after the broker was cut off took %s (-first %d)",
		*seed, c.counted, c.failures, c.endings, c.slowest.Round(time.Second), c.slowestDraw)
}

// draw gives the same scenario and fault for the same seed and number.
func (c *campaign) draw(n int, faulted bool) (s scenario, f fault) {
	stream := uint64(2 * n)
	if faulted {
		stream++
	}
	r := rand.New(rand.NewPCG(*seed, stream))
	// The setups take turns, and the queues that give up on messages get two.
	turns := slices.Concat(c.setups, slices.DeleteFunc(slices.Clone(c.setups), func(s brokers.Setup) bool { return !s.HasKnob("limit") }))
	for s.setup == "" || !c.isValid(s) {
		s = drawScenario(r, turns[n%len(turns)], c.nodes[lab.RabbitMQ].Version >= "4.3")
	}
	if faulted {
		f = drawFault(r)
	}
	return s, f
}

func (c *campaign) isValid(s scenario) bool {
	file := must(os.CreateTemp(c.dir, "*.toml"))
	defer os.Remove(file.Name())
	must(file.WriteString(s.text()))
	must(0, file.Close())
	loaded, err := probes.Load(file.Name(), c.setups)
	if err == nil {
		_, err = loaded.Plan(must(probes.FindSetup(s.setup, c.setups)), nil)
	}
	return err == nil
}

func (c *campaign) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counted
}

func (c *campaign) note(n int, o outcome, counts bool) (failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if counts {
		c.counted++
		c.endings[o.ended]++
	}
	if o.afterFault > c.slowest {
		c.slowest, c.slowestDraw = o.afterFault, n
	}
	if len(o.broken) > 0 {
		c.failures++
	}
	return len(o.broken) > 0
}

func (c *campaign) report(n int, s scenario, f fault, o outcome) {
	smallest, last := c.shrink(s, f, o)
	c.t.Errorf("-seed %d -first %d, on %s with %s:\n  %s\nIts files are in %s. The smallest scenario that was found to fail:\n%s\n  %s",
		*seed, n, s.setup, f, strings.Join(o.broken, "\n  "), o.dir, smallest.text(), strings.Join(last.broken, "\n  "))
}

// shrink leaves out one step or knob at a time, for as long as the run still fails.
func (c *campaign) shrink(s scenario, f fault, o outcome) (scenario, outcome) {
	deadline := time.Now().Add(*shrinkFor)
	for i := 0; i < len(s.smaller()) && time.Now().Before(deadline); i++ {
		candidate := s.smaller()[i]
		if !c.isValid(candidate) {
			continue
		}
		if again := c.try(candidate, f); len(again.broken) > 0 {
			// The next candidate now has this one's place.
			s, o, i = candidate, again, i-1
		}
	}
	return s, o
}

func (c *campaign) brokerFlags(setup string, n *network) []string {
	switch product, _, _ := strings.Cut(setup, "-"); product {
	case lab.Kafka:
		return []string{"--kafka", n.forward(c.nodes[lab.Kafka].Address)}
	case lab.RabbitMQ:
		return []string{"--rabbitmq", n.forwardRabbit(c.nodes[lab.RabbitMQ])}
	}
	return []string{"--nats", n.forward(c.nats)}
}

// awaitNothingNamed asks the broker itself. It gives what is still there after a deletion has had time to reach the listings.
func (c *campaign) awaitNothingNamed(setup, prefix string) (left []string) {
	for deadline := time.Now().Add(patience / 6); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		switch product, _, _ := strings.Cut(setup, "-"); product {
		case lab.Kafka:
			left = heldByKafka(c.t, c.nodes[lab.Kafka].Address)
		case lab.RabbitMQ:
			left = heldByRabbitMQ(c.t, c.nodes[lab.RabbitMQ])
		default:
			left = heldByNATS(c.t, c.nats)
		}
		left = slices.DeleteFunc(left, func(name string) bool { return !strings.Contains(name, prefix) })
		if len(left) == 0 {
			break
		}
	}
	return left
}
