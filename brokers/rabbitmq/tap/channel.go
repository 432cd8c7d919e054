package tap

import (
	"maps"
	"slices"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs/witness"
)

// channel is the state of one channel. Its conversation's lock guards it.
type channel struct {
	*conversation
	consumers map[string]*consumer // by tag, or for basic.get by queue
	asked     []*consumer          // whose tag the broker has still to confirm
	getting   *consumer            // of the latest basic.get
	incoming  *incoming
	unacked   []unacked // by tag, which only ever rises

	transacted  bool
	uncommitted []reply
}

type consumer struct {
	queue   string
	autoAck bool
	pane    *witness.Pane // nil until it is confirmed, and for a queue that is not witnessed
}

type unacked struct {
	tag uint64
	to  *consumer
	witness.Delivery
}

func (ch *channel) attach(name string, c *consumer) {
	if ch.consumers[name] = c; ch.Queue == "" {
		c.pane = ch.witness.Join(c.queue)
	} else if c.queue == ch.Queue {
		c.pane = ch.witness.Join("")
	}
}

func (ch *channel) detach(name, why string) {
	if c := ch.consumers[name]; c != nil && c.pane != nil {
		ch.witness.Leave(c.pane, why)
	}
	delete(ch.consumers, name)
}

func (ch *channel) clientMethod(method wire.Method, args *wire.Decoder) {
	var multiple, requeue bool
	switch method {
	case wire.BasicConsume:
		ch.consume(args)
	case wire.BasicGet:
		ch.get(args)
	case wire.BasicAck:
		tag := args.LongLong()
		args.Flags(&multiple)
		ch.send(reply{tag, multiple, witness.Answer{Verb: verbAck}})
	case wire.BasicNack:
		tag := args.LongLong()
		if args.Flags(&multiple, &requeue); requeue && len(ch.unacked) > 0 {
			ch.witness.Warn(VerbNack, ch.NackWarning)
		}
		ch.send(reply{tag, multiple, refusal(VerbNack, requeue)})
	case wire.BasicReject:
		tag := args.LongLong()
		args.Flags(&requeue)
		ch.send(reply{tag, false, refusal(VerbReject, requeue)})
	case wire.BasicRecover, wire.BasicRecoverAsync:
		ch.returnAll(verbRecover)
	case wire.TxSelect:
		ch.transacted = true
		ch.witness.Notice("a channel has transactions, so its answers count at each commit")
	case wire.TxCommit:
		for _, r := range ch.uncommitted {
			ch.answer(r)
		}
		ch.uncommitted = nil
	case wire.TxRollback:
		ch.rollBack()
	}
}

func (ch *channel) consume(args *wire.Decoder) {
	var noLocal, exclusive, noWait bool
	args.Short()
	c, tag := &consumer{queue: args.ShortString()}, args.ShortString()
	if args.Flags(&noLocal, &c.autoAck, &exclusive, &noWait); noWait {
		ch.attach(tag, c)
	} else {
		ch.asked = append(ch.asked, c)
	}
}

func (ch *channel) get(args *wire.Decoder) {
	args.Short()
	queue := args.ShortString()
	name := "get\x00" + queue
	if ch.consumers[name] == nil {
		ch.attach(name, &consumer{queue: queue})
	}
	ch.getting = ch.consumers[name]
	args.Flags(&ch.getting.autoAck)
}

func (ch *channel) brokerMethod(method wire.Method, args *wire.Decoder) {
	switch method {
	case wire.BasicConsumeOK:
		if len(ch.asked) > 0 {
			ch.attach(args.ShortString(), ch.asked[0])
			ch.asked = ch.asked[1:]
		}
	case wire.BasicCancel:
		tag := args.ShortString()
		ch.takeBack(ch.consumers[tag])
		ch.detach(tag, "cancelled by the broker")
	case wire.BasicCancelOK:
		ch.detach(args.ShortString(), "cancelled")
	case wire.BasicDeliver:
		ch.begin(ch.consumers[args.ShortString()], args)
	case wire.BasicGetOK:
		ch.begin(ch.getting, args)
	}
}

func (ch *channel) close(verb, why string) {
	ch.rollBack()
	ch.returnAll(verb)
	for _, name := range slices.Sorted(maps.Keys(ch.consumers)) {
		ch.detach(name, why)
	}
}
