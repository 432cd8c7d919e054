package decoder

import (
	"cmp"

	"github.com/cespare/xxhash/v2"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// incoming is a message on its way to a consumer. It comes as a method, a header frame and any number of body frames.
type incoming struct {
	traffic.Message // what is known of it so far

	to        *consumer
	tag       uint64
	hasHeader bool
	bodyLeft  uint64        // the bytes of its body that are still to come
	hash      xxhash.Digest // of its body so far, if it has no id
	rounds    int           // see unacked
	// routingKey is as it was published, and label is what else tells a message with no id from others.
	routingKey, label string
}

// beginMessage reads the arguments that basic.deliver and basic.get-ok have in common.
// A message for a consumer that the observer does not follow is passed over.
func (ch *channel) beginMessage(to *consumer, args *wire.Decoder) {
	ch.incoming = nil
	if to == nil || to.observed == nil {
		return
	}
	message := &incoming{to: to, tag: args.LongLong()}
	args.Flags(&message.Again) // redelivered
	message.routingKey = readRoute(args).Key
	startHash(&message.hash, to.Queue)
	ch.incoming = message
}

// contentFrame takes the incoming message's header, or a piece of its body, and delivers the message once it is whole.
func (ch *channel) contentFrame(frame wire.Frame) error {
	message := ch.incoming
	switch {
	case frame.Type == wire.HeaderFrame:
		header, err := wire.ReadContentHeader(frame.Payload)
		if err != nil {
			return err
		}
		message.readHeader(header)
	case frame.Type == wire.BodyFrame && message.hasHeader:
		message.readBody(frame.Payload, ch.options.BodySize)
	}
	if message.hasHeader && message.bodyLeft == 0 {
		ch.incoming = nil
		ch.deliver(message)
	}
	return nil
}

// readHeader takes the body's size, the message's id and the broker's headers.
func (m *incoming) readHeader(header wire.ContentHeader) {
	m.hasHeader = true
	m.bodyLeft = header.BodySize
	if names := header.Names(); names.MessageID != "" {
		m.Key = KeyOf(names.MessageID)
	} else {
		m.label = cmp.Or(labelled("correlation id", names.CorrelationID), labelled("type", names.Type))
	}
	m.readBrokerHeaders(header.Headers)
}

// readBody takes the next piece of the body.
func (m *incoming) readBody(piece []byte, keptSize int) {
	m.bodyLeft -= min(uint64(len(piece)), m.bodyLeft)
	if m.Key == "" {
		_, _ = m.hash.Write(piece)
	}
	room := keptSize - len(m.Body)
	m.Body = append(m.Body, piece[:min(len(piece), room)]...)
}

// particulars returns those of the arrival. They are made on first use, since most messages have none.
func (m *incoming) particulars() *witness.Particulars {
	if m.Particulars == nil {
		m.Particulars = &witness.Particulars{Counters: runs.Counters{}, Headers: runs.Headers{}}
	}
	return m.Particulars
}

// deliver tells the observer of a whole message, which then awaits its answer unless the consumer uses auto-ack.
func (ch *channel) deliver(message *incoming) {
	if message.Key == "" {
		message.Key = keyOfHash(&message.hash)
		message.Name = cmp.Or(message.label, labelled("routing key", message.routingKey))
	}
	delivery := message.to.observed.Deliver(message.Message)
	ch.warnOfRetryCycle(message)
	if message.to.AutoAck {
		delivery.Answer(traffic.AutoAck)
		return
	}
	ch.unacked = append(ch.unacked, unacked{tag: message.tag, to: message.to, delivery: delivery, rounds: message.rounds})
}

// labelled is empty if the value is.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}
