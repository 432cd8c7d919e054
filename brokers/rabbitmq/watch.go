package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// fewestSuspect is how many redeliveries it takes for a suspicion while there are acks. A restart or two of a consumer make fewer.
const fewestSuspect = 20

// queueWatcher reads one queue through the management API.
type queueWatcher struct {
	api    *management
	broker runs.Broker
	vhost  string

	path     string
	roster   witness.Roster
	readings []reading // those within the patience, and the one before
}

type reading struct {
	at                 time.Time
	redelivered, acked int
}

type queueState struct {
	queueTerms
	Name, Vhost, Type string
	Ready             int `json:"messages_ready"`
	Unacked           int `json:"messages_unacknowledged"`
	Consumers         int
	Stats             struct {
		Ack, Redeliver int
		Acks           struct{ Rate float64 } `json:"ack_details"`
		Redeliveries   struct{ Rate float64 } `json:"redeliver_details"`
	} `json:"message_stats"`
	Details []struct {
		Tag      string `json:"consumer_tag"`
		Prefetch int    `json:"prefetch_count"`
		Acks     bool   `json:"ack_required"`
	} `json:"consumer_details"`
}

// Watch needs the management API. The AMQP address only lends it a login and a vhost, and is not dialled.
func Watch(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error) {
	if at.Management == "" {
		return nil, brokers.Invalid("RabbitMQ is watched through its management API; name that with --rabbitmq-management http://HOST:15672")
	}
	nodes, err := nodesOf(at)
	if err != nil {
		return nil, err
	}
	api, err := newManagement(at.Management, nodes[0])
	if err != nil {
		return nil, err
	}
	overview, err := get[struct {
		Version string `json:"rabbitmq_version"`
	}](ctx, api, "overview")
	broker := runs.Broker{Product: Product, Version: overview.Version, Source: at.Source}
	return &queueWatcher{api: api, broker: broker, vhost: nodes[0].Vhost, roster: witness.Roster{}}, err
}

func (q *queueWatcher) Broker() runs.Broker { return q.broker }
func (q *queueWatcher) Close()              {}

func (q *queueWatcher) Sight() string {
	return "It sees the queue's totals, about 5 s late, and no message or verb; `ackscope tap` shows those."
}

func (q *queueWatcher) List(ctx context.Context, _ []string) (all []brokers.Watchable, _ error) {
	queues, err := get[[]queueState](ctx, q.api, "queues")
	for _, s := range queues {
		name := s.Name
		if s.Vhost != q.vhost {
			name += " " + s.Vhost
		}
		all = append(all, brokers.Watchable{Name: name, Trouble: int(math.Ceil(s.Stats.Redeliveries.Rate)), Backlog: s.Ready + s.Unacked,
			State: fmt.Sprintf("%.1f redeliveries and %.1f acks a second; %d ready, %d unacked; consumers: %d", s.Stats.Redeliveries.Rate, s.Stats.Acks.Rate, s.Ready, s.Unacked, s.Consumers)})
	}
	return all, err
}

func (q *queueWatcher) Find(ctx context.Context, words []string) (rules runs.Rules, _ error) {
	if len(words) == 0 {
		return rules, brokers.ErrIncomplete
	}
	if len(words) > 2 {
		return rules, brokers.Invalid("watch rabbitmq takes a queue, and its vhost if that is not the address's")
	}
	vhost := append(slices.Clone(words), q.vhost)[1]
	q.path = queuePath(vhost, words[0])
	state, err := get[queueState](ctx, q.api, q.path)
	if errors.Is(err, errNotFound) {
		return rules, brokers.Invalid("there is no queue %q in the vhost %q; `ackscope watch rabbitmq` lists them", words[0], vhost)
	}
	if limit := q.limitOf(state); limit.Set {
		rules.Limit, rules.Deliveries = limit, limit.N+1
	}
	return rules, err
}

// limitOf is unset where there is none.
func (q *queueWatcher) limitOf(s queueState) runs.OptInt {
	switch limit := s.limit(); {
	case s.Type != "quorum" || limit.N < 0:
		return runs.OptInt{}
	case !limit.Set && !strings.HasPrefix(q.broker.Version, "3."):
		return runs.Int(defaultLimit)
	default:
		return limit
	}
}

func (q *queueWatcher) Poll(ctx context.Context, w *witness.Witness, patience time.Duration) error {
	s, err := get[queueState](ctx, q.api, q.path)
	if errors.Is(err, errNotFound) {
		return errors.New("the queue has been deleted")
	}
	if err != nil {
		return err
	}
	if q.readings == nil {
		q.describe(w, s)
	}
	for _, gauge := range []runs.Event{
		adapter.Gauge("redeliveries/s", int(math.Ceil(s.Stats.Redeliveries.Rate))), adapter.Gauge("acks/s", int(math.Ceil(s.Stats.Acks.Rate))),
		adapter.Gauge("ready", s.Ready), adapter.Gauge("unacked", s.Unacked),
	} {
		w.Record(gauge)
	}
	var members []witness.Member
	for i, c := range s.Details {
		status := fmt.Sprintf("%s; prefetch %d", c.Tag, c.Prefetch)
		if !c.Acks {
			status = c.Tag + "; auto-ack, so a message that fails is gone"
		}
		members = append(members, witness.Member{ID: fmt.Sprint(i, c.Tag), Status: status})
	}
	q.roster.Update(w, members)
	w.Warn("redeliveries", q.suspicion(reading{time.Now(), s.Stats.Redeliver, s.Stats.Ack}, patience))
	return nil
}

func (q *queueWatcher) describe(w *witness.Witness, s queueState) {
	limit := "no delivery limit"
	if n := q.limitOf(s); n.Set {
		limit = fmt.Sprint("a delivery limit of ", n.N)
	}
	target := "it has no dead-letter exchange"
	if s.deadLetterTarget() != "" {
		target = "dead letters go to " + s.deadLetterTarget()
	}
	w.Record(runs.Event{Kind: runs.KindPolicy, Name: s.policyName(), Headers: runs.Headers(s.Definition)})
	w.Record(runs.Event{Kind: runs.KindTerms, Text: fmt.Sprintf("a %s queue with %s; %s", s.Type, limit, target)})
}

// suspicion needs redeliveries in two readings, since one lost connection gives a single burst.
func (q *queueWatcher) suspicion(now reading, patience time.Duration) string {
	const twoUpdates = 10 * time.Second // of the broker's statistics
	q.readings = append(q.readings, now)
	for len(q.readings) > 3 && now.at.Sub(q.readings[1].at) >= max(patience, twoUpdates) {
		q.readings = q.readings[1:]
	}
	first, rises := q.readings[0], 0
	for i, r := range q.readings[1:] {
		if r.redelivered > q.readings[i].redelivered {
			rises++
		}
	}
	redelivered, acked := now.redelivered-first.redelivered, now.acked-first.acked
	if rises < 2 || acked > 0 && redelivered < max(fewestSuspect, acked/2) {
		return ""
	}
	return fmt.Sprintf("Suspicion of a poison loop: %d redeliveries against %d acks in %s.", redelivered, acked, now.at.Sub(first.at).Round(time.Second))
}
