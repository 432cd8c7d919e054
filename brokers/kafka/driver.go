package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/runs"
)

// fetchWait is short because a parked fetch holds up acks, seeks and leaving.
const fetchWait = 50 * time.Millisecond

// driver is the client that makes, fills, inspects and removes a run's topics.
type driver struct {
	at       brokers.Endpoint
	seeds    []string
	client   *kgo.Client
	admin    *kadm.Client
	features features

	spec  brokers.Spec
	log   *topic
	aside *topic // the retry or dead-letter topic, if there is one
	ends  []int  // the log's next offset, by partition

	topics   []string
	groups   []removableGroup
	settings []groupSetting
}

func dial(ctx context.Context, at brokers.Endpoint) (*driver, error) {
	seeds, err := parseSeeds(at.Address)
	if err != nil {
		return nil, err
	}
	d := &driver{at: at, seeds: seeds}
	d.client, err = d.connect("ackscope", kgo.ManualFlushing(), kgo.MaxBufferedRecords(runs.MaxMessages))
	if err != nil {
		return nil, err
	}
	d.admin = kadm.NewClient(d.client)

	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	if err = d.client.Ping(ctx); err == nil {
		d.features, err = readFeatures(ctx, d.client)
	}
	if err != nil {
		d.client.Close()
		return nil, err
	}
	return d, nil
}

func parseSeeds(address string) ([]string, error) {
	seeds := strings.Split(address, ",")
	for i, seed := range seeds {
		seeds[i] = strings.TrimSpace(seed)
		host, port, err := net.SplitHostPort(seeds[i])
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" || strings.ContainsAny(host, "@/") {
			return nil, brokers.Invalid("not a Kafka address; write it as HOST:PORT")
		}
	}
	return seeds, nil
}

func (d *driver) connect(clientID string, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(d.seeds...), kgo.ClientID(clientID), kgo.DialTimeout(brokers.DialTimeout),
		kgo.DisableClientMetrics(), kgo.FetchMaxWait(fetchWait), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		// Topics and groups are new, so the first answers are often "not yet". The defaults then wait seconds.
		kgo.MetadataMinAge(fetchWait),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(time.Duration(tries)*fetchWait, time.Second) }),
	}, options...)...)
}

func (d *driver) Broker() runs.Broker {
	return runs.Broker{Product: Product, Version: d.features.version(), Source: d.at.Source}
}

func (d *driver) createLog(ctx context.Context, spec brokers.Spec) (err error) {
	d.spec, d.ends = spec, make([]int, spec.Settings.Partitions)
	d.log, err = d.createTopic(ctx, spec.Name, len(d.ends), retentionConfigs(spec.Settings.Retention))
	return err
}

func (d *driver) Close(ctx context.Context) error {
	defer d.client.Close()
	var errs []error
	for _, group := range d.groups {
		errs = append(errs, d.deleteGroup(ctx, group))
	}
	// A group's settings outlive the group.
	for _, setting := range d.settings {
		errs = append(errs, d.alter(ctx, setting, kmsg.IncrementalAlterConfigOpDelete))
	}
	for _, name := range d.topics {
		if _, err := d.admin.DeleteTopic(ctx, name); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			errs = append(errs, fmt.Errorf("deleting the topic %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

// explain tells a value that the broker rejects from a broker in trouble.
func explain(doing string, err error, detail string) error {
	if err == nil {
		return nil
	}
	for _, rejection := range []error{
		kerr.InvalidConfig, kerr.InvalidPartitions, kerr.InvalidReplicationFactor, kerr.InvalidSessionTimeout, kerr.PolicyViolation,
	} {
		if errors.Is(err, rejection) {
			return brokers.Invalid("%s: Kafka rejects it: %s", doing, cmp.Or(detail, err.Error()))
		}
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func unlessRetriable(err error) error {
	if kerr.IsRetriable(err) {
		return nil
	}
	return err
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
