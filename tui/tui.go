// Package tui is ackscope's screens: the picker, the live view, the result, the suite's matrix and the saved runs.
package tui

import (
	"context"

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

// Watch opens the live view on a run of a scenario, and repeats the run until there have been times of it. It returns as Pick does.
func Watch(ctx context.Context, runner probes.Runner, scenario probes.Scenario, live *probes.Live, times int) ([]probes.Outcome, error) {
	s := newSession(ctx, runner)
	s.runs = append(s.runs, live)
	m := newModel(s)
	if scenario.Group == probes.Yours {
		m.picker.add(probes.Listed{Scenario: scenario})
	}
	m.first, m.times, m.repeats = live, times, times-1
	return show(ctx, m)
}

func show(ctx context.Context, m *model) ([]probes.Outcome, error) {
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond)).Run()
	if m.interrupted || ctx.Err() != nil {
		err = context.Canceled
	}
	return m.session.close(), err
}
