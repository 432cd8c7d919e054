package decoder

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"ackscope/brokers/rabbitmq/internal/wire"
)

// mostDeclared bounds each of a topology's lists. Clients that declare a queue for each request have no bound.
const mostDeclared = 10_000

// Topology is what the clients of one proxy have declared. It is safe for concurrent use, and its zero value is empty.
type Topology struct {
	mu        sync.Mutex
	queues    map[string]Queue
	exchanges map[string]string // the type of each
	bindings  []Binding
	published []Route
	consumed  []string
}

// Queue is a queue as a client has declared it.
type Queue struct {
	// Private is true if it is exclusive, or if the broker has named it.
	Private bool
	// Arguments has those whose values are strings or integers.
	Arguments map[string]string
}

// Route is where a message is published.
type Route struct{ Exchange, Key string }

// Binding leads from an exchange to a queue.
type Binding struct {
	Route
	Queue string
}

// Queue returns a queue that a client has declared, other than passively.
func (t *Topology) Queue(name string) (_ Queue, declared bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	queue, declared := t.queues[name]
	return queue, declared
}

// Queues returns all of those, by name.
func (t *Topology) Queues() map[string]Queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.queues)
}

// ExchangeType is empty for an exchange that no client has declared.
func (t *Topology) ExchangeType(name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.exchanges[name]
}

// Bindings lists them in the order in which they were made.
func (t *Topology) Bindings() []Binding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.bindings)
}

// Published lists where clients have published, if Options.FollowsPublishes is set.
func (t *Topology) Published() []Route {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.published)
}

// IsConsumed reports whether a client has ever consumed from a queue that is not private.
func (t *Topology) IsConsumed(queue string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Contains(t.consumed, queue)
}

func (t *Topology) addConsumed(queue string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.consumed = appendNew(t.consumed, queue)
}

func (t *Topology) addQueue(name string, queue Queue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[string]Queue{}
	}
	if len(t.queues) >= mostDeclared {
		maps.DeleteFunc(t.queues, func(_ string, old Queue) bool { return old.Private })
	}
	if len(t.queues) < mostDeclared {
		t.queues[name] = queue
	}
}

func (t *Topology) addExchange(name, kind string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.exchanges == nil {
		t.exchanges = map[string]string{}
	}
	if len(t.exchanges) < mostDeclared {
		t.exchanges[name] = kind
	}
}

func (t *Topology) addBinding(binding Binding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bindings = appendNew(t.bindings, binding)
}

func (t *Topology) addPublished(route Route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.published = appendNew(t.published, route)
}

// appendNew adds an item, unless the list has it or is full.
func appendNew[T comparable](list []T, item T) []T {
	if len(list) >= mostDeclared || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// declareQueue follows queue.declare. The queue counts once the broker confirms it, which may also give it its name.
func (ch *channel) declareQueue(args *wire.Decoder) {
	args.Short() // reserved
	name := args.ShortString()
	var passive, durable, exclusive, autoDelete, noWait bool
	args.Flags(&passive, &durable, &exclusive, &autoDelete, &noWait)
	queue := Queue{Private: exclusive || name == "", Arguments: plainValues(args.Table())}

	ch.declaring = nil
	switch {
	case passive:
	case noWait:
		ch.options.Topology.addQueue(name, queue)
	default:
		ch.declaring = &queue
	}
}

// confirmQueue follows queue.declare-ok.
func (ch *channel) confirmQueue(args *wire.Decoder) {
	ch.lastQueue = args.ShortString()
	if ch.declaring != nil {
		ch.options.Topology.addQueue(ch.lastQueue, *ch.declaring)
		ch.declaring = nil
	}
}

// queueName reads the name of a queue. An empty one stands for the queue that the channel has declared last.
func (ch *channel) queueName(args *wire.Decoder) string {
	args.Short() // reserved
	if name := args.ShortString(); name != "" {
		return name
	}
	return ch.lastQueue
}

// declareExchange follows exchange.declare.
func (ch *channel) declareExchange(args *wire.Decoder) {
	args.Short() // reserved
	name := args.ShortString()
	kind := args.ShortString()
	var passive bool
	args.Flags(&passive)
	if !passive {
		ch.options.Topology.addExchange(name, kind)
	}
}

// bindQueue follows queue.bind.
func (ch *channel) bindQueue(args *wire.Decoder) {
	queue := ch.queueName(args)
	ch.options.Topology.addBinding(Binding{Queue: queue, Route: readRoute(args)})
}

// publish follows basic.publish. The message itself is not read.
func (ch *channel) publish(args *wire.Decoder) {
	if ch.options.FollowsPublishes {
		args.Short() // reserved
		ch.options.Topology.addPublished(readRoute(args))
	}
}

func readRoute(args *wire.Decoder) Route {
	exchange := args.ShortString()
	return Route{Exchange: exchange, Key: args.ShortString()}
}

func plainValues(table wire.Table) map[string]string {
	values := map[string]string{}
	for _, entry := range table {
		if text, isText := entry.Text(); isText {
			values[entry.Name] = text
		} else if number, isNumber := entry.Number(); isNumber {
			values[entry.Name] = strconv.FormatInt(number, 10)
		}
	}
	return values
}
