// Package kafka adapts Kafka's consumer groups and share groups.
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

// Product is the broker's name.
const Product = "Kafka"

const (
	verbRelease = "release"
	verbReject  = "reject"

	// fetchWait is short because a parked fetch holds up acks, seeks and leaving.
	fetchWait = 50 * time.Millisecond
)

// Setups lists the ways of using Kafka.
func Setups() []brokers.Setup {
	common := []brokers.Knob{
		{Name: "in-flight", Default: "500", Native: "max.poll.records"},
		{Name: "producer-batch", Default: "whole", Native: "batch.size, linger.ms"},
		{Name: "partitions", Default: "1", Native: "num.partitions"},
	}
	return []brokers.Setup{{
		Name: "kafka-group", Product: Product, Summary: "a consumer group: one member and one offset per partition",
		Keeps: true, Offsets: true, Ack: "commit",
		Verbs: []brokers.Verb{{Name: "retry", Word: "seek", Means: "seek back to its offset"}},
		Knobs: common,
		Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			t, err := dial(ctx, at)
			if err != nil {
				return nil, err
			}
			return groupDriver{t}, nil
		},
	}, {
		Name: "kafka-share", Product: Product, Summary: "a share group: a log, with an answer per record",
		Keeps: true, Ack: "accept",
		Verbs: []brokers.Verb{
			{Name: verbRelease, Word: "release", Means: "RELEASE, deliver it again"},
			{Name: verbReject, Word: "reject", Means: "REJECT, archive it"},
		},
		Knobs: append([]brokers.Knob{{Name: "limit", Default: "default", Native: limitConfig}}, common...),
		Dial:  dialShare,
	}}
}

// topic is a run's topic, with the client that fills, inspects and removes it.
type topic struct {
	at       brokers.Endpoint
	seeds    []string
	client   *kgo.Client
	admin    *kadm.Client
	features features

	spec     brokers.Spec
	id       kadm.TopicID
	leaders  []int32 // by partition
	ends     []int   // the next offset, by partition
	groups   []string
	settings []groupSetting
}

func dial(ctx context.Context, at brokers.Endpoint) (*topic, error) {
	seeds, err := parseSeeds(at.Address)
	if err != nil {
		return nil, err
	}
	t := &topic{at: at, seeds: seeds}
	t.client, err = t.connect("ackscope",
		kgo.ManualFlushing(), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedRecords(runs.MaxMessages))
	if err != nil {
		return nil, err
	}
	t.admin = kadm.NewClient(t.client)

	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	if err = t.client.Ping(ctx); err == nil {
		t.features, err = readFeatures(ctx, t.client)
	}
	if err != nil {
		t.client.Close()
		return nil, err
	}
	return t, nil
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

func (t *topic) connect(clientID string, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(t.seeds...), kgo.ClientID(clientID), kgo.DialTimeout(brokers.DialTimeout),
		kgo.DisableClientMetrics(), kgo.FetchMaxWait(fetchWait),
		// Topics and groups are new, so the first answers are often "not yet". The defaults then wait seconds.
		kgo.MetadataMinAge(fetchWait),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(time.Duration(tries)*fetchWait, time.Second) }),
	}, options...)...)
}

func (t *topic) Broker() runs.Broker {
	return runs.Broker{Product: Product, Version: t.features.version(), Source: t.at.Source}
}

func (t *topic) Close(ctx context.Context) error {
	defer t.client.Close()
	if t.spec.Name == "" {
		return nil
	}
	var errs []error
	for _, group := range t.groups {
		errs = append(errs, t.deleteGroup(ctx, group))
	}
	// A group's settings outlive the group.
	for _, setting := range t.settings {
		errs = append(errs, t.alter(ctx, setting, kmsg.IncrementalAlterConfigOpDelete))
	}
	if _, err := t.admin.DeleteTopic(ctx, t.spec.Name); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		errs = append(errs, fmt.Errorf("deleting the topic %s: %w", t.spec.Name, err))
	}
	return errors.Join(errs...)
}

// explain tells a value that the broker rejects from a broker in trouble.
func explain(doing string, err error, detail string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.InvalidConfig), errors.Is(err, kerr.InvalidPartitions), errors.Is(err, kerr.PolicyViolation):
		return brokers.Invalid("%s: Kafka rejects it: %s", doing, cmp.Or(detail, err.Error()))
	}
	return fmt.Errorf("%s: %w", doing, err)
}
