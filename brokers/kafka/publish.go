package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// numberHeader carries a tombstone's number, since it has no value.
const numberHeader = "ackscope-message"

func (d *driver) newRecord(m brokers.Message) *kgo.Record {
	record := &kgo.Record{Topic: d.log.name, Partition: int32(m.Partition), Key: []byte(m.Key), Value: adapter.Body(m)}
	if m.Tombstone {
		record.Value, record.Headers = nil, []kgo.RecordHeader{{Key: numberHeader, Value: record.Value}}
	}
	return record
}

func numberOf(record *kgo.Record) (int, error) {
	if record.Value == nil {
		return adapter.Number(header(record, numberHeader))
	}
	return adapter.Number(record.Value)
}

func header(record *kgo.Record, name string) []byte {
	if i := slices.IndexFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == name }); i >= 0 {
		return record.Headers[i].Value
	}
	return nil
}

func (d *driver) Publish(ctx context.Context, messages []brokers.Message) error {
	from := slices.Clone(d.ends)
	flushEvery := max(len(messages), 1)
	if d.spec.Settings.SingleBatches {
		flushEvery = 1
	}
	for together := range slices.Chunk(messages, flushEvery) {
		records := make([]*kgo.Record, len(together))
		for i, m := range together {
			records[i] = d.newRecord(m)
		}
		if err := d.produce(ctx, records); err != nil {
			return err
		}
		for i, m := range together {
			m.Offset = runs.Int(int(records[i].Offset))
			d.spec.Record(adapter.Published(m))
		}
	}
	for partition, offset := range from {
		// Retention may have got there first.
		if err := d.recordBatches(ctx, partition, offset); err != nil && !errors.Is(err, kerr.OffsetOutOfRange) {
			return fmt.Errorf("reading back the producer's batches: %w", err)
		}
	}
	return nil
}

// produce sends records to the log as one batch per partition.
func (d *driver) produce(ctx context.Context, records []*kgo.Record) error {
	failures := make([]error, len(records))
	for i, record := range records {
		d.client.Produce(ctx, record, func(_ *kgo.Record, err error) { failures[i] = err })
	}
	if err := d.client.Flush(ctx); err != nil {
		return err
	}
	for i, record := range records {
		if failures[i] != nil {
			return explain("producing", failures[i], "")
		}
		d.ends[record.Partition] = int(record.Offset) + 1
	}
	return nil
}

// recordBatches reads the log to learn where the producer's batches begin and
// end, because a share group hands out whole batches.
func (d *driver) recordBatches(ctx context.Context, partition, offset int) error {
	return adapter.Until(ctx, func() (bool, error) {
		if offset >= d.ends[partition] {
			return true, nil
		}
		first := offset
		_, next, err := d.log.read(ctx, partition, offset, func(batch kgo.FetchBatchMetrics) {
			d.spec.Record(runs.Event{Kind: runs.KindBatch, Partition: partition, Offset: runs.Int(first), Count: batch.NumRecords})
			first += batch.NumRecords
		})
		offset = next
		return offset >= d.ends[partition], err
	})
}
