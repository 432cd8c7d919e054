package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// queueWatcher reads one queue through the management API.
type queueWatcher struct {
	api    *management
	broker runs.Broker
	vhost  string

	path   string
	roster witness.Roster
	terms  string // as they were last recorded
	trend  trend
	// hidden says why a failure would leave no trace in this queue's figures, if there is a reason.
	hidden string
	state  queueState // as it was last read
}

type queueState struct {
	queueTerms
	Name, Vhost, Type string
	// Ready is unset until the queue's first statistics have come, and wherever they are off.
	Ready     runs.OptInt `json:"messages_ready"`
	Unacked   int         `json:"messages_unacknowledged"`
	Consumers int
	Stats     struct {
		Ack, Redeliver, Deliver, Get int
		AutoAcked                    int                    `json:"deliver_no_ack"`
		AutoAckedGets                int                    `json:"get_no_ack"`
		Acks                         struct{ Rate float64 } `json:"ack_details"`
		Redeliveries                 struct{ Rate float64 } `json:"redeliver_details"`
	} `json:"message_stats"`
	Details []struct {
		Tag      string `json:"consumer_tag"`
		Prefetch int    `json:"prefetch_count"`
		Acks     bool   `json:"ack_required"`
	} `json:"consumer_details"`
}

type overview struct {
	Version       string `json:"rabbitmq_version"`
	StatisticsOff bool   `json:"disable_stats"`
	RatesMode     string `json:"rates_mode"`
}

var errNoFigures = errors.New("the management API has no figures for the queue")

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
	told, err := get[overview](ctx, api, "overview")
	if err != nil {
		return nil, err
	}
	if told.StatisticsOff || told.RatesMode == "none" {
		return nil, brokers.Unsupported("this broker keeps no message statistics, so a watch would see nothing. " +
			"Use `ackscope tap`, which needs none, or turn them on: management.disable_stats and " +
			"management_agent.disable_metrics_collector must be false, and management.rates_mode basic")
	}
	broker := runs.Broker{Product: Product, Version: told.Version, Source: at.Source}
	return &queueWatcher{api: api, broker: broker, vhost: nodes[0].Vhost, roster: witness.Roster{}}, nil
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
		if !s.Ready.Set {
			all = append(all, brokers.Watchable{Name: name, State: "no figures yet"})
			continue
		}
		all = append(all, brokers.Watchable{Name: name, Trouble: int(math.Ceil(s.Stats.Redeliveries.Rate)), Backlog: s.Ready.N + s.Unacked,
			State: fmt.Sprintf("%.1f redeliveries and %.1f acks a second; %d ready, %d unacked; consumers: %d", s.Stats.Redeliveries.Rate, s.Stats.Acks.Rate, s.Ready.N, s.Unacked, s.Consumers)})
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
	state, err := q.awaitFigures(ctx)
	if errors.Is(err, errNotFound) {
		return rules, brokers.Invalid("there is no queue %q in the vhost %q; `ackscope watch rabbitmq` lists them", words[0], vhost)
	}
	if limit := q.limitOf(state); limit.Set {
		rules.Limit, rules.Deliveries = limit, limit.N+1
	}
	return rules, err
}

// awaitFigures allows for a new queue, whose first statistics take some seconds.
func (q *queueWatcher) awaitFigures(ctx context.Context) (queueState, error) {
	for deadline := time.Now().Add(statisticsPatience); ; time.Sleep(statisticsPause) {
		state, err := q.read(ctx)
		if !errors.Is(err, errNoFigures) {
			return state, err
		}
		if time.Now().After(deadline) {
			return state, brokers.Unsupported("%w after %s, so a watch would see nothing; "+
				"check that the queue is running, and that statistics are on", err, statisticsPatience)
		}
	}
}

func (q *queueWatcher) read(ctx context.Context) (queueState, error) {
	state, err := get[queueState](ctx, q.api, q.path)
	if err == nil && (!state.Ready.Set || !state.hasPolicy()) {
		err = errNoFigures
	}
	return state, err
}

// limitOf is unset where there is none.
func (q *queueWatcher) limitOf(s queueState) runs.OptInt {
	if s.Type != amqp.QueueTypeQuorum {
		return runs.OptInt{}
	}
	return s.limit(q.broker.Version)
}

func (q *queueWatcher) Poll(ctx context.Context, w *witness.Witness, patience time.Duration) error {
	s, err := q.read(ctx)
	if errors.Is(err, errNotFound) {
		err = brokers.Refused("the queue has been deleted")
	}
	if err != nil {
		q.trend.interrupt()
		return err
	}
	q.state = s
	q.recordTerms(w, s)
	w.Record(adapter.Gauge("redeliveries/s", int(math.Ceil(s.Stats.Redeliveries.Rate))))
	w.Record(adapter.Gauge("acks/s", int(math.Ceil(s.Stats.Acks.Rate))))
	w.Record(adapter.Gauge("ready", s.Ready.N))
	w.Record(adapter.Gauge("unacked", s.Unacked))
	q.roster.Update(w, s.members())
	if s.Type == amqp.QueueTypeStream {
		q.hidden = "the broker counts no failures on a stream"
		return nil
	}

	q.trend.add(s.reading(), patience)
	if q.trend.total.autoAcked > 0 || s.hasAutoAck() {
		q.hidden = "a consumer uses auto-ack, so a message that fails is gone without a trace"
	}
	w.Warn("redeliveries", q.trend.redeliveryLoop())
	w.Warn("no ack", q.trend.retryCycle(s.deadLetterTarget() != ""))
	w.Warn("stuck", q.trend.stall())
	return nil
}

func (q *queueWatcher) LookedAt() string {
	total := q.trend.total
	return fmt.Sprintf("the queue's totals (deliveries %d, acks %d, redeliveries %d)", total.delivered, total.acked, total.redelivered)
}

func (q *queueWatcher) Blind() string { return cmp.Or(q.hidden, q.trend.tooEarly(), q.unusedBecause()) }

// unusedBecause says why a queue with no deliveries may not be merely idle, or is empty.
func (q *queueWatcher) unusedBecause() string {
	switch {
	case q.trend.total != counts{}:
		return ""
	case q.state.Consumers == 0:
		return "the queue has no consumer, and nothing was delivered"
	case q.state.deadLetterTarget() != "":
		return "nothing was delivered, and a failed message may be waiting to come back through the dead-letter exchange; " +
			"watch for longer than any TTL there"
	}
	return ""
}

func (s queueState) reading() reading {
	r := reading{at: time.Now(), ready: s.Ready.N, unacked: s.Unacked, consumers: s.Consumers}
	r.delivered, r.autoAcked = s.Stats.Deliver+s.Stats.Get, s.Stats.AutoAcked+s.Stats.AutoAckedGets
	r.redelivered, r.acked = s.Stats.Redeliver, s.Stats.Ack
	return r
}

func (s queueState) hasAutoAck() bool {
	for _, c := range s.Details {
		if !c.Acks {
			return true
		}
	}
	return false
}

func (s queueState) members() (members []witness.Member) {
	for i, c := range s.Details {
		status := fmt.Sprintf("%s; prefetch %d", c.Tag, c.Prefetch)
		if !c.Acks {
			status = c.Tag + "; auto-ack, so a message that fails is gone"
		}
		members = append(members, witness.Member{ID: fmt.Sprint(i, c.Tag), Status: status})
	}
	return members
}

// recordTerms does so again whenever a policy changes them.
func (q *queueWatcher) recordTerms(w *witness.Witness, s queueState) {
	limit := "no delivery limit"
	if n := q.limitOf(s); n.Set {
		limit = fmt.Sprint("a delivery limit of ", n.N)
	}
	target := "it has no dead-letter exchange"
	if s.deadLetterTarget() != "" {
		target = "dead letters go to " + s.deadLetterTarget()
	}
	text := fmt.Sprintf("a %s queue with %s; %s", s.Type, limit, target)
	if terms := fmt.Sprint(text, s.policyName(), s.Definition); terms != q.terms {
		q.terms = terms
		w.Record(s.policyEvent())
		w.Record(runs.Event{Kind: runs.KindTerms, Text: text})
	}
}
