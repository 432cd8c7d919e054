// Package tui is ackscope's screens: the picker, the live view, the result and the saved runs.
package tui

import (
	"context"
	"sync"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
)

// framesPerSecond leaves the renderer some slack over the ten samples that the live view takes.
const framesPerSecond = 20

// Pick opens the picker. It returns the runs that were made, once all are saved
// and cleaned up. After Ctrl-C, or when ctx ends, the error is context.Canceled.
func Pick(ctx context.Context, runner probes.Runner) ([]probes.Outcome, error) {
	return show(ctx, newModel(newSession(ctx, runner)))
}

// Watch opens the live view on a run, and repeats the run until there have been times of it. It returns as Pick does.
func Watch(ctx context.Context, runner probes.Runner, live *probes.Live, times int) ([]probes.Outcome, error) {
	s := newSession(ctx, runner)
	s.started = append(s.started, live)
	m := newModel(s)
	m.first, m.repeats = live, times-1
	return show(ctx, m)
}

func show(ctx context.Context, m *model) ([]probes.Outcome, error) {
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond)).Run()
	if m.interrupted || ctx.Err() != nil {
		err = context.Canceled
	}
	return m.session.close(), err
}

// session remembers the runs that the screens start, so that none outlives them, however they end.
type session struct {
	runner probes.Runner
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	started []*probes.Live
}

func newSession(ctx context.Context, runner probes.Runner) *session {
	ctx, cancel := context.WithCancel(ctx)
	return &session{runner: runner, ctx: ctx, cancel: cancel}
}

func (s *session) start(plan probes.Plan) (*probes.Live, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	live, err := s.runner.Start(s.ctx, plan)
	if err == nil {
		s.started = append(s.started, live)
	}
	return live, err
}

func (s *session) close() []probes.Outcome {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	outcomes := make([]probes.Outcome, len(s.started))
	for i, live := range s.started {
		live.Stop()
		outcomes[i] = live.Wait()
	}
	return outcomes
}
