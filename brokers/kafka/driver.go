package kafka

import (
	"context"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/internal/capability"
	"ackscope/runs"
)

// fetchWait is how long a broker may hold a fetch that finds no records (fetch.max.wait.ms).
// It is short because a waiting fetch holds up acks, seeks and leaving the group.
const fetchWait = 50 * time.Millisecond

// driver is the admin and producer client of one run: it creates, fills, inspects and removes the run's topics.
// groupDriver and shareDriver add what differs between the two kinds of group. A watch uses it only to read.
type driver struct {
	at     brokers.Endpoint
	access access
	client *kgo.Client
	admin  *kadm.Client

	// These describe the cluster.
	features       features
	nodes          []int32           // the IDs of the live nodes
	retryTimeout   time.Duration     // how long a request is repeated after transient errors
	brokerSettings map[string]string // of the first node; nil until one is asked for

	// These are set by Create.
	spec       brokers.Spec
	topic      *topic // holds the run's messages
	failures   *topic // the retry topic or the dead-letter topic; nil if the run has neither
	endOffsets []int  // by partition, the offset that the next record in topic will get

	created []brokers.Resource // what Close must remove
}

var (
	_ brokers.Describer         = (*driver)(nil)
	_ brokers.Pruner            = (*driver)(nil)
	_ brokers.Remover           = (*driver)(nil)
	_ capability.FailoverWaiter = (*driver)(nil)
	_ capability.LossDetector   = (*driver)(nil)
)

// dial connects to a cluster, and learns its features and its nodes.
func dial(ctx context.Context, at brokers.Endpoint) (*driver, error) {
	d, err := newDriver(at)
	if err != nil {
		return nil, err
	}
	if err := d.discoverCluster(ctx); err != nil {
		d.client.Close()
		return nil, d.access.explainDial(err)
	}
	return d, nil
}

// newDriver makes the client, and sends no request.
func newDriver(at brokers.Endpoint) (*driver, error) {
	access, err := accessTo(at)
	if err != nil {
		return nil, err
	}
	d := &driver{at: at, access: access}
	// With manual flushing, Publish decides where a producer batch ends.
	d.client, err = d.newClient("ackscope", kgo.ManualFlushing(), kgo.MaxBufferedRecords(runs.MaxMessages))
	if err != nil {
		return nil, err
	}
	d.admin = kadm.NewClient(d.client)
	return d, nil
}

// discoverCluster sends the client's first requests, all within the dial timeout.
func (d *driver) discoverCluster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	if err := d.client.Ping(ctx); err != nil {
		return err
	}
	features, err := readFeatures(ctx, d.client)
	if err != nil {
		return err
	}
	d.features = features
	return d.findNodes(ctx)
}

// findNodes reads the cluster's live nodes, and makes them the seeds of this client and of later ones.
// A client goes back to its seeds now and then, and fails a request that meets one which is down.
func (d *driver) findNodes(ctx context.Context) error {
	live, err := d.readNodes(ctx)
	if err != nil {
		return err
	}
	var ids []int32
	var seeds []string
	for _, node := range live {
		ids = append(ids, node.NodeID)
		seeds = append(seeds, net.JoinHostPort(node.Host, strconv.Itoa(int(node.Port))))
	}
	d.nodes = ids
	d.access.seeds = seeds
	d.retryTimeout = retryTimeoutFor(len(live))
	return d.client.UpdateSeedBrokers(seeds...)
}

// readNodes asks the cluster for its live nodes, which also brings the client's own list up to date.
// It does not use the admin client, which would answer from that list.
func (d *driver) readNodes(ctx context.Context) ([]kmsg.MetadataResponseBroker, error) {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // nil would ask for all topics
	response, err := request.RequestWith(ctx, d.client)
	if err != nil {
		return nil, err
	}
	return response.Brokers, nil
}

// newClient makes a client for the driver's cluster. The given options override the common ones.
func (d *driver) newClient(clientID string, options ...kgo.Opt) (*kgo.Client, error) {
	common := []kgo.Opt{
		kgo.ClientID(clientID),
		kgo.DisableClientMetrics(),
		kgo.FetchMaxWait(fetchWait),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(newPartitioner)),
		// A run's topics and groups are new, so the first answers are often "not yet".
		// With the defaults of these two, the client would then wait for seconds.
		kgo.MetadataMinAge(fetchWait),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(time.Duration(tries)*fetchWait, time.Second) }),
	}
	return kgo.NewClient(slices.Concat(d.access.options(), debugLogOptions(clientID), common, options)...)
}

// Broker identifies the cluster. Its version is inferred from its features.
func (d *driver) Broker() runs.Broker {
	return runs.Broker{Product: Product, Version: d.features.version(), Source: d.at.Source}
}

// createMainTopic is the part of Create that both kinds of group share. It makes the topic for the run's messages.
func (d *driver) createMainTopic(ctx context.Context, spec brokers.Spec) error {
	d.spec = spec
	d.endOffsets = make([]int, spec.Settings.Partitions)
	d.warnOfSlowRetention(ctx)

	var err error
	d.topic, err = d.createTopic(ctx, spec.Name, spec.Settings.Partitions, retentionConfigs(spec.Settings.Retention))
	return err
}

// millis writes a duration as Kafka's *.ms settings take it.
func millis(duration time.Duration) string { return strconv.FormatInt(duration.Milliseconds(), 10) }
