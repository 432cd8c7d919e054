package standin

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// subscription is a basic.consume that is in effect.
type subscription struct {
	channel *channel
	tag     string
	queue   *namedQueue
	autoAck bool
	reader  queue.Reader // a quorum queue uses only its Consumer
}

func (ch *channel) setPrefetch(args *wire.Decoder) error {
	var global bool
	size, count := args.Long(), args.Short()
	if args.Flags(&global); size != 0 || global {
		return notImplemented("a prefetch in bytes, or for a whole channel")
	}
	ch.prefetch = int(count)
	ch.send(wire.BasicQosOK.Fields())
	return args.Err()
}

func (ch *channel) consume(args *wire.Decoder) (err error) {
	var noLocal, exclusive, noWait bool
	args.Short()
	name, s := args.ShortString(), &subscription{channel: ch, tag: args.ShortString()}
	args.Flags(&noLocal, &s.autoAck, &exclusive, &noWait)
	table := args.Table()
	switch {
	case args.Err() != nil:
		return args.Err()
	case exclusive || s.tag == "":
		return notImplemented("exclusive consumers, and consumers without a tag")
	case ch.subscriptions[s.tag] != nil:
		return fault{codeNotAllowed, fmt.Sprintf("NOT_ALLOWED - attempt to reuse consumer tag '%s'", s.tag)}
	}
	if s.queue, err = ch.server.findQueue(name); err != nil {
		return err
	}
	if !s.autoAck {
		s.reader.Prefetch = ch.prefetch
	}
	switch {
	case s.queue.stream != nil:
		if err := s.seek(table); err != nil {
			return err
		}
	case len(table) > 0:
		return notImplemented("the consumer argument %s", table[0].Name)
	default:
		s.queue.quorum.Subscribe(&s.reader.Consumer)
	}
	ch.subscriptions[s.tag] = s
	s.queue.subscriptions = append(s.queue.subscriptions, s)
	ch.reply(noWait, wire.BasicConsumeOK.Fields().ShortString(s.tag))
	s.queue.dispatch()
	return nil
}

// seek places a stream's new consumer. With no offset it gets only what is published from now on.
func (s *subscription) seek(table wire.Table) error {
	switch {
	case s.autoAck:
		return notImplemented("automatic acknowledgement on a stream")
	case s.reader.Prefetch == 0:
		return preconditionFailed("consumer prefetch count is not set for stream '%s'", s.queue.name)
	}
	s.reader.Next = s.queue.stream.Len()
	for _, entry := range table {
		offset, isNumber := entry.Number()
		switch word, _ := entry.Text(); {
		case entry.Name != "x-stream-offset":
			return notImplemented("the consumer argument %s", entry.Name)
		case isNumber:
			s.reader.Next = int(min(max(offset, 0), math.MaxInt32))
		case word == "first":
			s.reader.Next = 0
		case word != "next":
			return notImplemented("an x-stream-offset other than first, next or a number")
		}
	}
	return nil
}

func (ch *channel) cancel(args *wire.Decoder) error {
	var noWait bool
	tag := args.ShortString()
	args.Flags(&noWait)
	if s := ch.subscriptions[tag]; s != nil {
		s.end()
	}
	ch.reply(noWait, wire.BasicCancelOK.Fields().ShortString(tag))
	return args.Err()
}

func (s *subscription) end() {
	delete(s.channel.subscriptions, s.tag)
	s.queue.subscriptions = slices.DeleteFunc(s.queue.subscriptions, func(other *subscription) bool { return other == s })
	if s.queue.quorum != nil {
		s.queue.quorum.Cancel(&s.reader.Consumer)
	}
}

func (ch *channel) get(args *wire.Decoder) error {
	var autoAck bool
	args.Short()
	q, err := ch.server.findQueue(args.ShortString())
	switch args.Flags(&autoAck); {
	case args.Err() != nil:
		return args.Err()
	case err != nil:
		return err
	case q.stream != nil:
		return notImplemented("basic.get on a stream")
	}
	loan, ok := q.quorum.Lend(new(queue.Consumer))
	if !ok {
		ch.send(wire.BasicGetEmpty.Fields().ShortString(""))
		return nil
	}
	d := q.lent(loan)
	ch.send(ch.lend(wire.BasicGetOK.Fields(), d, autoAck).Long(uint32(q.depth())))
	ch.sendContent(d)
	return nil
}

func (s *subscription) deliver(d delivery) {
	if timeout := s.queue.timeout; timeout > 0 {
		d.to, d.due = s, time.Now().Add(timeout)
		s.channel.server.after(timeout+timerGrain, s.channel.server.checkTimeouts)
	}
	s.channel.send(s.channel.lend(wire.BasicDeliver.Fields().ShortString(s.tag), d, s.autoAck))
	s.channel.sendContent(d)
}

// lend gives a delivery its tag, and appends the fields that basic.deliver and basic.get-ok share.
func (ch *channel) lend(method wire.Fields, d delivery, autoAck bool) wire.Fields {
	ch.lastTag++
	if autoAck {
		d.settle(queue.Ack)
	} else {
		ch.unacked[ch.lastTag] = d.settler
	}
	return method.LongLong(ch.lastTag).Flag(d.redelivered).ShortString("").ShortString(d.routingKey)
}

func (ch *channel) sendContent(d delivery) {
	header := d.header
	header.Headers = header.Headers.With(d.counters...)
	ch.connection.outbox.send(wire.Frame{Type: wire.HeaderFrame, Channel: ch.number, Payload: header.Payload()})
	for part := range slices.Chunk(d.body, ch.connection.frameSize-wire.FrameOverhead) {
		ch.connection.outbox.send(wire.Frame{Type: wire.BodyFrame, Channel: ch.number, Payload: part})
	}
}
