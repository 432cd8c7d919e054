package tui

import (
	"cmp"
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/tui/internal/draw"
)

// screen is one of the pages. It draws itself and says what a key asks for; the model does the I/O.
type screen interface {
	// view draws all but the last row, which is for the keys.
	view(size draw.Size) draw.Block
	keys() []keyHint
	// press returns a request for the model to serve, or nil.
	press(key string) tea.Msg
}

// animated is a screen that can change by itself. The clock ticks only while it does.
type animated interface {
	moving() bool
	advance(elapsed time.Duration)
}

// typist is a screen that at times takes every letter as text.
type typist interface{ typing() bool }

type model struct {
	app     App
	session *session
	theme   *draw.Theme
	size    draw.Size

	current screen
	picker  *picker
	matrix  *matrix
	saved   *savedRuns
	course  *course
	chooser *chooser
	help    int // the page of help that is shown, from 1, or 0

	opening     tea.Msg // what leads to the first screen, if that is not the picker
	ticking     bool
	interrupted bool
}

func newModel(ctx context.Context, app App) *model {
	picker := newPicker(app.Runner.Connector.Setups())
	return &model{
		app: app, session: newSession(ctx, app.Runner), theme: draw.NewTheme(app.Background != Light, app.ASCII), current: picker,
		picker: picker, matrix: newMatrix(picker.setups), saved: &savedRuns{dir: app.Runner.Store.Dir, setups: picker.setups},
		course: new(course), chooser: newChooser(),
	}
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.locate, m.readScenarios, m.update(m.opening), m.keepMoving())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	return m, tea.Batch(m.update(msg), m.keepMoving())
}

func (m *model) keepMoving() tea.Cmd {
	if a, ok := m.current.(animated); !ok || !a.moving() || m.ticking {
		return nil
	}
	since := time.Now()
	m.ticking = true
	return tea.Tick(time.Second/time.Duration(cmp.Or(m.app.FPS, DefaultFPS)), func(now time.Time) tea.Msg { return ticked{now.Sub(since)} })
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = draw.Size{Width: msg.Width, Height: msg.Height}
	case tea.BackgroundColorMsg:
		if m.app.Background != Light && m.app.Background != Dark {
			m.theme = draw.NewTheme(msg.IsDark(), m.app.ASCII)
		}
	case tea.KeyPressMsg:
		return m.press(msg.String())
	case tea.PasteMsg:
		if t, takesText := m.current.(typist); takesText && t.typing() {
			for _, letter := range strings.TrimSpace(msg.Content) {
				m.current.press(string(letter))
			}
		}
	case ticked:
		m.ticking = false
		if a, ok := m.current.(animated); ok && a.moving() {
			a.advance(msg.elapsed)
		}

	case located:
		m.picker.locations, m.matrix.locations = msg, msg
	case brokerNamed:
		m.picker.named(msg.err)
		return m.locate
	case scenariosRead:
		m.picker.add(msg...)
	case lessonsRead:
		m.course.show(msg)
	case predictionNoted:
		m.course.err = msg.err
	case runsListed:
		m.saved.show(msg)
	case runOpened:
		if m.saved.err = msg.err; msg.err == nil && m.current == msg.from {
			return m.serve(msg.then(msg.outcome))
		}

	case runsStarted:
		cmds := []tea.Cmd{m.serve(msg.host.started(msg.lives, msg.err))}
		for _, live := range msg.lives {
			cmds = append(cmds, func() tea.Msg { return runEnded{msg.host, live, live.Wait()} })
		}
		return tea.Batch(cmds...)
	case runEnded:
		return m.serve(msg.host.ended(msg.live, msg.outcome))
	case suiteStarted:
		if msg.host.suiteStarted(msg.suite, msg.err); msg.err == nil {
			return func() tea.Msg { return suiteEnded{msg.host, msg.suite.Wait()} }
		}
	case suiteEnded:
		msg.host.suiteEnded(msg.rows)

	case labProgress:
		m.picker.labStage = msg.stage
		return nextStage(msg.more)
	case labStarted:
		m.picker.labProduct, m.picker.refusal = "", msg.err
		return m.locate
	default:
		return m.serve(msg)
	}
	return nil
}

func (m *model) press(key string) tea.Cmd {
	t, takesText := m.current.(typist)
	typing := takesText && t.typing()
	switch {
	case key == "ctrl+c":
		m.interrupted = true
		return tea.Quit
	case key == "?" && !typing:
		m.help++
	case m.help > 0:
		m.help = 0
	case key == "q" && !typing:
		return tea.Quit
	case m.picker.connecting: // the run that is starting will take the screen
	default:
		return m.serve(m.current.press(key))
	}
	return nil
}

func (m *model) newResult(outcome probes.Outcome, back tea.Msg) *resultView {
	result := newResult(outcome, m.picker.setups, back)
	if !outcome.Run.IsObserved() {
		result.newer, result.contrasts = m.picker.newerStandIn(outcome.Run.Header), m.picker.contrasts(outcome.Run)
	}
	return result
}

func (m *model) View() tea.View {
	body := draw.Size{Width: m.size.Width, Height: m.size.Height - 1}
	page, hints := m.current.view(body), m.current.keys()
	if m.help > 0 {
		pages := helpPages(hints, draw.Size{Width: body.Width, Height: body.Height - 1})
		// The top row stays, and with it the broker's label.
		page, hints = draw.Stack(page[:1], pages[(m.help-1)%len(pages)]), []keyHint{{key: "any key", brief: "back"}}
		if len(pages) > 1 {
			hints = []keyHint{{key: "?", brief: "next page"}, {key: "any other key", brief: "back"}}
		}
	}
	view := tea.NewView(m.theme.Render(append(page.Fit(body), keyBar(hints, m.size.Width)).Fit(m.size)))
	view.AltScreen = true
	return view
}
