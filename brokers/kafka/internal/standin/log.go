package standin

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type partitionID struct {
	topic  [16]byte
	number int32
}

// batch is a producer's batch, as a fetch returns it.
type batch struct {
	first, end int
	raw        []byte
}

// partitionLog is a copy of what a partition was sent, for share groups to read.
type partitionLog struct {
	batches       []batch
	segmentOpened time.Time // the timestamp of the open segment's first batch
}

func (l *partitionLog) end() int {
	if len(l.batches) == 0 {
		return 0
	}
	return l.batches[len(l.batches)-1].end
}

func (l *partitionLog) append(raw []byte, records int) {
	first := l.end()
	raw = slices.Clone(raw)
	binary.BigEndian.PutUint64(raw, uint64(first)) // a batch opens with its offset, which its checksum leaves out
	l.batches = append(l.batches, batch{first, first + records, raw})
}

// indexOf finds the batch that holds an offset.
func (l *partitionLog) indexOf(offset int) int {
	i, _ := slices.BinarySearchFunc(l.batches, offset+1, func(b batch, end int) int { return b.end - end })
	return i
}

// read returns the batches that hold the offsets, which are in order.
func (l *partitionLog) read(offsets []int) (raw []byte) {
	end := 0
	for _, offset := range offsets {
		if offset >= end {
			b := l.batches[l.indexOf(offset)]
			raw, end = append(raw, b.raw...), b.end
		}
	}
	return raw
}

func (s *Server) log(id partitionID) *partitionLog {
	if s.logs[id] == nil {
		s.logs[id] = new(partitionLog)
	}
	return s.logs[id]
}

func (s *Server) noteBatches(request *kmsg.ProduceRequest) {
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			var parsed kmsg.RecordBatch
			if parsed.ReadFrom(partition.Records) == nil {
				id := partitionID{topic.TopicID, partition.Partition}
				s.log(id).append(partition.Records, int(parsed.NumRecords))
				s.rollSegment(id, time.UnixMilli(parsed.MaxTimestamp))
			}
		}
	}
	s.wakeFetches()
}
