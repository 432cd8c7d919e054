package tap

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// keptBody is how much of a body is kept, if any is.
const keptBody = 200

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

// begin takes the arguments that basic.deliver and basic.get-ok have in common.
func (ch *channel) begin(to *consumer, args *wire.Decoder) {
	if ch.incoming = nil; to == nil || to.pane == nil {
		return
	}
	ch.incoming = &incoming{to: to, tag: args.LongLong()}
	args.Flags(&ch.incoming.Again)
	ch.incoming.hash.Reset()
	_, _ = ch.incoming.hash.WriteString(to.queue + "\x00")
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
			// A dead letter that is routed back to its queue is not marked as redelivered.
			in.Again = in.Again || slices.ContainsFunc(entry.Tables(), in.diedInItsQueue)
		}
	}
}

func (in *incoming) diedInItsQueue(death wire.Table) bool {
	return slices.ContainsFunc(death, func(entry wire.Entry) bool {
		text, _ := entry.Text()
		return entry.Name == "queue" && text == in.to.queue
	})
}

func (in *incoming) said() *witness.Particulars {
	if in.Particulars == nil {
		in.Particulars = &witness.Particulars{Counters: runs.Counters{}, Headers: runs.Headers{}}
	}
	return in.Particulars
}

func (ch *channel) deliver(in *incoming) {
	if in.Key == "" {
		in.Key = "hash " + strconv.FormatUint(in.hash.Sum64(), 16)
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
