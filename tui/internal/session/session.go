// Package session owns the runs, suites and lab brokers that the screens start. It makes sure that every
// run is stopped, saved and cleaned up before the program exits, however the screens were closed.
package session

import (
	"context"
	"sync"

	"ackscope/brokers"
	"ackscope/internal/sandbox"
	"ackscope/probes"
	"ackscope/runs"
)

// Session tracks the work that was started since the screens opened. It is safe for concurrent use.
//
// It refers to a run or a suite only while that is under way. Of a finished run it keeps the outcome,
// without the events if they are on disk, so that a long session does not grow with every event.
type Session struct {
	runner probes.Runner
	ctx    context.Context // ends when the session closes, which stops all work
	cancel context.CancelFunc

	// starting is read-locked while something is being started. Close takes the write lock, and so waits
	// until all that was starting has either failed or been added to running.
	starting sync.RWMutex
	running  sync.WaitGroup // counts the runs and suites that are under way

	mu       sync.Mutex
	outcomes []probes.Outcome // one for each single run, in start order; the zero value until that run ends
	sandbox  *sandbox.Sandbox // the latest, or nil; a screen ends one before it starts another
}

// New returns a session whose work is cancelled when ctx ends.
func New(ctx context.Context, runner probes.Runner) *Session {
	ctx, cancel := context.WithCancel(ctx)
	return &Session{runner: runner, ctx: ctx, cancel: cancel}
}

// StartRuns starts a run for each plan. If one cannot start, it stops those before it and returns the error.
func (s *Session) StartRuns(plans []probes.Plan) ([]*probes.Live, error) {
	var started []*probes.Live
	for _, plan := range plans {
		live, err := s.startRun(plan)
		if err != nil {
			for _, earlier := range started {
				earlier.Stop()
			}
			return nil, err
		}
		started = append(started, live)
	}
	return started, nil
}

func (s *Session) startRun(plan probes.Plan) (*probes.Live, error) {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	live, err := s.runner.Start(s.ctx, plan)
	if err != nil {
		return nil, err
	}
	s.Track(live)
	return live, nil
}

// Track adds a run that is already under way, so that Close stops it and returns its outcome.
// It must be called before Close.
func (s *Session) Track(live *probes.Live) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := len(s.outcomes)
	s.outcomes = append(s.outcomes, probes.Outcome{})

	s.running.Go(func() {
		select {
		case <-live.Done():
		case <-s.ctx.Done():
			live.Stop()
		}
		s.record(index, live.WaitPacked())
	})
}

// record stores a run's outcome. It drops the events of a run that was saved. If saving failed, the
// outcome holds the only copy of them, and keeps it.
func (s *Session) record(index int, outcome probes.Outcome) {
	if outcome.Path != "" {
		outcome.Run = outcome.Run.With(runs.EventList{})
	}
	outcome.Run = outcome.Run.Unpacked()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[index] = outcome
}

// StartSandbox starts a sandbox with a run for each plan.
func (s *Session) StartSandbox(plans []probes.Plan) (*sandbox.Sandbox, error) {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	box, err := sandbox.Start(s.ctx, s.runner, plans)
	if err == nil {
		s.TrackSandbox(box)
	}
	return box, err
}

// TrackSandbox is Track for the runs of a sandbox.
func (s *Session) TrackSandbox(box *sandbox.Sandbox) {
	for _, side := range box.Sides {
		s.Track(side.Live)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sandbox = box
}

// closeSandbox lets a sandbox take the steps that were typed ahead, which stopping its runs would not.
func (s *Session) closeSandbox() {
	s.mu.Lock()
	box := s.sandbox
	s.mu.Unlock()
	if box != nil {
		box.Close()
	}
}

// StartSuite starts running the rows in the background.
func (s *Session) StartSuite(rows []probes.Row) (*probes.Suite, error) {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	suite, err := s.runner.StartSuite(s.ctx, rows, nil)
	if err != nil {
		return nil, err
	}
	s.running.Go(func() { suite.Wait() })
	return suite, nil
}

// StartLab starts a setup's real broker on this machine, and returns when it is ready. It sends the name
// of each stage of the start to stages. A broker that is ready keeps running after the session closes;
// one that is still starting is stopped.
func (s *Session) StartLab(setup brokers.Setup, stages chan<- string) error {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	return s.runner.Connector.StartLab(s.ctx, setup, func(stage string) {
		select {
		case stages <- stage:
		case <-s.ctx.Done(): // the screens are closed, so nobody receives
		}
	})
}

// Close stops all work and waits until every run is saved and cleaned up. It returns the outcomes of the
// single runs in start order, and not those of suites. It may be called more than once.
func (s *Session) Close() []probes.Outcome {
	s.closeSandbox()
	s.cancel()
	s.starting.Lock()
	defer s.starting.Unlock()
	s.running.Wait()
	return s.outcomes
}
