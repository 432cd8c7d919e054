package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// readRange reads the committed records of a partition from one offset up to another, with no group.
// The log must reach that far.
func (d *driver) readRange(ctx context.Context, at topicPartition, from, to int64) ([]*kgo.Record, error) {
	client, err := d.newClient("ackscope",
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{at.topic: {at.partition: kgo.NewOffset().At(from)}}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // the range may end with one
	)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	var records []*kgo.Record
	for next := from; next < to; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			next = record.Offset + 1
			if record.Offset < to && !record.Attrs.IsControl() {
				records = append(records, record)
			}
		}
	}
	return records, nil
}
