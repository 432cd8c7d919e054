package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/rabbitmq/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// appHost is RabbitMQ during a check of an app. On a disposable broker the app gets a vhost of its own.
type appHost struct {
	*session
	options  hosting.Options
	listener net.Listener
	topology decoder.Topology

	// These are set by Choose.
	work   string
	layout appLayout
	// depthsBefore says how many messages each queue had before the check published any.
	depthsBefore map[string]int

	// routes are those by which the check has published.
	routes []decoder.Route
	peeked map[string]peekedQueue
}

var _ hosting.Host = (*appHost)(nil)

func openAppHost(ctx context.Context, at brokers.Endpoint, options hosting.Options) (hosting.Host, error) {
	h := &appHost{options: options, depthsBefore: map[string]int{}, peeked: map[string]peekedQueue{}}
	var err error
	if options.Disposable {
		h.session, err = dialInNewVhost(ctx, at, options)
	} else {
		h.session, err = dial(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	h.listener, err = proxy.Listen("")
	if err != nil {
		return nil, errors.Join(err, h.session.Close(ctx))
	}
	return h, nil
}

// dialInNewVhost creates a vhost, which the session's Close removes with all that is in it.
func dialInNewVhost(ctx context.Context, at brokers.Endpoint, options hosting.Options) (*session, error) {
	nodes, err := nodesOf(at)
	if err != nil {
		return nil, err
	}
	api, err := newManagement(at.Management, nodes[0])
	if err != nil {
		return nil, err
	}
	created := []brokers.Resource{{Kind: kindVhost, Name: options.Name}}
	options.Note(created)
	if err := api.changeVhost(ctx, http.MethodPut, options.Name); err != nil {
		return nil, err
	}
	uri := nodes[0].URI
	uri.Vhost = options.Name
	at.Address = uri.String()
	s, err := dial(ctx, at)
	if err != nil {
		return nil, errors.Join(err, api.changeVhost(context.WithoutCancel(ctx), http.MethodDelete, options.Name))
	}
	s.created = created
	return s, nil
}

func (h *appHost) URL() string { return h.node.urlThrough(h.listener) }

// urlThrough is the node's address with its login and vhost, for a client of a proxy.
func (n node) urlThrough(listener net.Listener) string {
	login := url.UserPassword(n.Username, n.Password)
	return fmt.Sprintf("amqp://%s@%s/%s", login, listener.Addr(), url.PathEscape(n.Vhost))
}

func (h *appHost) Serve(ctx context.Context, observer traffic.Observer) {
	options := decoder.Options{
		Observer:         observer,
		Topology:         &h.topology,
		BodySize:         traffic.WholeSize,
		FollowsPublishes: true,
	}
	newDecoder := func() proxy.Decoder { return decoder.InVhost(decoder.New(options), h.node.Vhost) }
	proxy.Proxy{Listener: h.listener, Dial: h.node.upstream().Dial, NewDecoder: newDecoder, Warn: observer.Warn}.Serve(ctx)
}

// IsSideQueue is true if one queue's dead letters go to the other, and not the other way round too.
func (h *appHost) IsSideQueue(queue, of string) bool {
	layout := h.declaredLayout()
	return slices.Contains(layout.deadLetterQueuesOf(of), queue) && !slices.Contains(layout.deadLetterQueuesOf(queue), of)
}

func (h *appHost) Choose(ctx context.Context, work traffic.Subscription) (hosting.Terms, error) {
	h.work = work.Queue
	h.layout = h.declaredLayout()
	if !h.options.Disposable && h.at.Management != "" {
		if err := h.readLayout(ctx); err != nil {
			return hosting.Terms{}, err
		}
	}
	for name := range h.layout.queues {
		found, err := h.inspectAppQueue(ctx, name)
		if err != nil {
			return hosting.Terms{}, err
		}
		h.depthsBefore[name] = found.Messages
	}
	return h.terms(), nil
}

func (h *appHost) terms() hosting.Terms {
	terms := hosting.Terms{Storage: runs.Queue, Requeues: true}
	config, known := h.layout.queues[h.work]
	if !known {
		terms.Text = "a queue that the app did not declare, so its type, limit and dead-letter exchange are not known"
		return terms
	}
	limit := "no delivery limit"
	if config.kind() == quorum {
		version := h.Broker().Version
		terms.Rules.Limit = config.limit(version)
		if terms.Rules.Limit.Set {
			terms.Rules.Deliveries = terms.Rules.Limit.N + 1
			limit = fmt.Sprint("a delivery limit of ", terms.Rules.Limit.N)
		}
		if h.isBefore("4.3") {
			terms.Caveat = func(verbs []string) brokers.Caveat { return caveatBefore43(version, verbs) }
		}
	}
	terms.Rules.TimeoutMillis = config.duration("consumer-timeout").Milliseconds()

	deadLetters := " and no dead-letter exchange"
	if target := config.deadLetterTarget(); target != "" {
		deadLetters = "; its dead letters go to " + target
	}
	terms.Text = fmt.Sprintf("a %s queue with %s%s", config.kind(), limit, deadLetters)
	return terms
}

// Publish sends a message as the app's producers would, and waits for its confirmation.
func (h *appHost) Publish(ctx context.Context, message hosting.Message) (key string, _ error) {
	defer h.conn.closeIfStuck(ctx)()
	route, err := h.routeToWork(message.Key)
	if err != nil {
		return "", err
	}
	publishing := amqp.Publishing{
		MessageId:    h.options.Name + "-" + strconv.Itoa(message.Number),
		ContentType:  message.ContentType,
		DeliveryMode: amqp.Persistent,
		Body:         message.Body,
		Headers:      amqp.Table{},
	}
	for _, header := range message.Headers {
		publishing.Headers[header.Name] = header.Value
	}

	channel, err := h.conn.Channel()
	if err != nil {
		return "", err
	}
	defer channel.Close()
	h.routes = append(h.routes, route)
	closed := channel.NotifyClose(make(chan *amqp.Error, 1))
	returned := channel.NotifyReturn(make(chan amqp.Return, 1))
	if err := channel.Confirm(false); err != nil {
		return "", err
	}
	confirmation, err := channel.PublishWithDeferredConfirm(route.Exchange, route.Key, true, false, publishing)
	if err != nil {
		return "", err
	}
	if !confirmation.Wait() {
		if channel.IsClosed() {
			return "", brokers.Invalid("RabbitMQ refused the message: %v; check the payload and its envelope", <-closed)
		}
		return "", fmt.Errorf("RabbitMQ did not take a message for %s, which may be full", h.work)
	}
	if len(returned) > 0 {
		return "", brokers.Invalid("the exchange %q routes the key %q to no queue; give --key one that %s is bound with",
			route.Exchange, route.Key, h.work)
	}
	return decoder.KeyOf(publishing.MessageId), nil
}

// wildcard matches the words of a topic binding that stand for others.
var wildcard = regexp.MustCompile(`[*#]`)

// routeToWork goes through an exchange if the queue is bound to one. A dead letter keeps its routing key, and some
// frameworks choose the handler by it, so the default exchange would not always give the same fate.
func (h *appHost) routeToWork(key string) (decoder.Route, error) {
	var routes []decoder.Route
	for _, binding := range h.layout.bindings {
		kind := h.topology.ExchangeType(binding.Exchange)
		routesByKey := kind == "" || kind == amqp.ExchangeDirect || kind == amqp.ExchangeTopic || kind == amqp.ExchangeFanout
		if binding.Queue == h.work && binding.Exchange != "" && routesByKey {
			routes = append(routes, binding.Route)
		}
	}
	// A binding that only brings retries back is the last choice.
	rank := func(route decoder.Route) int {
		switch {
		case key != "" && route.Key == key:
			return 0
		case !h.layout.isDeadLetterExchange(route.Exchange):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(routes, func(a, b decoder.Route) int { return rank(a) - rank(b) })

	switch {
	case len(routes) > 0:
		boundKey := wildcard.ReplaceAllString(routes[0].Key, "check")
		return decoder.Route{Exchange: routes[0].Exchange, Key: cmp.Or(key, boundKey)}, nil
	case key != "" && key != h.work:
		return decoder.Route{}, brokers.Invalid(
			"--key %s: %s is bound to no exchange, so only its own name routes to it; leave --key out", key, h.work)
	}
	return decoder.Route{Key: h.work}, nil
}

func (h *appHost) Close(ctx context.Context) error {
	_ = h.listener.Close() // Serve has, unless it never ran
	return h.session.Close(ctx)
}
