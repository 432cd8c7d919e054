package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// fewestSuspect is how many redeliveries it takes for a suspicion, with the ack floor standing still.
	fewestSuspect = 3
	mostAwaited   = 10_000
)

// durableWatcher asks for a consumer's state, and listens to its advisories.
type durableWatcher struct {
	*session
	// The older API has one call for push and pull consumers alike.
	manager         nats.JetStreamContext
	stream, durable string
	pane            *witness.Pane
	following       bool // whether this connection has the advisories
	attended        bool // whether a client has been seen
	failed          bool // whether the last poll did

	last         *nats.ConsumerInfo
	lastProgress time.Time // when something last moved, or nothing waited

	// unanswered says why a message that awaits its ack may be a poison, or is empty.
	unanswered      string
	unansweredSince time.Time // when the floor last moved, or no ack was awaited

	floor       uint64
	floorSince  time.Time
	redelivered int // when the floor last moved

	mu      sync.Mutex
	awaited map[uint64]bool // the messages that have had a nak
}

// Watch creates no consumer, so it takes no message from anyone.
func Watch(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error) {
	d := &durableWatcher{awaited: map[uint64]bool{}}
	return d, d.connect(ctx, at)
}

func (d *durableWatcher) connect(ctx context.Context, at brokers.Endpoint) error {
	s, err := dial(ctx, at)
	if err != nil {
		return err
	}
	options := []nats.JSOpt{nats.Domain(s.access.context.JSDomain())}
	if prefix := s.access.context.JSAPIPrefix(); prefix != "" {
		options = append(options, nats.APIPrefix(prefix))
	}
	d.session, d.following = s, false
	d.manager, err = s.control.Conn().JetStream(options...)
	return err
}

func (d *durableWatcher) Close() { d.control.Conn().Close() }

func (d *durableWatcher) Sight() string {
	return "It sees naks, terms and the counts, but no ack, no single timeout, and not which client it was."
}

func (d *durableWatcher) List(ctx context.Context, words []string) (all []brokers.Watchable, _ error) {
	if _, err := d.control.AccountInfo(ctx); err != nil {
		return nil, cmp.Or(d.Denial(), fmt.Errorf("JetStream does not answer: %w", err))
	}
	for stream := range d.manager.StreamNames(nats.Context(ctx)) {
		if len(words) > 0 && stream != words[0] {
			continue
		}
		for c := range d.manager.Consumers(stream, nats.Context(ctx)) {
			all = append(all, brokers.Watchable{Name: stream + " " + c.Name, Trouble: c.NumRedelivered, Backlog: int(c.NumPending) + c.NumAckPending,
				State: fmt.Sprintf("%d redelivered, %d awaiting an ack, %d pending; ack floor %d", c.NumRedelivered, c.NumAckPending, c.NumPending, c.AckFloor.Stream)})
		}
	}
	return all, cmp.Or(d.Denial(), ctx.Err())
}

func (d *durableWatcher) Find(ctx context.Context, words []string) (rules runs.Rules, _ error) {
	if len(words) < 2 {
		return rules, brokers.ErrIncomplete
	}
	d.stream, d.durable = words[0], words[1]
	info, err := d.manager.ConsumerInfo(d.stream, d.durable, nats.Context(ctx))
	switch {
	case len(words) > 2, errors.Is(err, nats.ErrStreamNotFound), errors.Is(err, nats.ErrConsumerNotFound),
		errors.Is(err, nats.ErrInvalidStreamName), errors.Is(err, nats.ErrInvalidConsumerName):
		return rules, brokers.Invalid("there is no stream and consumer %q; `ackscope watch nats` lists them", strings.Join(words, " "))
	case err != nil:
		return rules, cmp.Or(d.Denial(), err)
	case info.Config.MaxDeliver > 0:
		rules.Limit, rules.Deliveries = runs.Int(info.Config.MaxDeliver), info.Config.MaxDeliver
	}
	return rules, nil
}

func (d *durableWatcher) await(sequence uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.awaited) < mostAwaited {
		d.awaited[sequence] = true
	}
}

// read dials again after a poll that failed, to any of the servers that were named.
func (d *durableWatcher) read(ctx context.Context, w *witness.Witness) (*nats.ConsumerInfo, error) {
	if d.failed {
		d.Close()
		if err := d.connect(ctx, d.at); err != nil {
			return nil, err
		}
	}
	if !d.following {
		if err := (follower{w, d.pane, d.await}).subscribe(d.session, d.stream, d.durable); err != nil {
			return nil, err
		}
		d.following = true
	}
	info, err := d.manager.ConsumerInfo(d.stream, d.durable, nats.Context(ctx))
	if errors.Is(err, nats.ErrStreamNotFound) || errors.Is(err, nats.ErrConsumerNotFound) {
		err = brokers.Refused("the consumer no longer exists")
	}
	return info, cmp.Or(d.Denial(), err)
}

func (d *durableWatcher) LookedAt() string {
	return "the consumer's naks, terms, redeliveries, pending counts and ack floor"
}

func (d *durableWatcher) Blind() string {
	switch {
	case d.last != nil && d.last.Config.AckPolicy == nats.AckNonePolicy:
		return "the consumer sends no acks, so a message that fails is gone without a trace"
	case d.access.lacksEvents():
		return eventsAdvice
	case !d.attended:
		return "no client has asked for a message"
	}
	return d.unanswered
}

// noteUnanswered covers the time in which a loop by timeouts has not yet come round often enough for a suspicion.
func (d *durableWatcher) noteUnanswered(info *nats.ConsumerInfo, patience time.Duration) {
	if d.last == nil || d.last.NumAckPending == 0 || info.AckFloor.Stream != d.last.AckFloor.Stream {
		d.unansweredSince = time.Now()
	}
	const advice = "; watch for three ack waits to see whether it loops"
	switch {
	case info.NumAckPending > 0 && info.NumRedelivered > 0:
		d.unanswered = "a message has been redelivered, and an ack is still awaited" + advice
	case info.NumAckPending > 0 && time.Since(d.unansweredSince) >= patience:
		d.unanswered = "one message has awaited its ack for longer than --patience" + advice
	default:
		d.unanswered = ""
	}
}

func (d *durableWatcher) Poll(ctx context.Context, w *witness.Witness, patience time.Duration) error {
	if d.pane == nil {
		d.pane = w.Join(d.durable)
		w.Describe(d.pane, "no nak or term so far")
	}
	info, err := d.read(ctx, w)
	d.failed = err != nil
	if d.failed {
		// The consumers may have been cut off as long as the watch is, so that time does not count against them.
		d.floorSince, d.last = time.Time{}, nil
		return err
	}
	for _, gauge := range []runs.Event{
		adapter.Gauge("pending", int(info.NumPending)), adapter.Gauge(brokers.GaugeAckPending, info.NumAckPending), adapter.Gauge("redelivered", info.NumRedelivered),
		adapter.Gauge("ack floor", int(info.AckFloor.Stream)), adapter.Gauge("waiting pulls", info.NumWaiting),
	} {
		w.Record(gauge)
	}
	d.release(w, info)
	delivered := d.last != nil && info.Delivered.Consumer != d.last.Delivered.Consumer
	d.attended = d.attended || delivered || info.NumWaiting > 0 || info.PushBound
	d.noteUnanswered(info, patience)
	w.Warn("floor", d.suspicion(info, patience))
	w.Warn("stuck", d.stall(info, patience))
	return nil
}

// stall finds messages that wait while nothing is delivered or acknowledged.
func (d *durableWatcher) stall(info *nats.ConsumerInfo, patience time.Duration) string {
	last := d.last
	d.last = info
	if last == nil || int(last.NumPending)+last.NumAckPending == 0 ||
		info.Delivered.Consumer != last.Delivered.Consumer || info.NumAckPending != last.NumAckPending {
		d.lastProgress = time.Now()
	}
	stood := time.Since(d.lastProgress)
	switch {
	case stood < patience || int(info.NumPending)+info.NumAckPending == 0:
		return ""
	case info.NumAckPending == 0:
		return fmt.Sprintf("Nothing has been delivered for %s, with %d pending: no client is fetching.", stood.Round(time.Second), info.NumPending)
	}
	return fmt.Sprintf("Suspicion of a stuck consumer: no ack for %s, with %d awaiting one and %d pending. "+
		"A handler hangs, has not answered a failure, or is slower than --patience.", stood.Round(time.Second), info.NumAckPending, info.NumPending)
}

// release lets go of the messages that no longer await an ack. An advisory would have come first, had they not been handled.
func (d *durableWatcher) release(w *witness.Witness, info *nats.ConsumerInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for sequence := range d.awaited {
		if sequence <= info.AckFloor.Stream {
			w.Judge(keyOf(sequence), runs.Unknown, "the ack floor has passed it, so it was acknowledged or has left the stream")
			delete(d.awaited, sequence)
		}
	}
}

// suspicion finds a loop by timeouts, which sends no advisory: deliveries outrun new messages while the floor stands.
func (d *durableWatcher) suspicion(info *nats.ConsumerInfo, patience time.Duration) string {
	redelivered := int(info.Delivered.Consumer) - int(info.Delivered.Stream)
	if info.AckFloor.Stream != d.floor || info.NumAckPending == 0 || info.NumRedelivered == 0 || d.floorSince.IsZero() {
		d.floor, d.floorSince, d.redelivered = info.AckFloor.Stream, time.Now(), redelivered
	}
	stood, repeats := time.Since(d.floorSince), redelivered-d.redelivered
	text := fmt.Sprintf("Suspicion of a poison message: the ack floor has stood at %d for %s", d.floor, stood.Round(time.Second))
	// Under a filter the stream's sequence runs ahead and hides the repeats, so there the time has to do.
	filtered := info.Config.FilterSubject != "" || len(info.Config.FilterSubjects) > 0
	switch {
	case stood < patience:
	case repeats >= fewestSuspect:
		return fmt.Sprintf("%s, through %d redeliveries.", text, repeats)
	case filtered && stood > fewestSuspect*slices.Max(append(info.Config.BackOff, info.Config.AckWait)):
		return text + ", and a redelivered message still awaits its ack."
	}
	return ""
}
