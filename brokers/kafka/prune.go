package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	// Kafka cleans only closed segments, and only a later record closes one. A
	// filler is such a record. It is no message of the run, and consumers pass over it.
	fillerKey      = "ackscope:filler"
	fillerInterval = 200 * time.Millisecond

	// segmentsPerAge keeps segments short, because retention removes only whole ones.
	segmentsPerAge = 10
)

func isFiller(record *kgo.Record) bool { return string(record.Key) == fillerKey }

func retentionConfigs(retention brokers.Retention) map[string]*string {
	switch {
	case retention.Compact:
		return map[string]*string{"cleanup.policy": new("compact"), "min.cleanable.dirty.ratio": new("0")}
	case retention.Age > 0:
		return map[string]*string{
			"retention.ms": new(millis(retention.Age)), "segment.ms": new(millis(max(retention.Age/segmentsPerAge, time.Millisecond))),
		}
	}
	return nil
}

// recordSize reads how many records the log holds. A compacted log has gaps, so Survey counts those.
func (d *driver) recordSize(ctx context.Context) error {
	if d.spec.Settings.Retention.Compact {
		return nil
	}
	starts, err := d.log.starts(ctx)
	if err != nil {
		return err
	}
	ends, err := d.log.ends(ctx)
	size := 0
	for partition := range ends {
		size += ends[partition] - starts[partition]
	}
	if err == nil {
		d.spec.Record(adapter.Gauge("stored", size))
	}
	return err
}

func (d *driver) Survey(ctx context.Context, stored []brokers.Message) error {
	if d.spec.Settings.Retention.Compact {
		_, err := d.surveyCompacted(ctx, stored)
		return err
	}
	starts, err := d.log.starts(ctx)
	if err != nil {
		return err
	}
	for _, m := range stored {
		if start := starts[m.Partition]; m.Offset.N < start {
			d.spec.Record(adapter.Removed(m, runs.Expired, fmt.Sprintf("its offset %d lies before the log's start, which is now %d", m.Offset.N, start)))
		}
	}
	return nil
}

// surveyCompacted reads the whole log, and returns the messages that are left.
func (d *driver) surveyCompacted(ctx context.Context, stored []brokers.Message) (left []brokers.Message, _ error) {
	starts, err := d.log.starts(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]*kgo.Record, len(starts))
	for partition, start := range starts {
		if found[partition], err = d.log.readOn(ctx, partition, start); err != nil {
			return nil, fmt.Errorf("reading the compacted log: %w", err)
		}
	}
	for _, m := range stored {
		if _, there := slices.BinarySearchFunc(found[m.Partition], m.Offset.N, func(r *kgo.Record, offset int) int { return int(r.Offset) - offset }); there {
			left = append(left, m)
		} else {
			d.spec.Record(adapter.Removed(m, runs.Compacted, fmt.Sprintf("a plain read of the whole log has a gap at its offset %d", m.Offset.N)))
		}
	}
	d.spec.Record(adapter.Gauge("stored", len(left)))
	return left, nil
}

func (d *driver) Trim(ctx context.Context, oldest []brokers.Message) error {
	before := make([]int, len(d.ends))
	for _, m := range oldest {
		before[m.Partition] = m.Offset.N + 1
	}
	err := outlast(ctx, d.patience, func() error {
		deleted, err := d.admin.DeleteRecords(ctx, d.log.at(before))
		return cmp.Or(err, deleted.Error())
	})
	return explain("deleting records", err, "")
}

// Compact lets segments close, for as long as it takes. Until now the log had one, so nothing was cleaned.
func (d groupDriver) Compact(ctx context.Context, stored []brokers.Message, keepTombstones bool) error {
	configs := []kadm.AlterConfig{{Name: "segment.ms", Value: new("1")}}
	if !keepTombstones {
		configs = append(configs, kadm.AlterConfig{Name: "delete.retention.ms", Value: new("0")})
	}
	if err := d.configureLog(ctx, configs); err != nil {
		return err
	}
	if isCleanable(stored, keepTombstones) {
		d.spec.Record(adapter.Notice("filler records close the segment"))
	}
	for isCleanable(stored, keepTombstones) {
		var err error
		if stored, err = d.closeSegments(ctx, stored); err != nil {
			return err
		}
	}
	for i := range configs {
		configs[i].Op, configs[i].Value = kadm.DeleteConfig, nil
	}
	return d.configureLog(ctx, configs)
}

// closeSegments gives the cleaner one turn, and returns the messages that are left.
func (d *driver) closeSegments(ctx context.Context, stored []brokers.Message) ([]brokers.Message, error) {
	fillers := make([]*kgo.Record, len(d.ends))
	for partition := range fillers {
		fillers[partition] = &kgo.Record{Topic: d.log.name, Partition: int32(partition), Key: []byte(fillerKey), Value: []byte{}}
	}
	if err := d.produce(ctx, fillers); err != nil {
		return nil, fmt.Errorf("closing the segment: %w", err)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(fillerInterval):
	}
	return d.surveyCompacted(ctx, stored)
}

func isCleanable(stored []brokers.Message, keepTombstones bool) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(stored, func(m brokers.Message) bool {
		again := seen[m.Key]
		seen[m.Key] = true
		return again || m.Tombstone && !keepTombstones
	})
}

func (d *driver) configureLog(ctx context.Context, configs []kadm.AlterConfig) error {
	var detail string
	responses, err := d.admin.AlterTopicConfigs(ctx, configs, d.log.name)
	for _, response := range responses {
		err, detail = cmp.Or(err, response.Err), response.ErrMessage
	}
	return explain("configuring the topic", err, detail)
}
