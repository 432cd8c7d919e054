package bullmq

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/internal/capability"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// eventsPerRead is more than the stream keeps by default, so one read mostly gets all that is new.
	eventsPerRead = 20_000
	// eventsAtAGlance is how many of a queue's latest events a list looks at.
	eventsAtAGlance = 200
	// streamStart is the place before every event.
	streamStart = "-"
)

// watcher watches one of the user's own queues. It reads the events stream and the counts, with plain commands.
type watcher struct {
	address     layout.Address
	broker      runs.Broker
	server      *layout.Server
	showsErrors bool
	// Find sets these.
	name          string
	activeAtStart []string

	lastEvent      string // the id of the latest that it has read, or streamStart
	lastPollFailed bool
	hasMissed      bool       // the stream was trimmed past lastEvent
	isBehind       bool       // the last read has left events for the next
	jobs           *jobEvents // nil before the first poll
	diagnosis      diagnosis
}

var (
	_ brokers.Watcher             = (*watcher)(nil)
	_ capability.CoverageReporter = (*watcher)(nil)
	_ capability.BodyReader       = (*watcher)(nil)
)

func dialWatcher(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error) {
	d, err := dialServer(ctx, at)
	if err != nil {
		return nil, err
	}
	return &watcher{
		address: d.address,
		server:  d.server,
		broker:  runs.Broker{Product: productName, Source: at.Source},
	}, nil
}

// Broker has the version of the app's library, once Find has read that.
func (w *watcher) Broker() runs.Broker { return w.broker }

// Close disconnects.
func (w *watcher) Close() { w.server.Close() }

// ReadBodies makes a failed job show its error, which may quote the job's data.
func (w *watcher) ReadBodies() { w.showsErrors = true }

// Sight tells the user what a watch of a queue can and cannot see.
func (w *watcher) Sight() string {
	return "It sees each job start, end, retry and stall, but not which worker had it, nor why it was retried."
}

// LookedAt names the figures that the watch reads.
func (w *watcher) LookedAt() string { return "the queue's events and counts" }

// Blind says why those figures cannot show that all is well, or is empty if they can.
func (w *watcher) Blind() string {
	switch {
	case w.hasMissed:
		return "BullMQ trimmed events before they could be read; raise the queue's streams.events.maxLen"
	case w.isBehind:
		return "the queue's events come faster than the watch reads them"
	case w.jobs == nil || w.jobs.finished == 0:
		return "no job was seen to finish"
	}
	return w.diagnosis.doubt
}

// List gives every queue with its counts, and the retries among its latest events.
func (w *watcher) List(ctx context.Context, _ []string) (all []brokers.Watchable, _ error) {
	names, err := w.server.QueueNames(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		queue := w.server.Queue(name)
		meta, err := queue.Meta(ctx)
		if err != nil {
			return nil, err
		}
		if !meta.Exists {
			continue
		}
		watchable, err := glanceAt(ctx, queue)
		if err != nil {
			return nil, err
		}
		watchable.Name = name
		all = append(all, watchable)
	}
	return all, nil
}

func glanceAt(ctx context.Context, queue layout.Queue) (glance brokers.Watchable, _ error) {
	counts, err := queue.Counts(ctx)
	if err != nil {
		return glance, err
	}
	latest, err := queue.LatestEvents(ctx, eventsAtAGlance)
	for _, event := range latest {
		if event.Name == eventWaiting && event.Previous == eventActive {
			glance.Trouble++
		}
	}
	glance.Backlog = counts.Unfinished()
	glance.State = fmt.Sprintf("%s, %d failed; %d sent back in its last %d events",
		describeUnfinished(counts), counts.Failed, glance.Trouble, len(latest))
	return glance, err
}

// Find chooses the queue to watch, from its next event on. It gives no rules, since each job has its own.
func (w *watcher) Find(ctx context.Context, words []string) (runs.Rules, error) {
	if len(words) == 0 {
		return runs.Rules{}, brokers.ErrIncomplete
	}
	w.name = strings.Join(words, " ")
	queue := w.server.Queue(w.name)
	meta, err := queue.Meta(ctx)
	if err != nil {
		return runs.Rules{}, err
	}
	if !meta.Exists {
		return runs.Rules{}, brokers.Invalid("there is no queue %q; `ackscope watch bullmq` lists them, "+
			"and one whose keys do not begin with bull is written PREFIX:QUEUE", w.name)
	}
	w.broker.Version = meta.Version
	latest, err := queue.LatestEvents(ctx, 1)
	if err != nil {
		return runs.Rules{}, err
	}
	w.lastEvent = streamStart
	if len(latest) > 0 {
		w.lastEvent = latest[0].ID
	}
	w.activeAtStart, err = queue.OldestActive(ctx)
	return runs.Rules{}, err
}

// Poll tells the witness of the new events, and warns of stalls, and of jobs that have not moved for patience.
// After a poll that failed it first dials again.
func (w *watcher) Poll(ctx context.Context, to *witness.Witness, patience time.Duration) error {
	if w.jobs == nil {
		w.jobs = newJobEvents(to, w.name, w.activeAtStart)
		w.jobs.showsErrors = w.showsErrors
	}
	state, err := w.read(ctx)
	w.lastPollFailed = err != nil
	if err != nil {
		w.diagnosis.restartClocks()
		return err
	}
	recordGauges(state.counts, to.Record)
	w.diagnosis.update(state, w.jobs, patience)

	// An empty text withdraws a warning.
	to.Warn("stalled jobs", w.jobs.stallWarning())
	for _, name := range []string{warnsOfNoLock, warnsOfPause, warnsOfStandstill} {
		to.Warn(name, w.diagnosis.textOf(name))
	}
	return nil
}

func (w *watcher) read(ctx context.Context) (state queueState, err error) {
	if w.lastPollFailed {
		server, err := layout.Dial(ctx, w.address)
		if err != nil {
			return state, err
		}
		w.server.Close()
		w.server = server
	}
	queue := w.server.Queue(w.name)
	meta, err := queue.Meta(ctx)
	if err != nil {
		return state, err
	}
	if !meta.Exists {
		return state, brokers.Refused("the queue no longer exists")
	}
	state.isPaused = meta.IsPaused
	if err := w.readEvents(ctx, queue); err != nil {
		return state, err
	}
	if state.counts, err = queue.Counts(ctx); err != nil {
		return state, err
	}
	if state.due, err = queue.CountDue(ctx, time.Now()); err != nil {
		return state, err
	}
	if state.oldestActive, err = queue.OldestActive(ctx); err != nil {
		return state, err
	}
	state.unlocked, err = queue.CountUnlocked(ctx, state.oldestActive)
	state.at = time.Now()
	return state, err
}

// readEvents asks for the last one that it has read too. If that is gone, so may others be.
func (w *watcher) readEvents(ctx context.Context, queue layout.Queue) error {
	events, err := queue.EventsFrom(ctx, w.lastEvent, eventsPerRead)
	if err != nil || len(events) == 0 {
		return err
	}
	w.isBehind = len(events) == eventsPerRead
	previous := w.lastEvent
	w.lastEvent = events[len(events)-1].ID
	if events[0].ID == previous {
		events = events[1:]
	} else if previous != streamStart {
		w.hasMissed = true
		w.jobs.forgetActive()
	}
	w.jobs.apply(events)
	return nil
}
