package engine

import (
	"context"
	"slices"
	"time"

	"ackscope/internal/capability"
	"ackscope/runs"
)

// prefetchInterval is how often a busy handler looks at what else its consumer has been sent.
const prefetchInterval = 15 * time.Millisecond

// prefetcher returns the consumer's client, if what that has fetched ahead belongs in the journal. In a loop
// it soon does not, since each change would break up the loop's repeat events.
func (c *consumer) prefetcher(during Delivery) (_ capability.Prefetcher, tracked bool) {
	client, lists := c.client.(capability.Prefetcher)
	isDetailed := c.plan.Stepped || during.Attempt <= runs.DetailedAttempts
	return client, lists && isDetailed && c.tracksPrefetch
}

// notePrefetch is called at each delivery. That message is no longer ahead, as any reader of the journal can tell.
func (c *consumer) notePrefetch(delivery Delivery) {
	if client, tracked := c.prefetcher(delivery); tracked {
		c.prefetched = slices.DeleteFunc(slices.Clone(c.prefetched), func(n int) bool { return n == delivery.Message })
		c.recordPrefetch(client)
	}
}

// noteBatchGivenBack is called after a failure, since a queue's consumer may give back all that it had fetched ahead.
func (c *consumer) noteBatchGivenBack(failed Delivery) {
	client, tracked := c.prefetcher(failed)
	if tracked && !c.plan.Setup.IsLog() && len(client.Prefetched()) == 0 {
		c.recordPrefetch(client)
	}
}

// followPrefetch waits until done is closed or ctx ends, and journals what arrives meanwhile.
func (c *consumer) followPrefetch(ctx context.Context, during Delivery, done <-chan struct{}) {
	var ticks <-chan time.Time
	client, tracked := c.prefetcher(during)
	if tracked {
		ticker := time.NewTicker(prefetchInterval)
		defer ticker.Stop()
		ticks = ticker.C
	}
	for {
		select {
		case <-ticks:
			c.recordPrefetch(client)
		case <-done:
			return
		case <-ctx.Done():
			return
		}
	}
}

// recordPrefetch journals the list if it has changed.
func (c *consumer) recordPrefetch(client capability.Prefetcher) {
	ahead := client.Prefetched()
	if slices.Equal(ahead, c.prefetched) {
		return
	}
	c.prefetched = ahead
	c.deliveryGate.RLock()
	defer c.deliveryGate.RUnlock()
	c.journal.Record(runs.Event{Kind: runs.KindPrefetch, Consumer: c.name, Held: ahead})
}
