package tap

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// keptBody is how much of a body is kept, if any is.
	keptBody = 200
	// mostRounds keeps the sum of a header's counts from overflowing.
	mostRounds = 1 << 24
)

// incoming is a message whose frames are on their way to a consumer.
type incoming struct {
	witness.Arrival
	to        *consumer
	tag       uint64
	hasHeader bool
	left      uint64 // of its body
	hash      xxhash.Digest
	body      []byte
}

// KeyOf is the key of a message that has an id.
func KeyOf(id string) string { return "id " + id }

// KeyOfBody is the key of a message that has none, as it comes from that queue.
func KeyOfBody(queue string, body []byte) string {
	var hash xxhash.Digest
	startHash(&hash, queue)
	_, _ = hash.Write(body)
	return keyOfHash(&hash)
}

func startHash(hash *xxhash.Digest, queue string) {
	hash.Reset()
	_, _ = hash.WriteString(queue + "\x00")
}

func keyOfHash(hash *xxhash.Digest) string { return "hash " + strconv.FormatUint(hash.Sum64(), 16) }

// begin takes the arguments that basic.deliver and basic.get-ok have in common.
func (ch *channel) begin(to *consumer, args *wire.Decoder) {
	if ch.incoming = nil; to == nil || to.pane == nil {
		return
	}
	ch.incoming = &incoming{to: to, tag: args.LongLong()}
	args.Flags(&ch.incoming.Again)
	startHash(&ch.incoming.hash, to.queue)
}

func (ch *channel) content(f wire.Frame) error {
	in := ch.incoming
	switch {
	case f.Type == wire.HeaderFrame:
		header, err := wire.ReadContentHeader(f.Payload)
		if err != nil {
			return err
		}
		in.read(header)
	case f.Type == wire.BodyFrame && in.hasHeader:
		if in.left -= min(uint64(len(f.Payload)), in.left); in.Key == "" {
			_, _ = in.hash.Write(f.Payload)
		}
		if ch.Bodies {
			in.body = append(in.body, f.Payload[:min(len(f.Payload), keptBody-len(in.body))]...)
		}
	}
	if in.hasHeader && in.left == 0 {
		ch.incoming = nil
		ch.deliver(in)
	}
	return nil
}

// read takes only the broker's own headers, since an application's may hold anything.
func (in *incoming) read(header wire.ContentHeader) {
	in.hasHeader, in.left = true, header.BodySize
	if id := header.MessageID(); id != "" {
		in.Key = KeyOf(id)
	}
	for _, entry := range header.Headers {
		switch entry.Name {
		case "x-acquired-count", "x-delivery-count":
			if count, is := entry.Number(); is && count > 0 && count < math.MaxInt32 {
				in.said().Counters[entry.Name], in.Attempt = int(count), max(in.Attempt, int(count)+1)
			}
		case "x-first-death-reason", "x-first-death-queue":
			in.said().Headers[entry.Name], _ = entry.Text()
		case "x-death":
			in.readDeaths(entry.Tables())
		}
	}
}

// readDeaths counts the rounds of a dead letter that is routed back to its queue. Such a message is
// not marked as redelivered, and on a classic queue x-death has the only count of its attempts.
func (in *incoming) readDeaths(deaths []wire.Table) {
	rounds := 0
	for _, table := range deaths {
		d := readDeath(table)
		if d.queue != in.to.queue {
			continue
		}
		in.Again, rounds = true, rounds+d.count
		if d.count > 0 && !d.first.IsZero() {
			in.Away = max(in.Away, time.Since(d.first)/time.Duration(d.count))
		}
	}
	if rounds > 0 && rounds < math.MaxInt32 {
		in.said().Counters["x-death count"] = rounds
		in.Attempt = max(in.Attempt, rounds+1)
	}
}

// death is one entry of x-death: how often a message has died in one queue for one reason, and when it first did.
type death struct {
	queue string
	count int
	first time.Time
}

func readDeath(table wire.Table) (d death) {
	for _, entry := range table {
		switch entry.Name {
		case "queue":
			d.queue, _ = entry.Text()
		case "count":
			count, _ := entry.Number()
			d.count = int(min(max(count, 0), mostRounds))
		case "time":
			d.first, _ = entry.Time()
		}
	}
	return d
}

func (in *incoming) said() *witness.Particulars {
	if in.Particulars == nil {
		in.Particulars = &witness.Particulars{Counters: runs.Counters{}, Headers: runs.Headers{}}
	}
	return in.Particulars
}

func (ch *channel) deliver(in *incoming) {
	if in.Key == "" {
		in.Key = keyOfHash(&in.hash)
	}
	if len(in.body) > 0 {
		in.said().Body = strings.ToValidUTF8(string(in.body), "?")
	}
	delivery := ch.witness.Deliver(in.to.pane, in.Arrival)
	if in.to.autoAck {
		ch.witness.Answer(delivery, witness.Answer{Verb: witness.VerbAutoAck})
	} else {
		ch.unacked = append(ch.unacked, unacked{in.tag, in.to, delivery})
	}
}
