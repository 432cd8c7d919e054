package rabbitmq

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"ackscope/brokers/rabbitmq/internal/decoder"
)

// appLayout is the queues that an app's messages may reach, and the bindings that lead there.
type appLayout struct {
	queues   map[string]queueConfig
	bindings []decoder.Binding
}

// declaredLayout is what the app has declared so far. Its private queues cannot be read from another connection.
func (h *appHost) declaredLayout() appLayout {
	layout := appLayout{queues: map[string]queueConfig{}, bindings: h.topology.Bindings()}
	for name, queue := range h.topology.Queues() {
		if !queue.Private {
			layout.queues[name] = queueConfig{Arguments: queue.Arguments}
		}
	}
	return layout
}

// listedBinding is an entry in the management API's list of bindings.
type listedBinding struct {
	Source          string `json:"source"`
	Destination     string `json:"destination"`
	DestinationType string `json:"destination_type"`
	RoutingKey      string `json:"routing_key"`
}

// readLayout adds what someone else has declared on the user's own broker, and the policies that apply:
// for the work queue, the app's others, and each queue that their dead letters can reach.
func (h *appHost) readLayout(ctx context.Context) error {
	api, err := newManagement(h.at.Management, h.node)
	if err != nil {
		return err
	}
	listed, err := get[[]listedBinding](ctx, api, "bindings/"+url.PathEscape(h.node.Vhost))
	if err != nil {
		return err
	}
	for _, binding := range listed {
		if binding.DestinationType == "queue" && binding.Source != "" {
			route := decoder.Route{Exchange: binding.Source, Key: binding.RoutingKey}
			h.layout.bindings = append(h.layout.bindings, decoder.Binding{Route: route, Queue: binding.Destination})
		}
	}

	reached := append(slices.Sorted(maps.Keys(h.layout.queues)), h.work)
	for i := 0; i < len(reached); i++ {
		config, err := api.configOf(ctx, h.node.Vhost, reached[i])
		if errors.Is(err, errNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		h.layout.queues[reached[i]] = config
		for _, next := range h.layout.deadLetterQueuesOf(reached[i]) {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return nil
}

// deadLetterQueuesOf lists the queues that may get a queue's dead letters.
func (l appLayout) deadLetterQueuesOf(queue string) []string {
	exchange, hasExchange := l.queues[queue].setting("dead-letter-exchange")
	if !hasExchange {
		return nil
	}
	key, _ := l.queues[queue].setting("dead-letter-routing-key")
	return l.queuesBehind(decoder.Route{Exchange: exchange, Key: key})
}

// queuesBehind lists the queues that a message may reach. It goes by the key only if some binding has just that key.
func (l appLayout) queuesBehind(route decoder.Route) []string {
	if route.Exchange == "" {
		return []string{route.Key}
	}
	var all, exact []string
	for _, binding := range l.bindings {
		if binding.Exchange == route.Exchange {
			all = append(all, binding.Queue)
		}
		if binding.Route == route && route.Key != "" {
			exact = append(exact, binding.Queue)
		}
	}
	if exact != nil {
		return exact
	}
	return all
}

func (l appLayout) isDeadLetterExchange(name string) bool {
	for _, config := range l.queues {
		if exchange, isSet := config.setting("dead-letter-exchange"); isSet && exchange == name {
			return true
		}
	}
	return false
}
