package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/rabbitmq/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/runs"
)

const (
	// mostPeeked is the depth of the longest queue that a check reads.
	mostPeeked = 1000
	// mostReadings is how often it reads a queue of the user's own broker, which may get other messages meanwhile.
	mostReadings = 2
)

// peekedQueue is what a queue had when it was last read.
type peekedQueue struct {
	depth, readings int
	messages        []hosting.Stored
}

// Survey counts the queues that the app consumes, and reads the others. It does not read one with a TTL and a
// dead-letter exchange, since what it held meanwhile would not expire.
func (h *appHost) Survey(ctx context.Context) (hosting.Survey, error) {
	for name, config := range h.declaredLayout().queues {
		if _, known := h.layout.queues[name]; !known {
			h.layout.queues[name] = config
		}
	}
	survey := hosting.Survey{Backlog: runs.Int(0)}
	for _, name := range slices.Sorted(maps.Keys(h.layout.queues)) {
		if err := h.surveyQueue(ctx, name, &survey); err != nil {
			return hosting.Survey{}, err
		}
	}
	if !h.options.Disposable {
		h.noteBlindSpots(&survey)
	}
	return survey, nil
}

func (h *appHost) surveyQueue(ctx context.Context, name string, survey *hosting.Survey) error {
	config := h.layout.queues[name]
	if config.kind() == "stream" {
		return nil // it keeps what has been read, and has no basic.get
	}
	found, err := h.inspectAppQueue(ctx, name)
	if err != nil {
		return err
	}
	blind := func(why string) {
		survey.BlindToCopies = fmt.Sprintf("%s %s", name, why)
		survey.BlindToDeadLetters = survey.BlindToCopies
	}
	_, passesOn := config.setting("dead-letter-exchange")
	_, hasTTL := config.setting("message-ttl")
	before, isOld := h.depthsBefore[name]
	mayCountReadings := cmp.Or(config.Type, config.Arguments["x-queue-type"]) != string(classic)
	wasReadEnough := h.peeked[name].readings >= mostReadings && found.Messages > h.peeked[name].depth

	switch {
	case h.topology.IsConsumed(name):
		survey.Backlog.N += found.Messages
	case found.Consumers > 0:
		blind("has a consumer that is not this app's, and may have taken it")
	case found.Messages <= before:
	case passesOn && hasTTL:
		survey.Delays = append(survey.Delays, hosting.Delay{Queue: name, For: config.duration("message-ttl")})
	case found.Messages > mostPeeked:
		blind("has too many messages to read")
	case !h.options.Disposable && mayCountReadings && (before > 0 || !isOld || wasReadEnough):
		blind("has grown, but may be a quorum queue with other messages, and to read those would count toward their limit")
	default:
		return h.readStored(ctx, name, found.Messages, survey)
	}
	return nil
}

// readStored adds a queue's messages to the survey. It reads them again only if there are more, since on a quorum
// queue each reading may count as a delivery.
func (h *appHost) readStored(ctx context.Context, name string, depth int, survey *hosting.Survey) error {
	if depth > h.peeked[name].depth {
		messages, err := h.peek(ctx, name, depth)
		if err != nil {
			return explain("reading "+name, err)
		}
		h.peeked[name] = peekedQueue{depth: depth, readings: h.peeked[name].readings + 1, messages: messages}
	}
	_, passesOn := h.layout.queues[name].setting("dead-letter-exchange")
	for _, message := range h.peeked[name].messages {
		if passesOn && message.Expires > 0 {
			survey.Delays = append(survey.Delays, hosting.Delay{Queue: name, For: message.Expires})
		} else {
			survey.Stored = append(survey.Stored, message)
		}
	}
	return nil
}

// peek gets a queue's messages, and gives them all back. It leaves out those that may be from before the check.
func (h *appHost) peek(ctx context.Context, name string, depth int) (messages []hosting.Stored, _ error) {
	defer h.conn.closeIfStuck(ctx)()
	channel, err := h.conn.Channel()
	if err != nil {
		return nil, err
	}
	defer channel.Close()
	before, isOld := h.depthsBefore[name]
	for position := range depth {
		got, hasMore, err := channel.Get(name, false)
		if err != nil {
			return nil, err
		}
		if !hasMore {
			break
		}
		isNew := h.options.Disposable || (isOld && position >= before)
		if !isNew && !strings.HasPrefix(got.MessageId, h.options.Name) {
			continue
		}
		if h.cameByBinding(got) {
			continue
		}
		ownTTL, _ := time.ParseDuration(got.Expiration + "ms")
		messages = append(messages, hosting.Stored{
			Queue:   name,
			Key:     decoder.KeyOf(got.MessageId),
			Body:    got.Body,
			Expires: cmp.Or(ownTTL, h.layout.queues[name].duration("message-ttl")),
		})
	}
	return messages, channel.Nack(0, true, true)
}

// cameByBinding is true of a message that is in a queue only because that is bound beside the work queue.
func (h *appHost) cameByBinding(got amqp.Delivery) bool {
	_, isDeadLetter := got.Headers["x-death"]
	return !isDeadLetter && slices.Contains(h.routes, decoder.Route{Exchange: got.Exchange, Key: got.RoutingKey})
}

// inspectAppQueue takes a queue that is gone for an empty one.
func (h *appHost) inspectAppQueue(ctx context.Context, name string) (amqp.Queue, error) {
	defer h.conn.closeIfStuck(ctx)()
	channel, err := h.conn.Channel()
	if err != nil {
		return amqp.Queue{}, err
	}
	defer channel.Close()
	found, err := inspectQueue(channel, name)
	if refusal, isRefusal := errors.AsType[*amqp.Error](err); isRefusal && refusal.Code == amqp.NotFound {
		return amqp.Queue{}, nil
	}
	return found, explain("inspecting "+name, err)
}

// noteBlindSpots is for the user's own broker, which may have more than the app has declared.
func (h *appHost) noteBlindSpots(survey *hosting.Survey) {
	if h.at.Management == "" {
		survey.BlindToDeadLetters = "a policy or a binding may have sent it to a queue that the app did not declare; " +
			"--rabbitmq-management URL shows those"
	}
	for _, route := range h.topology.Published() {
		queues := h.layout.queuesBehind(route)
		isUnread := func(name string) bool {
			_, isOld := h.depthsBefore[name]
			queue, _ := h.topology.Queue(name)
			return !isOld && !queue.Private
		}
		if len(queues) == 0 || slices.ContainsFunc(queues, isUnread) {
			const text = "the app published to the exchange %q with the key %q, which may lead to a queue that it " +
				"did not declare at its start"
			survey.BlindToCopies = fmt.Sprintf(text, route.Exchange, route.Key)
		}
	}
}
