package tui

import (
	"context"
	"sync"

	"ackscope/brokers"
	"ackscope/probes"
)

// session remembers what the screens start, so that nothing outlives them, however they end.
type session struct {
	runner probes.Runner
	ctx    context.Context
	cancel context.CancelFunc

	// starting is held for reading while something is being started, and for writing by close.
	starting sync.RWMutex

	mu     sync.Mutex
	runs   []*probes.Live
	suites []*probes.Suite
}

func newSession(ctx context.Context, runner probes.Runner) *session {
	ctx, cancel := context.WithCancel(ctx)
	return &session{runner: runner, ctx: ctx, cancel: cancel}
}

// whileOpen runs start unless the session has closed, and makes close wait for it.
func (s *session) whileOpen(start func() error) error {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	return start()
}

// startRuns starts all or none: if one cannot start, those before it are stopped.
func (s *session) startRuns(plans []probes.Plan) (lives []*probes.Live, err error) {
	for _, plan := range plans {
		live, err := s.startRun(plan)
		if err != nil {
			for _, live := range lives {
				live.Stop()
			}
			return nil, err
		}
		lives = append(lives, live)
	}
	return lives, nil
}

func (s *session) startRun(plan probes.Plan) (live *probes.Live, err error) {
	err = s.whileOpen(func() error {
		if live, err = s.runner.Start(s.ctx, plan); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.runs = append(s.runs, live)
		}
		return err
	})
	return live, err
}

func (s *session) startSuite(rows []probes.Row) (suite *probes.Suite, err error) {
	err = s.whileOpen(func() error {
		if suite, err = s.runner.StartSuite(s.ctx, rows, nil); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.suites = append(s.suites, suite)
		}
		return err
	})
	return suite, err
}

// startLab leaves a broker that is ready running. One that is still starting when the session closes is stopped.
func (s *session) startLab(setup brokers.Setup, progress func(string)) error {
	return s.whileOpen(func() error { return s.runner.Connector.StartLab(s.ctx, setup, progress) })
}

// close returns the single runs that were made.
func (s *session) close() []probes.Outcome {
	s.cancel()
	s.starting.Lock()
	defer s.starting.Unlock()
	for _, suite := range s.suites {
		suite.Wait()
	}
	outcomes := make([]probes.Outcome, len(s.runs))
	for i, live := range s.runs {
		live.Stop()
		outcomes[i] = live.Wait()
	}
	return outcomes
}
