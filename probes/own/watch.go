package own

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/runs/witness"
)

const (
	// slowPoll is how long a poll may take before the time counts as a gap.
	slowPoll = 3 * time.Second
	// refusalPatience is how long a broker may deny a right, or that the thing exists, before the watch ends. One that restarts can do both.
	refusalPatience = 5 * time.Second
	// findTimeout allows for a watch that begins during a cluster's failover.
	findTimeout = 45 * time.Second
)

var errSlowPoll = errors.New("the broker does not answer")

// Watching says what to watch, and how.
type Watching struct {
	Words []string
	// Patience is how long something must last to be suspected.
	Patience time.Duration
	Length   time.Duration
}

// sighted is a watcher that can say what its finding nothing is worth.
type sighted interface {
	// LookedAt names the figures that it has read so far.
	LookedAt() string
	// Blind says why those cannot show that all is well, or is empty.
	Blind() string
}

// Watch polls until the run is stopped or its length is up. The caller closes the watcher after that.
func Watch(ctx context.Context, store runs.Store, watcher brokers.Watcher, what Watching) (*probes.Live, error) {
	finding, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	rules, err := watcher.Find(finding, what.Words)
	if err != nil {
		return nil, err
	}
	knobs := runs.Knobs{"name": runs.KnobValue(strings.Join(what.Words, " ")), "patience": runs.KnobValue(what.Patience.String())}
	header := runs.NewHeader(runs.Watch, strings.ToLower(watcher.Broker().Product), lengthKnob(knobs, what.Length), watcher.Broker())
	header.Kind = runs.Watch
	p := &poller{watcher: watcher, patience: what.Patience}
	return sighting{header: header, rules: rules, length: what.Length, sight: watcher.Sight(), look: p.pollOn, finish: p.finish}.start(ctx, store)
}

// poller keeps a watch going through faults, and keeps account of what it has seen and missed.
type poller struct {
	watcher  brokers.Watcher
	patience time.Duration

	seen     time.Duration // the time between polls that succeeded in a row
	lastRead time.Time
	blind    string // as it was last recorded

	// failure is why the latest poll has failed. It is nil outside a gap.
	failure      error
	refusedSince time.Time
}

// pollOn returns when ctx ends, or when the broker has refused for good.
func (p *poller) pollOn(ctx context.Context, w *witness.Witness) error {
	const shortestPause, longestPause = 100 * time.Millisecond, time.Second
	p.lastRead = time.Now()
	p.recordBlind(w)
	for first := true; ctx.Err() == nil; first = false {
		if err := p.poll(ctx, w, first); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(min(longestPause, p.patience/4), shortestPause, w.Slice())):
		}
	}
	return nil
}

func (p *poller) poll(ctx context.Context, w *witness.Witness, first bool) error {
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	late := time.AfterFunc(slowPoll, func() { warnUnread(w, errSlowPoll) })
	err := p.watcher.Poll(asking, w, p.patience)
	if wasLate := !late.Stop(); wasLate {
		p.failure = errSlowPoll
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return p.noteFailure(w, err)
	case p.failure != nil:
		w.Record(p.gap())
		w.Warn(runs.WarningUnread, "")
	case !first:
		p.seen += time.Since(p.lastRead)
	}
	p.lastRead, p.failure, p.refusedSince = time.Now(), nil, time.Time{}
	p.recordBlind(w)
	return nil
}

// noteFailure returns an error only if the watch must end.
func (p *poller) noteFailure(w *witness.Witness, err error) error {
	p.failure = err
	if errors.Is(err, context.DeadlineExceeded) {
		p.failure = errSlowPoll
	}
	warnUnread(w, p.failure)
	if !errors.Is(err, brokers.ErrRefused) && !errors.Is(err, brokers.ErrDenied) {
		p.refusedSince = time.Time{}
		return nil
	}
	if p.refusedSince.IsZero() {
		p.refusedSince = time.Now()
	}
	if time.Since(p.refusedSince) < refusalPatience {
		return nil
	}
	return err
}

func warnUnread(w *witness.Witness, why error) {
	w.Warn(runs.WarningUnread, fmt.Sprintf("The figures are old, and the watch keeps trying: %v.", why))
}

func (p *poller) gap() runs.Event {
	return runs.Event{Kind: runs.KindGap, Count: int(time.Since(p.lastRead).Milliseconds()), Text: p.failure.Error()}
}

func (p *poller) recordBlind(w *witness.Witness) {
	blind := ""
	if p.seen == 0 || p.seen < p.patience {
		blind = fmt.Sprintf("it has had figures for less than the %s of --patience; watch for longer", p.patience)
	}
	if watcher, tells := p.watcher.(sighted); tells && p.seen > 0 {
		blind = cmp.Or(blind, watcher.Blind())
	}
	if blind != p.blind {
		p.blind = blind
		w.Record(runs.Event{Kind: runs.KindBlind, Text: blind})
	}
}

// finish records what was looked at. A watch that ends within a gap does not know how things stand, which is an error.
func (p *poller) finish(record func(runs.Event)) error {
	lookedAt := "the broker's figures"
	if watcher, tells := p.watcher.(sighted); tells {
		lookedAt = watcher.LookedAt()
	}
	record(runs.Event{Kind: runs.KindSight, Text: report.Seconds(p.seen) + " of " + lookedAt})
	if p.failure == nil {
		return nil
	}
	record(p.gap())
	return fmt.Errorf("the watch had no figures for its last %s: %w", report.Seconds(time.Since(p.lastRead)), p.failure)
}
