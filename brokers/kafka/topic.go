package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

const plainReadBytes = 1 << 20

// topic is read outside any group. Once it is served, any goroutine may use it.
type topic struct {
	client   *kgo.Client
	patience time.Duration
	name     string
	id       kadm.TopicID
	leaders  []atomic.Int32 // by partition
}

func (d *driver) createTopic(ctx context.Context, name string, partitions int, configs map[string]*string) (*topic, error) {
	created, err := d.admin.CreateTopic(ctx, int32(partitions), d.replicas(ctx), configs, name)
	if err := d.noteMade(brokers.Resource{Kind: kindTopic, Name: name}, explain("creating the topic", err, created.ErrMessage)); err != nil {
		return nil, err
	}
	t := &topic{client: d.client, patience: d.patience, name: name, leaders: make([]atomic.Int32, partitions)}
	return t, explain("waiting for the topic's leaders", adapter.Until(ctx, func() (bool, error) { return t.isServed(ctx) }), "")
}

// isServed reports whether every partition has a leader that answers for it.
func (t *topic) isServed(ctx context.Context) (bool, error) {
	detail, err := outlasting(ctx, t.patience, func() (kadm.TopicDetail, error) { return t.findLeaders(ctx) })
	if err != nil {
		return false, err
	}
	t.id = detail.ID
	for partition := range t.leaders {
		if found, ok := detail.Partitions[int32(partition)]; !ok || found.Err != nil {
			return false, nil
		}
		if _, _, err := t.fetch(ctx, partition, 0, nil); err != nil {
			return false, unlessRetriable(err)
		}
	}
	return true, nil
}

func (t *topic) findLeaders(ctx context.Context) (kadm.TopicDetail, error) {
	topics, err := kadm.NewClient(t.client).ListTopics(ctx, t.name)
	for partition := range t.leaders {
		if found, ok := topics[t.name].Partitions[int32(partition)]; ok && found.Leader >= 0 {
			t.leaders[partition].Store(found.Leader)
		}
	}
	return topics[t.name], err
}

// read is fetch, following the partition to a new leader.
func (t *topic) read(ctx context.Context, partition, offset int, onBatch func(kgo.FetchBatchMetrics)) (records []*kgo.Record, next int, err error) {
	err = outlast(ctx, t.patience, func() (err error) {
		records, next, err = t.fetch(ctx, partition, offset, onBatch)
		if isTransient(err) {
			_, _ = t.findLeaders(ctx) // the next fetch tells whether it helped
		}
		return err
	})
	return records, next, err
}

// fetch makes one fetch from an offset, and returns the offset to read next.
func (t *topic) fetch(ctx context.Context, partition, offset int, onBatch func(kgo.FetchBatchMetrics)) ([]*kgo.Record, int, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = int32(partition), int64(offset), plainReadBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes = plainReadBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}

	response, err := request.RequestWith(ctx, t.client.Broker(int(t.leaders[partition].Load())))
	if isContextError(err) {
		return nil, offset, err
	}
	if err != nil {
		// The client has no error of its own type for a leader that has left the cluster.
		return nil, offset, fmt.Errorf("%w: %w", err, kerr.LeaderNotAvailable)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, offset, errors.Join(errors.New("the fetch returned no partition"), kerr.ErrorForCode(response.ErrorCode))
	}
	options := kgo.ProcessFetchPartitionOpts{Topic: t.name, Partition: int32(partition), Offset: int64(offset)}
	fetched, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), onBatch)
	return fetched.Records, int(next), fetched.Err
}

// readOn reads from an offset until a fetch brings nothing.
func (t *topic) readOn(ctx context.Context, partition, offset int) (all []*kgo.Record, _ error) {
	for {
		records, next, err := t.read(ctx, partition, offset, nil)
		if all = append(all, records...); err != nil || next == offset {
			return all, err
		}
		offset = next
	}
}

// holds reports whether a plain read finds a record at that offset.
func (t *topic) holds(ctx context.Context, partition, offset int) (bool, error) {
	records, _, err := t.read(ctx, partition, offset, nil)
	if err != nil && !errors.Is(err, kerr.OffsetOutOfRange) {
		return false, fmt.Errorf("reading offset %d: %w", offset, err)
	}
	return len(records) > 0 && int(records[0].Offset) == offset, nil
}

// starts returns the first stored offset of every partition.
func (t *topic) starts(ctx context.Context) ([]int, error) {
	return t.listOffsets(ctx, kadm.NewClient(t.client).ListStartOffsets)
}

// ends returns the offset that every partition gives its next record.
func (t *topic) ends(ctx context.Context) ([]int, error) {
	return t.listOffsets(ctx, kadm.NewClient(t.client).ListEndOffsets)
}

func (t *topic) listOffsets(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error)) ([]int, error) {
	listed, err := outlasting(ctx, t.patience, func() (kadm.ListedOffsets, error) {
		listed, err := list(ctx, t.name)
		return listed, cmp.Or(err, listed.Error())
	})
	offsets := make([]int, len(t.leaders))
	for partition := range offsets {
		offsets[partition] = int(listed[t.name][int32(partition)].Offset)
	}
	return offsets, explain("listing the topic's offsets", err, "")
}

// at puts an offset for each partition into the form that the admin client takes.
func (t *topic) at(offsets []int) (all kadm.Offsets) {
	for partition, offset := range offsets {
		all.AddOffset(t.name, int32(partition), int64(offset), -1)
	}
	return all
}
