package decoder

import (
	"maps"
	"slices"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/internal/traffic"
)

// directReplyTo is the pseudo-queue from which a client takes the replies to its own requests.
const directReplyTo = "amq.rabbitmq.reply-to"

// channel is the state of one AMQP channel. Its decoder's lock guards it.
type channel struct {
	options Options

	declaring *Queue // the one whose queue.declare awaits its declare-ok, or nil
	lastQueue string // the name in the latest declare-ok

	consumers   map[string]*consumer // by consumer tag, or for basic.get by a name made from the queue
	unconfirmed []*consumer          // those whose basic.consume awaits its consume-ok, oldest first
	lastGetter  *consumer            // the one that sent the latest basic.get
	incoming    *incoming            // the message whose content frames are arriving, or nil
	unacked     []unacked            // in the order of their delivery tags, which only ever rise

	transacted  bool    // tx.select was sent
	uncommitted []reply // the answers since the last tx.commit or tx.rollback
}

// consumer is a subscription, or a client that polls one queue with basic.get.
type consumer struct {
	traffic.Subscription
	observed traffic.Consumer // nil until it is confirmed, and if the observer does not follow it
}

// unacked is a delivery that awaits its answer.
type unacked struct {
	tag      uint64
	to       *consumer
	delivery traffic.Delivery
	rounds   int // how often it has been dead-lettered from this queue, and routed back
}

func newChannel(options Options) *channel {
	return &channel{options: options, consumers: map[string]*consumer{}}
}

// attach adds a consumer, and tells the observer of it.
func (ch *channel) attach(name string, added *consumer) {
	ch.consumers[name] = added
	queue, _ := ch.options.Topology.Queue(added.Queue)
	added.Private = queue.Private || added.Queue == directReplyTo
	if !added.Private {
		ch.options.Topology.addConsumed(added.Queue)
	}
	added.observed = ch.options.Observer.Attach(added.Subscription)
}

// detach removes a consumer, and tells the observer why it has gone.
func (ch *channel) detach(name, why string) {
	if removed := ch.consumers[name]; removed != nil && removed.observed != nil {
		removed.observed.Detach(why)
	}
	delete(ch.consumers, name)
}

// clientMethod follows a method that the client sends on the channel.
func (ch *channel) clientMethod(method wire.Method, args *wire.Decoder) {
	switch method {
	case wire.QueueDeclare:
		ch.declareQueue(args)
	case wire.ExchangeDeclare:
		ch.declareExchange(args)
	case wire.QueueBind:
		ch.bindQueue(args)
	case wire.BasicPublish:
		ch.publish(args)
	case wire.BasicConsume:
		ch.consume(args)
	case wire.BasicGet:
		ch.get(args)
	case wire.BasicAck:
		ch.ack(args)
	case wire.BasicNack:
		ch.nack(args)
	case wire.BasicReject:
		ch.reject(args)
	case wire.BasicRecover, wire.BasicRecoverAsync:
		ch.failAll(recovered)
	case wire.TxSelect:
		ch.transacted = true
		ch.options.Observer.Notice("a channel has transactions, so its answers count at each commit")
	case wire.TxCommit:
		ch.commit()
	case wire.TxRollback:
		ch.rollBack()
	}
}

// consume follows basic.consume. The consumer counts once the broker confirms it, which may also give it its tag.
func (ch *channel) consume(args *wire.Decoder) {
	added := &consumer{}
	added.Queue = ch.queueName(args)
	tag := args.ShortString()
	var noLocal, exclusive, noWait bool
	args.Flags(&noLocal, &added.AutoAck, &exclusive, &noWait)

	if noWait {
		ch.attach(tag, added)
	} else {
		ch.unconfirmed = append(ch.unconfirmed, added)
	}
}

// get follows basic.get. All of a channel's gets from one queue count as one consumer.
func (ch *channel) get(args *wire.Decoder) {
	getting := traffic.Subscription{Queue: ch.queueName(args)}
	args.Flags(&getting.AutoAck)
	name := "get\x00" + getting.Queue
	if ch.consumers[name] == nil {
		ch.attach(name, &consumer{Subscription: getting})
	}
	ch.lastGetter = ch.consumers[name]
	ch.lastGetter.AutoAck = getting.AutoAck
}

// brokerMethod follows a method that the broker sends on the channel.
func (ch *channel) brokerMethod(method wire.Method, args *wire.Decoder) {
	switch method {
	case wire.QueueDeclareOK:
		ch.confirmQueue(args)
	case wire.BasicConsumeOK:
		if len(ch.unconfirmed) > 0 {
			ch.attach(args.ShortString(), ch.unconfirmed[0])
			ch.unconfirmed = ch.unconfirmed[1:]
		}
	case wire.BasicCancel:
		tag := args.ShortString()
		ch.takeBack(ch.consumers[tag])
		ch.detach(tag, "cancelled by the broker")
	case wire.BasicCancelOK:
		ch.detach(args.ShortString(), "cancelled")
	case wire.BasicDeliver:
		tag := args.ShortString()
		ch.beginMessage(ch.consumers[tag], args)
	case wire.BasicGetOK:
		ch.beginMessage(ch.lastGetter, args)
	}
}

// close ends the channel. Its unanswered deliveries get the answer, and its consumers leave with the reason.
func (ch *channel) close(answer traffic.Answer, why string) {
	ch.rollBack()
	ch.failAll(answer)
	for _, name := range slices.Sorted(maps.Keys(ch.consumers)) {
		ch.detach(name, why)
	}
}
