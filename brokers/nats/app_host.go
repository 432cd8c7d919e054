package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/nats/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// appHost is NATS during a check of an app. A disposable server is embedded and goes with the check, so the host
// has nothing to remove.
type appHost struct {
	*session
	upstream upstream
	listener net.Listener
	// traffic is set by Serve, before any client can come.
	traffic atomic.Pointer[decoder.Server]

	// These are set by Choose.
	work     traffic.Subscription
	subjects []string // those by which a message reaches the app, perhaps with wildcards
	// lastBefore has each stream's last sequence from before the check published anything.
	lastBefore map[string]uint64

	lastPublished uint64
}

var _ hosting.Host = (*appHost)(nil)

func openAppHost(ctx context.Context, at brokers.Endpoint, _ hosting.Options) (hosting.Host, error) {
	s, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	h := &appHost{session: s, lastBefore: map[string]uint64{}}
	h.upstream, err = s.access.upstream()
	if err == nil {
		h.listener, err = proxy.Listen("")
	}
	if err != nil {
		s.control.Conn().Close()
		return nil, err
	}
	return h, nil
}

func (h *appHost) URL() string { return h.upstream.urlThrough(h.listener) }

func (h *appHost) Serve(ctx context.Context, observer traffic.Observer) {
	state := decoder.NewServer(decoder.Options{Observer: observer, BodySize: traffic.WholeSize})
	h.traffic.Store(state)
	proxy.Proxy{Listener: h.listener, Dial: h.upstream.Dial, NewDecoder: state.NewDecoder, Warn: observer.Warn}.Serve(ctx)
}

// IsSideQueue is false, since only its name tells a stream of dead letters from any other.
func (h *appHost) IsSideQueue(string, string) bool { return false }

func (h *appHost) isCore() bool { return h.work.Group == "" }

// Choose asks the server for the consumer's settings, since a client's request leaves out the defaults.
func (h *appHost) Choose(ctx context.Context, work traffic.Subscription) (hosting.Terms, error) {
	h.work = work
	streams := h.control.ListStreams(ctx)
	for stream := range streams.Info() {
		h.lastBefore[stream.Config.Name] = stream.State.LastSeq
	}
	// A server without JetStream has no stream in which a copy could be found.
	err := streams.Err()
	lacksJetStream := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
	if err != nil && !lacksJetStream {
		return hosting.Terms{}, h.denialOr(explain("listing the streams", err))
	}
	if h.isCore() {
		h.subjects = []string{work.Queue}
		return hosting.Terms{Storage: runs.PubSub, Text: "a core subscription, with no acks and nothing stored"}, nil
	}

	stream, err := h.control.Stream(ctx, work.Queue)
	if err != nil {
		return hosting.Terms{}, h.denialOr(explain("reading the stream's settings", err))
	}
	info, err := h.consumerInfo(ctx, decoder.ConsumerID{Stream: work.Queue, Name: work.Group})
	if err != nil {
		return hosting.Terms{}, h.denialOr(explain("reading the consumer's settings", err))
	}
	h.subjects = subjectsFor(info.Config, stream.CachedInfo().Config)
	return termsOf(info.Config, stream.CachedInfo().Config), nil
}

// consumerInfo works for a push consumer as for a pull consumer.
func (h *appHost) consumerInfo(ctx context.Context, id decoder.ConsumerID) (*jetstream.ConsumerInfo, error) {
	if pull, err := h.control.Consumer(ctx, id.Stream, id.Name); err == nil {
		return pull.CachedInfo(), nil
	}
	push, err := h.control.PushConsumer(ctx, id.Stream, id.Name)
	if err != nil {
		return nil, err
	}
	return push.CachedInfo(), nil
}

// filtersOf is empty for a consumer that takes all of its stream.
func filtersOf(consumer jetstream.ConsumerConfig) []string {
	if consumer.FilterSubject != "" {
		return []string{consumer.FilterSubject}
	}
	return consumer.FilterSubjects
}

// subjectsFor lists what both the stream and its consumer take. Of each pair that overlaps, it takes the narrower.
func subjectsFor(consumer jetstream.ConsumerConfig, stream jetstream.StreamConfig) (subjects []string) {
	filters := filtersOf(consumer)
	if len(filters) == 0 {
		return stream.Subjects
	}
	for _, filter := range filters {
		for _, stored := range stream.Subjects {
			if server.SubjectMatchesFilter(stored, filter) {
				subjects = append(subjects, stored)
			} else if server.SubjectsCollide(stored, filter) {
				subjects = append(subjects, filter)
			}
		}
	}
	return subjects
}

func termsOf(consumer jetstream.ConsumerConfig, stream jetstream.StreamConfig) hosting.Terms {
	terms := hosting.Terms{Storage: runs.Log, KeepsGivenUp: true}
	if stream.Retention != jetstream.LimitsPolicy {
		terms.Storage = runs.Queue
	}
	wait := slices.Max(append(slices.Clone(consumer.BackOff), consumer.AckWait))
	terms.Rules.TimeoutMillis = wait.Milliseconds()
	limit := "no max_deliver"
	if consumer.MaxDeliver > 0 {
		terms.Rules.Limit = runs.Int(consumer.MaxDeliver)
		terms.Rules.Deliveries = consumer.MaxDeliver
		limit = fmt.Sprint("max_deliver ", consumer.MaxDeliver)
	}
	terms.Text = fmt.Sprintf("a JetStream consumer with %s, and an ack wait of %s", limit, consumer.AckWait)
	if consumer.AckPolicy == jetstream.AckNonePolicy {
		terms.Text = "a JetStream consumer with the ack policy none"
	}
	return terms
}

// wildcard matches the tokens of a subject that stand for others.
var wildcard = regexp.MustCompile(`[*>]`)

// Publish takes the message's key for its subject.
func (h *appHost) Publish(ctx context.Context, message hosting.Message) (key string, _ error) {
	if len(h.subjects) == 0 {
		return "", brokers.Invalid("no subject leads to %s: its stream is a mirror, or takes none that it filters for",
			h.work.Label())
	}
	subject := cmp.Or(message.Key, wildcard.ReplaceAllString(h.subjects[0], "check"))
	if !matchesAny(subject, h.subjects) || !server.IsValidPublishSubject(subject) {
		return "", brokers.Invalid("--key %s: on NATS that is the subject, and it must match %s", subject, h.subjects[0])
	}
	msg := nats.NewMsg(subject)
	msg.Data = message.Body
	for _, header := range message.HeadersWithContentType("content-type") {
		msg.Header.Add(header.Name, header.Value)
	}
	if limit := h.control.Conn().MaxPayload(); int64(msg.Size()) > limit {
		const tooLarge = "a message has %d bytes, and the server takes %d; give a smaller payload"
		return "", brokers.Invalid(tooLarge, msg.Size(), limit)
	}
	if h.isCore() {
		if err := h.control.Conn().PublishMsg(msg); err != nil {
			return "", err
		}
		return "", flush(ctx, h.control.Conn())
	}

	stored, err := h.control.PublishMsg(ctx, msg)
	if err != nil {
		return "", h.denialOr(explain("publishing to "+subject, err))
	}
	if stored.Duplicate {
		return "", brokers.Invalid("the stream took a message for a duplicate; put {{n}} in its Nats-Msg-Id")
	}
	h.lastPublished = stored.Sequence
	return decoder.KeyOf(stored.Stream, stored.Sequence), nil
}

func matchesAny(subject string, filters []string) bool {
	return slices.ContainsFunc(filters, func(filter string) bool { return server.SubjectMatchesFilter(subject, filter) })
}

func (h *appHost) Close(context.Context) error {
	_ = h.listener.Close() // Serve has, unless it never ran
	h.control.Conn().Close()
	return nil
}
