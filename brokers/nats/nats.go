// Package nats adapts core NATS and JetStream, and embeds the real server.
package nats

import (
	"context"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// Product is the broker's name.
const Product = "NATS"

const (
	verbNak  = "nak"
	verbTerm = "term"

	coreNeeds    = "publish and subscribe on PREFIX*.>; to see that no stream stores those, publish on $JS.API.STREAM.NAMES and subscribe to _INBOX.>"
	streamNeeds  = "JetStream; publish on PREFIX*.> and $JS.API.>; subscribe to _INBOX.>"
	durableNeeds = streamNeeds + "; publish on $JS.ACK.>; subscribe to $JS.EVENT.*.CONSUMER.>"

	// defaultMaxAckPending is the server's own default too.
	defaultMaxAckPending = 1000

	counterDeliveries = "num_delivered"
	counterSequence   = "stream_seq"
)

var (
	retentionKnob = brokers.Knob{Name: "retention", Default: "keep", Native: "max_age, max_msgs_per_subject"}
	replicasKnob  = brokers.Knob{Name: "replicas", Default: "default", Native: "num_replicas"}
)

// Setups lists the ways of using NATS.
func Setups() []brokers.Setup {
	limits := durableSetup("nats-limits", "a limits stream: a log, with an answer per message", jetstream.LimitsPolicy)
	limits.Keeps, limits.Compacts, limits.Knobs = true, true, append(limits.Knobs, retentionKnob)
	return []brokers.Setup{
		durableSetup("nats-workqueue", "a work-queue stream: an ack deletes the message", jetstream.WorkQueuePolicy),
		limits,
		{
			Name: "nats-ordered", Product: Product, Summary: "an ordered consumer: a log, read from a sequence with no acks",
			Keeps: true, Offsets: true, Solo: true, Compacts: true, Needs: streamNeeds, NeedsUnder: grantable(streamNeeds), Creates: orderedCreates,
			Ack: "done", Counters: []string{counterSequence},
			Verbs: adapter.OffsetVerbs("restart", "start a new consumer at its sequence"),
			Knobs: []brokers.Knob{{Name: "in-flight", Default: "1", Native: "pull size"}, adapter.OffsetRetryDelay, retentionKnob, replicasKnob},
			Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
				s, err := dialStream(ctx, at, jetstream.LimitsPolicy)
				return &orderedStream{stream: s}, err
			},
		},
		coreSetup("nats-core", "plain subscribers: each gets a copy, and nothing is stored", false),
		coreSetup("nats-queue-group", "a queue group: one member gets it, and nothing is stored", true),
	}
}

// grantable puts a run's subjects into a list of rights. A wildcard must be a whole token, so
// the grant can follow the prefix only up to its last dot.
func grantable(needs string) func(prefix string) string {
	return func(prefix string) string {
		subjects := prefix[:strings.LastIndex(prefix, ".")+1] + "*.>"
		text := strings.ReplaceAll(needs, "PREFIX*.>", subjects)
		if !strings.Contains(prefix, ".") {
			text += " (a --prefix with a dot, such as team., narrows *.>)"
		}
		return text
	}
}

func durableSetup(name, summary string, retention jetstream.RetentionPolicy) brokers.Setup {
	return brokers.Setup{
		Name: name, Product: Product, Summary: summary, Hosts: true, Ack: "ack", Counters: []string{counterDeliveries},
		Needs: durableNeeds, NeedsUnder: grantable(durableNeeds), Creates: durableCreates,
		Verbs: adapter.MessageVerbs(
			brokers.Verb{Name: verbNak, Word: "nak", Means: "-NAK, deliver it again", Opposite: verbTerm},
			brokers.Verb{Name: verbTerm, Word: "term", Means: "+TERM, never deliver it again", Opposite: verbNak},
		),
		Knobs: []brokers.Knob{
			{Name: "limit", Default: "default", Native: "max_deliver"},
			{Name: "in-flight", Default: "1", Native: "fetch size"},
			{Name: "max-ack-pending", Default: runs.KnobValue(strconv.Itoa(defaultMaxAckPending)), Native: "max_ack_pending"},
			{Name: "ack-timeout", Default: "default", Native: "ack_wait"},
			{Name: "retry-delay", Default: "none", Native: "a nak with a delay"},
			{Name: "backoff", Default: "none", Native: "backoff"},
			replicasKnob,
		},
		Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			return dialStream(ctx, at, retention)
		},
	}
}

func coreSetup(name, summary string, queueGroup bool) brokers.Setup {
	return brokers.Setup{
		Name: name, Product: Product, Summary: summary, Transient: true, Solo: !queueGroup, Ack: "done",
		Needs: coreNeeds, NeedsUnder: grantable(coreNeeds), Creates: func(brokers.Spec) []brokers.Resource { return nil },
		Verbs: adapter.MessageVerbs(brokers.Verb{Name: adapter.VerbSkip, Word: adapter.VerbSkip, Means: "go on; there is nobody to tell"}),
		Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			s, err := dial(ctx, at)
			return &subject{session: s, queueGroup: queueGroup}, err
		},
	}
}
