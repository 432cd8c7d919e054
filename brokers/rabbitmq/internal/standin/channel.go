package standin

import (
	"maps"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

type channel struct {
	connection *connection
	server     *Server
	number     uint16
	// closing is set once the server has sent channel.close.
	closing bool

	prefetch      int // for consumers that subscribe from now on
	subscriptions map[string]*subscription
	lastTag       uint64
	unacked       map[uint64]settler // by delivery tag

	confirming bool
	published  uint64
	arriving   *arrival
}

// settler tells the queue behind a delivery how the loan ended.
type settler struct {
	from   *namedQueue
	settle func(queue.Outcome)
	// to and due are set where a consumer timeout applies.
	to  *subscription
	due time.Time
}

func newChannel(c *connection, number uint16) *channel {
	return &channel{connection: c, server: c.server, number: number, subscriptions: map[string]*subscription{}, unacked: map[uint64]settler{}}
}

func (ch *channel) send(payload wire.Fields) { ch.connection.outbox.sendMethod(ch.number, payload) }

// reply sends an answer unless the client asked for none.
func (ch *channel) reply(noWait bool, payload wire.Fields) {
	if !noWait {
		ch.send(payload)
	}
}

func (ch *channel) serve(frame wire.Frame) error {
	if ch.arriving != nil {
		return ch.receiveContent(frame)
	}
	if frame.Type != wire.MethodFrame {
		return unexpectedFrame("a method")
	}
	switch method, args := wire.ReadMethod(frame.Payload); method {
	case wire.QueueDeclare:
		return ch.declareQueue(args)
	case wire.QueueDelete:
		return ch.deleteQueue(args)
	case wire.ConfirmSelect:
		return ch.selectConfirms(args)
	case wire.BasicPublish:
		return ch.beginPublish(args)
	case wire.BasicQos:
		return ch.setPrefetch(args)
	case wire.BasicConsume:
		return ch.consume(args)
	case wire.BasicCancel:
		return ch.cancel(args)
	case wire.BasicGet:
		return ch.get(args)
	case wire.BasicAck, wire.BasicNack, wire.BasicReject:
		return ch.answer(method, args)
	default:
		return notImplemented("%s", method)
	}
}

// answer turns the three methods and their flags into the outcomes that a queue knows.
func (ch *channel) answer(method wire.Method, args *wire.Decoder) error {
	var multiple, requeue bool
	tag, outcome := args.LongLong(), queue.Ack
	switch method {
	case wire.BasicAck:
		args.Flags(&multiple)
	case wire.BasicNack:
		args.Flags(&multiple, &requeue)
		outcome = queue.Nack
	default:
		args.Flags(&requeue)
		outcome = queue.Reject
	}
	if outcome != queue.Ack && !requeue {
		outcome = queue.Discard
	}

	_, known := ch.unacked[tag]
	switch {
	case args.Err() != nil:
		return args.Err()
	case multiple && tag == 0:
		ch.settle(ch.tagsUpTo(ch.lastTag), outcome)
	case !known:
		return preconditionFailed("unknown delivery tag %d", tag)
	case multiple:
		ch.settle(ch.tagsUpTo(tag), outcome)
	default:
		ch.settle([]uint64{tag}, outcome)
	}
	return nil
}

func (ch *channel) tagsUpTo(last uint64) []uint64 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(ch.unacked)), func(tag uint64) bool { return tag > last })
}

// settle ends all the loans before any queue lends again, so that messages return in their order.
func (ch *channel) settle(tags []uint64, outcome queue.Outcome) {
	var touched []*namedQueue
	for _, tag := range tags {
		loan := ch.unacked[tag]
		delete(ch.unacked, tag)
		loan.settle(outcome)
		touched = append(touched, loan.from)
	}
	for _, q := range slices.Compact(touched) {
		q.dispatch()
	}
}

func (ch *channel) cancelAll() {
	for _, s := range ch.subscriptions {
		s.end()
	}
}

// abandon gives back all that a closing channel holds.
func (ch *channel) abandon() {
	ch.cancelAll()
	ch.settle(ch.tagsUpTo(ch.lastTag), queue.Lost)
}

func (ch *channel) close(reason fault) {
	ch.closing = true
	ch.abandon()
	ch.send(reason.as(wire.ChannelClose))
}
