package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"ackscope/probes"
	"ackscope/runs"
)

const (
	// mostQueued is how many steps may wait for a side that is busy.
	mostQueued = 100
	// closingTime is how long the steps that were typed ahead get, once the user has quit.
	closingTime = 3 * time.Second
)

// Sandbox is the runs of one session. It is safe for concurrent use.
type Sandbox struct {
	Sides []*Side

	ctx    context.Context // ends the steps, and not the runs
	cancel context.CancelFunc
	// wake tells AwaitChange that a step has been sent.
	wake chan struct{}
	// sendMu keeps Send from a queue that Close has closed.
	sendMu   sync.Mutex
	isClosed bool
	// lastBusy belongs to AwaitChange.
	lastBusy time.Time
}

// Side is the run on one setup. It takes its steps on a goroutine of its own, so a slow broker holds up no other.
type Side struct {
	*probes.Sandbox
	Plan probes.Plan

	queue   chan request
	pending sync.WaitGroup // counts the requests that are not done

	mu     sync.Mutex
	queued int
	// marks has the length of the journal before each step that has been begun.
	marks []int
}

// Step gives the line of a step for one side. It is called when the step's turn comes, so that it can go by the state
// of the run then. An empty line is no step.
type Step func(side *Side) string

// Line is the Step that is the same on every side.
func Line(line string) Step { return func(*Side) string { return line } }

type request struct {
	step  Step
	reply chan error // has room for the one reply
}

// Start starts a run of each plan, with as many consumers as its knob says: all of them, or none.
// When ctx ends, the runs are stopped.
func Start(ctx context.Context, runner probes.Runner, plans []probes.Plan) (*Sandbox, error) {
	s := &Sandbox{Sides: make([]*Side, len(plans)), wake: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	errs := make([]error, len(plans))
	var together sync.WaitGroup
	for i, plan := range plans {
		together.Go(func() { s.Sides[i], errs[i] = s.startSide(ctx, runner, plan) })
	}
	together.Wait()

	if err := cmp.Or(errs...); err != nil {
		s.Sides = slices.DeleteFunc(s.Sides, func(side *Side) bool { return side == nil })
		for _, outcome := range s.Close() {
			_ = os.Remove(outcome.Path) // it has had no step, and its sandbox never opened
		}
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) startSide(ctx context.Context, runner probes.Runner, plan probes.Plan) (*Side, error) {
	run, err := runner.StartSandbox(ctx, plan)
	if err != nil {
		return nil, err
	}
	side := &Side{Sandbox: run, Plan: plan, queue: make(chan request, mostQueued)}
	go side.serve(s.ctx)
	if err := run.Do(s.ctx, fmt.Sprint("start consumers=", plan.Knobs()["consumers"])); err != nil {
		// If the run has ended, its own error says why.
		run.Stop()
		return side, cmp.Or(run.Wait().Err, err)
	}
	return side, nil
}

func (side *Side) serve(ctx context.Context) {
	for next := range side.queue {
		side.mu.Lock()
		side.marks = append(side.marks, runs.EventsOf(side).Len())
		side.mu.Unlock()

		var err error
		if line := next.step(side); line != "" {
			err = side.Do(ctx, line)
		}

		side.mu.Lock()
		side.queued--
		side.mu.Unlock()
		next.reply <- err
		side.pending.Done()
	}
}

var (
	errBusy   = errors.New("the broker is still busy with the keys before")
	errClosed = errors.New("the sandbox has ended")
)

// Send gives every side a step, and returns at once. Each of the replies gets that side's error, or nil.
func (s *Sandbox) Send(step Step) (replies []<-chan error, _ error) {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	if s.isClosed {
		return nil, errClosed
	}
	if s.Backlog() >= mostQueued {
		return nil, errBusy
	}
	for _, side := range s.Sides {
		reply := make(chan error, 1)
		replies = append(replies, reply)
		side.mu.Lock()
		side.queued++
		side.mu.Unlock()
		side.pending.Add(1)
		side.queue <- request{step: step, reply: reply}
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return replies, nil
}

// Backlog is the most steps that any side has not finished.
func (s *Sandbox) Backlog() (most int) {
	for _, side := range s.Sides {
		side.mu.Lock()
		most = max(most, side.queued)
		side.mu.Unlock()
	}
	return most
}

// EventsAfter is the length of the journal once so many steps had had their effect: up to the next, or up to now.
func (side *Side) EventsAfter(steps int) int {
	side.mu.Lock()
	defer side.mu.Unlock()
	events := runs.EventsOf(side)
	end := events.Len()
	if steps >= len(side.marks) {
		return end
	}
	// A step first waits for the effects of the one before, so those may come after its mark.
	if steps+1 < len(side.marks) {
		end = side.marks[steps+1]
	}
	for effects, e := range events.Part(side.marks[steps], end).All() {
		if e.Kind == runs.KindCommand || e.Kind == runs.KindDeclined {
			return side.marks[steps] + effects
		}
	}
	return end
}

// Close ends the runs as they stand, and returns once they are saved and cleaned up. It may be called again.
func (s *Sandbox) Close() (outcomes []probes.Outcome) {
	s.closeQueues()
	impatience := time.AfterFunc(closingTime, s.cancel)
	defer impatience.Stop()
	defer s.cancel()
	var together sync.WaitGroup
	for _, side := range s.Sides {
		together.Go(func() {
			side.pending.Wait()
			side.Finish()
		})
	}
	together.Wait()
	for _, side := range s.Sides {
		outcomes = append(outcomes, side.Wait())
	}
	return outcomes
}

func (s *Sandbox) closeQueues() {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	if s.isClosed {
		return
	}
	s.isClosed = true
	for _, side := range s.Sides {
		close(side.queue)
	}
}
