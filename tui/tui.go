// Package tui is ackscope's screens: the picker, the live view, playback, the lessons and the rest.
package tui

import (
	"context"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"ackscope/probes"
	"ackscope/probes/advice"
	"ackscope/probes/lessons"
	"ackscope/runs"
)

// How often a screen looks at work under way. No event sends a message.
const (
	DefaultFPS = 10
	MostFPS    = 30
)

// Background is the terminal's, which decides the colours.
type Background string

// The backgrounds. With Auto, the terminal is asked.
const (
	Auto  Background = "auto"
	Dark  Background = "dark"
	Light Background = "light"
)

// App opens the screens. Each method starts at another one, and returns the runs that were made, once
// all are saved and cleaned up. After Ctrl-C, or when ctx ends, the error is context.Canceled.
type App struct {
	Runner     probes.Runner
	ASCII      bool
	Background Background
	FPS        int // 0 for DefaultFPS
	// Lessons is a folder of a teacher's own. Left empty it is ./lessons, which need not exist.
	Lessons string
	Diary   lessons.Diary
}

// Pick starts at the picker.
func (a App) Pick(ctx context.Context) ([]probes.Outcome, error) { return show(ctx, newModel(ctx, a)) }

// Watch starts at the live view of a plan's run, and repeats the run until there have been times of it.
func (a App) Watch(ctx context.Context, plan probes.Plan, live *probes.Live, times int) ([]probes.Outcome, error) {
	m := newModel(ctx, a)
	m.session.runs = append(m.session.runs, live)
	if scenario := plan.Scenario(); scenario.Group == probes.Yours {
		m.picker.add(probes.Listed{Scenario: scenario})
	}
	m.opening = runsStarted{lives: []*probes.Live{live}, host: &series{model: m, plan: plan, times: times, fromCommandLine: true}}
	return show(ctx, m)
}

// Play starts by playing one saved run, or two side by side.
func (a App) Play(ctx context.Context, saved []probes.Outcome) ([]probes.Outcome, error) {
	m := newModel(ctx, a)
	m.update(m.locate())
	if len(saved) == 2 {
		m.opening = compare{&comparison{sides: [2]side{{outcome: saved[0]}, {outcome: saved[1]}}, back: listRuns{}}}
	} else {
		m.opening = playRun{saved[0].Run, m.newResult(saved[0], listRuns{})}
	}
	return show(ctx, m)
}

// Learn starts at the list of lessons or, if a place in it is given, at that lesson.
func (a App) Learn(ctx context.Context, lesson runs.OptInt) ([]probes.Outcome, error) {
	m := newModel(ctx, a)
	m.update(m.readLessons())
	if m.opening = (goTo{m.course}); lesson.Set {
		m.opening = openLesson{lesson.N}
	}
	return show(ctx, m)
}

// Choose starts at the chooser, with these answers.
func (a App) Choose(ctx context.Context, needs advice.Needs) ([]probes.Outcome, error) {
	m := newModel(ctx, a)
	m.chooser.needs, m.opening = needs, openChooser{}
	return show(ctx, m)
}

func show(ctx context.Context, m *model) ([]probes.Outcome, error) {
	// The renderer sends only what has changed. It keeps some slack, so that keys answer at once whatever --fps says.
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(2 * max(m.app.FPS, DefaultFPS))}
	// The library heeds NO_COLOR only where it reads as true, and no-color.org asks for any value.
	if os.Getenv("NO_COLOR") != "" {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(m, options...).Run()
	if m.interrupted || ctx.Err() != nil {
		err = context.Canceled
	}
	return m.session.close(), err
}
