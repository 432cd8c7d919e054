package decoder

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/internal/traffic"
	"ackscope/runs/witness"
)

const (
	// A fetch from one partition is small up to these limits. A tap follows each record of a small one, and only
	// the first of a large one, which it then need not decompress.
	smallFetchRecords = 50
	smallFetchBytes   = 256 << 10
	// longestShownKey is that of the longest key by which a record is named.
	longestShownKey = 60
)

// beginFetch notes where a client fetches from.
func (c *Cluster) beginFetch(conn *connection, clientID string, request *kmsg.FetchRequest) {
	if request.SessionEpoch <= 0 {
		clear(conn.fetchOffsets) // it names all of its partitions
	}
	for _, topic := range request.ForgottenTopics {
		for _, number := range topic.Partitions {
			delete(conn.fetchOffsets, c.partition(topic.Topic, topic.TopicID, number))
		}
	}
	for _, topic := range request.Topics {
		for _, wanted := range topic.Partitions {
			partition := c.partition(topic.Topic, topic.TopicID, wanted.Partition)
			conn.fetchOffsets[partition] = wanted.FetchOffset
			if m := c.readerOf(conn, clientID, partition); m != nil {
				c.noteFetch(m, conn, partition)
				c.cursorOf(m.group, partition).seeFetch(m, wanted.FetchOffset)
			}
		}
	}
}

// endFetch reports the records that a client gets.
func (c *Cluster) endFetch(conn *connection, request *kmsg.FetchRequest, response *kmsg.FetchResponse) {
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			fetched := &topic.Partitions[i]
			partition := c.partition(topic.Topic, topic.TopicID, fetched.Partition)
			m := conn.readers[partition]
			offset, isInSession := conn.fetchOffsets[partition]
			if m == nil || !isInSession || !m.assigned[partition] || m.consumers[partition.Topic] == nil {
				continue
			}
			records := c.readRecords(partition, offset, fetched, request.IsolationLevel != 0)
			c.cursorOf(m.group, partition).serve(m.consumers[partition.Topic], offset, records)
		}
	}
}

// fetchedRecords is what one response has for one partition, from the offset that was asked for.
type fetchedRecords struct {
	followed []record
	counted  []span
	// end is the offset after the last whole batch.
	end int64
}

// record is one that the observer is told of by itself.
type record struct {
	offset  int64
	message traffic.Message
}

// span is a number of records within a range of offsets, which compaction may have left with gaps.
type span struct {
	from, to int64
	count    int
}

// split divides a span at an offset. Where it has gaps, the counts are as if those lay at the end.
func (s span) split(at int64) (before, after span) {
	at = min(max(at, s.from), s.to)
	count := int(min(at-s.from, int64(s.count)))
	return span{from: s.from, to: at, count: count}, span{from: at, to: s.to, count: s.count - count}
}

// readRecords leaves out what lies before the offset, since a response begins with the whole batch that has it.
func (c *Cluster) readRecords(
	partition Partition, offset int64, fetched *kmsg.FetchResponseTopicPartition, onlyCommitted bool,
) fetchedRecords {
	spans, end := readBatchHeaders(fetched.RecordBatches, offset)
	total := 0
	for _, s := range spans {
		total += s.count
	}
	if total == 0 {
		return fetchedRecords{end: end}
	}

	isSmall := total <= smallFetchRecords && len(fetched.RecordBatches) <= smallFetchBytes
	if isSmall || c.options.BodySize == traffic.WholeSize {
		return fetchedRecords{followed: c.decodeRecords(partition, offset, fetched, onlyCommitted), end: end}
	}
	first := record{offset: spans[0].from, message: traffic.Message{Arrival: arrivalOf(partition, spans[0].from)}}
	if c.options.BodySize > 0 {
		if decoded := c.decodeRecords(partition, offset, fetched, onlyCommitted); len(decoded) > 0 {
			first = decoded[0]
		}
	}
	_, spans[0] = spans[0].split(first.offset + 1)
	return fetchedRecords{followed: []record{first}, counted: spans, end: end}
}

func arrivalOf(partition Partition, offset int64) witness.Arrival {
	return witness.Arrival{Key: KeyOf(partition, offset)}
}

// readBatchHeaders gives a span for each batch of records, from an offset on. A response may end within a batch,
// which the client then ignores.
func readBatchHeaders(data []byte, from int64) (spans []span, end int64) {
	// The places of the fields in the header of a batch, and the bit that marks the end of a transaction.
	const (
		lengthAt, afterLength, magicAt, attributesAt, lastDeltaAt, countAt, headerSize = 8, 12, 16, 21, 23, 57, 61
		currentMagic, isControl                                                        = 2, 1 << 5
	)
	end = from
	for len(data) >= headerSize && data[magicAt] == currentMagic {
		size := afterLength + int64(binary.BigEndian.Uint32(data[lengthAt:]))
		if size < headerSize || size > int64(len(data)) {
			break
		}
		first := int64(binary.BigEndian.Uint64(data))
		length := int64(binary.BigEndian.Uint32(data[lastDeltaAt:])) + 1
		count := min(int64(binary.BigEndian.Uint32(data[countAt:])), length, size)
		_, batch := span{from: first, to: first + length, count: int(count)}.split(from)
		if batch.count > 0 && binary.BigEndian.Uint16(data[attributesAt:])&isControl == 0 {
			spans = append(spans, batch)
		}
		end = max(end, batch.to)
		data = data[size:]
	}
	return spans, end
}

// decodeRecords reads a partition's records as a client would.
func (c *Cluster) decodeRecords(
	partition Partition, offset int64, fetched *kmsg.FetchResponseTopicPartition, onlyCommitted bool,
) (records []record) {
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, DisableCRCValidation: true}
	if onlyCommitted {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	decoded, _ := kgo.ProcessFetchPartition(options, fetched, kgo.DefaultDecompressor(), nil)
	for _, r := range decoded.Records {
		message := traffic.Message{Arrival: arrivalOf(partition, r.Offset)}
		message.Body = append(message.Body, r.Value[:min(len(r.Value), c.options.BodySize)]...)
		if len(r.Key) > 0 && len(r.Key) <= longestShownKey && utf8.Valid(r.Key) {
			message.Name = "key " + strconv.Quote(string(r.Key))
		}
		records = append(records, record{offset: r.Offset, message: message})
	}
	return records
}
