package standin

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// arguments are the x- arguments of a queue.
type arguments struct {
	kind        string
	limit       int
	deadLetters bool
	// deadLetterKey names the queue that gets them, since the only exchange is the default one.
	deadLetterKey string
	retry         queue.Retry
	timeout       time.Duration // 0 for none
}

func readArguments(table wire.Table) (arguments, error) {
	a := arguments{kind: "classic", limit: queue.DefaultLimit}
	for _, entry := range table {
		text, valid := entry.Text()
		switch entry.Name {
		case "x-queue-type":
			a.kind = text
		case "x-delivery-limit":
			var limit int64
			limit, valid = entry.Number()
			a.limit = int(max(min(limit, math.MaxInt32), -1))
		case "x-delayed-retry-type":
			a.retry.Failed, a.retry.Returned = text == "all" || text == "failed", text == "all" || text == "returned"
		case "x-delayed-retry-min":
			a.retry.Min, valid = readMillis(entry)
		case "x-delayed-retry-max":
			a.retry.Max, valid = readMillis(entry)
		case "x-consumer-timeout":
			a.timeout, valid = readMillis(entry)
			a.timeout = max(a.timeout, time.Nanosecond)
		case "x-quorum-initial-group-size", "x-initial-cluster-size": // a single node caps them at 1
			_, valid = entry.Number()
		case "x-dead-letter-exchange":
			if a.deadLetters = true; valid && text != "" {
				return a, notImplemented("exchanges other than the default one")
			}
		case "x-dead-letter-routing-key":
			a.deadLetterKey = text
		default:
			return a, notImplemented("the queue argument %s", entry.Name)
		}
		if !valid {
			return a, preconditionFailed("invalid arg '%s'", entry.Name)
		}
	}
	switch {
	case a.kind == "stream" && a != (arguments{kind: "stream", limit: queue.DefaultLimit}):
		return a, preconditionFailed("a stream takes none of a quorum queue's arguments")
	case a.kind != "stream" && a.kind != "quorum":
		return a, notImplemented("%s queues", a.kind)
	}
	return a, nil
}

func readMillis(entry wire.Entry) (time.Duration, bool) {
	millis, valid := entry.Number()
	return time.Duration(min(millis, math.MaxInt32)) * time.Millisecond, valid && millis >= 0
}

func (s *Server) findQueue(name string) (*namedQueue, error) {
	if q := s.queues[name]; q != nil {
		return q, nil
	}
	return nil, fault{codeNotFound, fmt.Sprintf("NOT_FOUND - no queue '%s'", name)}
}

func (ch *channel) declareQueue(args *wire.Decoder) error {
	var passive, durable, exclusive, autoDelete, noWait bool
	args.Short()
	name := args.ShortString()
	args.Flags(&passive, &durable, &exclusive, &autoDelete, &noWait)
	table := args.Table()
	if args.Err() != nil {
		return args.Err()
	}
	if !passive {
		a, err := readArguments(table)
		switch existing := ch.server.queues[name]; {
		case err != nil:
			return err
		case name == "" || !durable || exclusive || autoDelete:
			return preconditionFailed("a %s must be named and durable, and not exclusive or auto-delete", a.kind)
		case existing == nil:
			ch.server.queues[name] = newNamedQueue(ch.server, name, a)
		case existing.arguments != a:
			return preconditionFailed("inequivalent args for queue '%s'", name)
		}
	}
	q, err := ch.server.findQueue(name)
	if err != nil {
		return err
	}
	ch.reply(noWait, wire.QueueDeclareOK.Fields().ShortString(name).Long(uint32(q.depth())).Long(uint32(len(q.subscriptions))))
	return nil
}

func (ch *channel) deleteQueue(args *wire.Decoder) error {
	var ifUnused, ifEmpty, noWait bool
	args.Short()
	name := args.ShortString()
	args.Flags(&ifUnused, &ifEmpty, &noWait)
	if args.Err() != nil {
		return args.Err()
	}
	if ifUnused || ifEmpty {
		return notImplemented("a conditional queue.delete")
	}
	depth := 0
	if q := ch.server.queues[name]; q != nil {
		depth = q.depth()
		delete(ch.server.queues, name)
		for _, s := range slices.Clone(q.subscriptions) {
			s.end()
			s.channel.send(wire.BasicCancel.Fields().ShortString(s.tag).Flag(true))
		}
	}
	ch.reply(noWait, wire.QueueDeleteOK.Fields().Long(uint32(depth)))
	return nil
}
