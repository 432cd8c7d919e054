package bullmq

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/brokers/bullmq/internal/node"
	"ackscope/brokers/bullmq/internal/standin"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// publishBatch is how many jobs one addBulk takes.
const publishBatch = 500

// driver is one run's queue, and its one reader.
type driver struct {
	broker runs.Broker
	// These are unset for the stand-in. installation is also unset for a driver that only cleans up.
	server       *layout.Server
	address      layout.Address
	installation node.Installation

	spec   brokers.Spec
	queue  library.Queue // nil before Create
	reader string

	workers []*worker
	// failed has the jobs that are known to be in the failed set.
	failed map[int]bool
	starts adapter.Redeliveries
}

var (
	_ brokers.Driver    = (*driver)(nil)
	_ brokers.Remover   = (*driver)(nil)
	_ brokers.Describer = (*driver)(nil)
)

// dial reaches the server, and makes sure that the library can run.
func dial(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
	if at.Source == runs.StandIn {
		return &driver{broker: standInBroker}, nil
	}
	d, err := dialServer(ctx, at)
	if err != nil {
		return nil, err
	}
	if d.installation, err = node.Install(ctx, func(string) {}); err != nil {
		d.server.Close()
		return nil, err
	}
	return d, nil
}

func dialServer(ctx context.Context, at brokers.Endpoint) (*driver, error) {
	address, err := parseAddress(at.Address)
	if err != nil {
		return nil, err
	}
	server, err := layout.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	broker := runs.Broker{Product: productName, Version: node.Version, Source: at.Source}
	return &driver{broker: broker, server: server, address: address}, nil
}

// Broker gives the version of the library, which has the rules. The server only stores the jobs.
func (d *driver) Broker() runs.Broker { return d.broker }

// Describe names the server and Node for `doctor`.
func (d *driver) Describe(context.Context) []string {
	if d.server == nil {
		return nil
	}
	facts := []string{d.runsOn()}
	if d.mayEvict() {
		facts = append(facts, d.evictionWarning())
	}
	return facts
}

func (d *driver) runsOn() string {
	return "it runs in Node " + d.installation.NodeVersion + ", on " + d.server.Software
}

func (d *driver) mayEvict() bool {
	return cmp.Or(d.server.EvictionPolicy, "noeviction") != "noeviction"
}

func (d *driver) evictionWarning() string {
	return "The server's maxmemory-policy is " + d.server.EvictionPolicy +
		", so it may delete jobs or locks when it is full. BullMQ needs noeviction."
}

// Create starts the producer.
func (d *driver) Create(ctx context.Context, spec brokers.Spec) (err error) {
	d.spec = spec
	d.failed = map[int]bool{}
	if d.server == nil {
		d.queue = standin.NewQueue()
		return nil
	}
	spec.Record(adapter.Notice("%s", d.runsOn()))
	if d.mayEvict() {
		spec.Record(adapter.Warning("eviction", "%s", d.evictionWarning()))
	}
	d.queue, err = d.installation.OpenQueue(ctx, d.address, spec.Name, d.server.Queue(spec.Name))
	return err
}

// NewReader gives the queue itself, since its workers all share it.
func (d *driver) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	d.reader = name
	return d, nil
}

// Publish adds a job for each message. BullMQ has no keys.
func (d *driver) Publish(ctx context.Context, messages []brokers.Message) error {
	for batch := range slices.Chunk(messages, publishBatch) {
		numbers := make([]int, len(batch))
		for i, m := range batch {
			numbers[i] = m.Number
		}
		if err := d.queue.Add(ctx, numbers, jobOptions(d.spec.Settings)); err != nil {
			return err
		}
		for _, m := range batch {
			d.spec.Record(adapter.Published(m))
		}
	}
	return nil
}

// Close ends the run's processes, and deletes its keys.
func (d *driver) Close(ctx context.Context) error {
	for _, w := range slices.Clone(d.workers) {
		w.kill()
	}
	if d.queue != nil {
		d.queue.Close()
	}
	if d.server == nil {
		return nil
	}
	defer d.server.Close()
	if d.spec.Name == "" {
		return nil
	}
	return d.server.Queue(d.spec.Name).Remove(ctx)
}

// Remove deletes the keys of queues by their names.
func (d *driver) Remove(ctx context.Context, resources []brokers.Resource) (failed error) {
	for _, resource := range resources {
		failed = errors.Join(failed, d.server.Queue(resource.Name).Remove(ctx))
	}
	return failed
}

// Rules follow from the options that the producer and the workers are given.
func (d *driver) Rules() runs.Rules {
	settings := d.spec.Settings
	options := workerOptions("", settings)
	rules := runs.Rules{
		TimeoutMillis: cmp.Or(options.LockMillis, library.DefaultLock.Milliseconds()),
		Prefetch:      options.Concurrency,
		Stalls:        options.MaxStalledCount,
		Renews:        !options.Blocks,
	}
	if options.Concurrency > 1 {
		rules.Concurrency = options.Concurrency
	}
	if !settings.Limit.None {
		rules.Deliveries = cmp.Or(settings.Limit.Count.N, library.DefaultAttempts)
		rules.Limit = runs.Int(rules.Deliveries)
	}
	return rules
}

// AwaitAssignments has nothing to wait for: any worker takes any job.
func (d *driver) AwaitAssignments(context.Context) error { return nil }

// Rewind retries the finished jobs. It first closes the workers, which are about to leave:
// a job that one took now would stall.
func (d *driver) Rewind(ctx context.Context) error {
	for _, w := range d.workers {
		if err := w.Unsubscribe(ctx); err != nil {
			return err
		}
	}
	clear(d.failed)
	return d.queue.RetryFinished(ctx)
}
