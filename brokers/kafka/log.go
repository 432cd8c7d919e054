package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const plainReadBytes = 1 << 20

func (t *topic) Create(ctx context.Context, spec brokers.Spec) error {
	t.spec = spec
	partitions := spec.Settings.Partitions
	t.leaders, t.ends = make([]int32, partitions), make([]int, partitions)
	created, err := t.admin.CreateTopic(ctx, int32(partitions), -1, nil, spec.Name)
	if err != nil {
		return explain("creating the topic", err, created.ErrMessage)
	}
	return explain("waiting for the topic's leaders", adapter.Until(ctx, func() (bool, error) { return t.isServed(ctx) }), "")
}

// isServed reports whether every partition has a leader that answers for it.
func (t *topic) isServed(ctx context.Context) (bool, error) {
	topics, err := t.admin.ListTopics(ctx, t.spec.Name)
	if err != nil {
		return false, err
	}
	detail := topics[t.spec.Name]
	t.id = detail.ID
	for partition := range t.leaders {
		found, ok := detail.Partitions[int32(partition)]
		if !ok || found.Err != nil {
			return false, nil
		}
		t.leaders[partition] = found.Leader
		if _, _, err := t.plainRead(ctx, partition, 0, nil); err != nil {
			return false, unlessRetriable(err)
		}
	}
	return true, nil
}

func unlessRetriable(err error) error {
	if kerr.IsRetriable(err) {
		return nil
	}
	return err
}

func (t *topic) Publish(ctx context.Context, messages []brokers.Message) error {
	from := slices.Clone(t.ends)
	flushEvery := max(len(messages), 1)
	if t.spec.Settings.SingleBatches {
		flushEvery = 1
	}
	for together := range slices.Chunk(messages, flushEvery) {
		if err := t.produce(ctx, together); err != nil {
			return err
		}
	}
	for partition, offset := range from {
		if err := t.recordBatches(ctx, partition, offset); err != nil {
			return fmt.Errorf("reading back the producer's batches: %w", err)
		}
	}
	return nil
}

func (t *topic) produce(ctx context.Context, messages []brokers.Message) error {
	records, failures := make([]*kgo.Record, len(messages)), make([]error, len(messages))
	for i, m := range messages {
		records[i] = &kgo.Record{Topic: t.spec.Name, Partition: int32(m.Partition), Key: []byte(m.Key), Value: adapter.Body(m)}
		t.client.Produce(ctx, records[i], func(_ *kgo.Record, err error) { failures[i] = err })
	}
	if err := t.client.Flush(ctx); err != nil {
		return err
	}
	for i, m := range messages {
		if failures[i] != nil {
			return failures[i]
		}
		m.Offset = runs.Int(int(records[i].Offset))
		t.ends[m.Partition] = m.Offset.N + 1
		t.spec.Record(adapter.Published(m))
	}
	return nil
}

// recordBatches reads the log to learn where the producer's batches begin and
// end, because a share group hands out whole batches.
func (t *topic) recordBatches(ctx context.Context, partition, offset int) error {
	return adapter.Until(ctx, func() (bool, error) {
		if offset >= t.ends[partition] {
			return true, nil
		}
		first := offset
		_, next, err := t.plainRead(ctx, partition, offset, func(batch kgo.FetchBatchMetrics) {
			t.spec.Record(runs.Event{Kind: runs.KindBatch, Partition: partition, Offset: runs.Int(first), Count: batch.NumRecords})
			first += batch.NumRecords
		})
		offset = next
		return offset >= t.ends[partition], err
	})
}

// plainRead fetches from an offset outside any group, and returns the offset to read next.
func (t *topic) plainRead(ctx context.Context, partition, offset int, onBatch func(kgo.FetchBatchMetrics)) ([]*kgo.Record, int, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = int32(partition), int64(offset), plainReadBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes = plainReadBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.spec.Name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}

	response, err := request.RequestWith(ctx, t.client.Broker(int(t.leaders[partition])))
	if err != nil {
		return nil, offset, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, offset, errors.Join(errors.New("the fetch returned no partition"), kerr.ErrorForCode(response.ErrorCode))
	}
	options := kgo.ProcessFetchPartitionOpts{Topic: t.spec.Name, Partition: int32(partition), Offset: int64(offset)}
	fetched, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), onBatch)
	return fetched.Records, int(next), fetched.Err
}

// logStart returns the first stored offset of every partition.
func (t *topic) logStart(ctx context.Context) (kadm.Offsets, error) {
	listed, err := t.admin.ListStartOffsets(ctx, t.spec.Name)
	if err != nil {
		return nil, err
	}
	return listed.Offsets(), listed.Error()
}
