package standin

import "ackscope/brokers/rabbitmq/internal/wire"

// maxBodySize is RabbitMQ's default max_message_size.
const maxBodySize = 16 << 20

// content is a message as it was published.
type content struct {
	routingKey string
	header     wire.ContentHeader
	body       []byte
}

// arrival is a message whose frames are still coming in.
type arrival struct {
	content
	hasHeader bool
}

func (ch *channel) selectConfirms(args *wire.Decoder) error {
	var noWait bool
	args.Flags(&noWait)
	ch.confirming = true
	ch.reply(noWait, wire.ConfirmSelectOK.Fields())
	return args.Err()
}

func (ch *channel) beginPublish(args *wire.Decoder) error {
	var mandatory, immediate bool
	args.Short()
	exchange, routingKey := args.ShortString(), args.ShortString()
	args.Flags(&mandatory, &immediate)
	switch {
	case exchange != "":
		return notImplemented("exchanges other than the default one")
	case mandatory || immediate:
		return notImplemented("mandatory and immediate publishing")
	}
	ch.arriving = &arrival{content: content{routingKey: routingKey}}
	return args.Err()
}

func (ch *channel) receiveContent(frame wire.Frame) (err error) {
	a := ch.arriving
	switch {
	case !a.hasHeader && frame.Type == wire.HeaderFrame:
		a.hasHeader = true
		if a.header, err = wire.ReadContentHeader(frame.Payload); err != nil {
			return err
		}
		if a.header.BodySize > maxBodySize {
			return preconditionFailed("message size %d is larger than max size %d", a.header.BodySize, maxBodySize)
		}
	case a.hasHeader && frame.Type == wire.BodyFrame && uint64(len(a.body)+len(frame.Payload)) <= a.header.BodySize:
		a.body = append(a.body, frame.Payload...)
	default:
		return unexpectedFrame("the rest of a message")
	}
	if uint64(len(a.body)) < a.header.BodySize {
		return nil
	}

	ch.arriving = nil
	ch.server.route(&a.content)
	if ch.confirming {
		ch.published++
		ch.send(wire.BasicAck.Fields().LongLong(ch.published).Flag(false))
	}
	return nil
}

// route is the default exchange: a message goes to the queue that its key names, or nowhere.
func (s *Server) route(c *content) {
	if q := s.queues[c.routingKey]; q != nil {
		q.publish(c)
	}
}
