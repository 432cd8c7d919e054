package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs"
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

type model struct {
	session *session
	theme   *draw.Theme
	size    draw.Size

	current screen
	picker  *picker
	matrix  *matrix
	saved   *savedRuns
	live    *liveView
	help    int // the page of help that is shown, from 1, or 0

	first       *probes.Live // a run that was started before the screens
	running     *probes.Live
	times       int // runs in the series, or 0 outside one
	repeats     int // runs still to come
	interrupted bool
}

func newModel(s *session) *model {
	picker := newPicker(s.runner.Connector.Setups())
	return &model{
		session: s, theme: draw.NewTheme(true), current: picker,
		picker: picker, matrix: newMatrix(picker.setups), saved: &savedRuns{dir: s.runner.Store.Dir, setups: picker.setups},
	}
}

func (m *model) Init() tea.Cmd {
	if m.first != nil {
		return tea.Batch(tea.RequestBackgroundColor, m.locate, m.readScenarios, m.watch(m.first))
	}
	return tea.Batch(tea.RequestBackgroundColor, m.locate, m.readScenarios)
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) { return m, m.update(msg) }

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = draw.Size{Width: msg.Width, Height: msg.Height}
	case tea.BackgroundColorMsg:
		m.theme = draw.NewTheme(msg.IsDark())
	case tea.KeyPressMsg:
		return m.press(msg.String())
	case located:
		m.picker.locations, m.matrix.locations = msg, msg

	case scenariosRead:
		m.picker.add(msg...)

	case runStarted:
		return m.watch(msg.live)
	case runRefused:
		return m.refuse(msg.err)
	case sampleDue:
		if msg.live == m.running {
			m.live.sample()
			return later(msg)
		}
	case runEnded:
		return m.finish(msg.outcome)

	case runsListed:
		m.saved.show(msg)
	case runOpened:
		if m.saved.err = msg.err; msg.err == nil && m.current == m.saved {
			m.showSaved(msg.outcome, listRuns{})
		}

	case labProgress:
		m.picker.labStage = msg.stage
		return nextStage(msg.more)
	case labStarted:
		m.picker.labProduct, m.picker.refusal = "", msg.err
		return m.locate

	case suiteStarted:
		if m.matrix.begin(msg.suite, msg.err); msg.err == nil {
			return tea.Batch(later(suiteSampleDue{msg.suite}), func() tea.Msg { return suiteEnded{msg.suite.Wait()} })
		}
	case suiteSampleDue:
		if msg.suite == m.matrix.suite {
			m.matrix.rows = msg.suite.Rows()
			return later(msg)
		}
	case suiteEnded:
		m.matrix.suite, m.matrix.rows = nil, msg.rows
	}
	return nil
}

func (m *model) press(key string) tea.Cmd {
	typing := m.current == m.picker && m.picker.editing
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

func (m *model) refuse(err error) tea.Cmd {
	m.picker.connecting, m.picker.refusal = false, err
	m.times, m.repeats = 0, 0
	return m.serve(openPicker{})
}

func (m *model) newLiveView(header runs.Header, source runs.Source) *liveView {
	return newLiveView(header, source, m.picker.setups)
}

func (m *model) newResult(outcome probes.Outcome, panes *liveView, back tea.Msg) *resultView {
	result := newResult(outcome, panes, back)
	result.newer = m.picker.newerStandIn(outcome.Run.Header)
	return result
}

func (m *model) showSaved(outcome probes.Outcome, back tea.Msg) {
	m.current = m.newResult(outcome, m.newLiveView(outcome.Run.Header, &outcome.Run), back)
}

func (m *model) watch(live *probes.Live) tea.Cmd {
	m.picker.connecting = false
	m.running, m.live = live, m.newLiveView(live.Header, live)
	if m.current = m.live; m.times > 1 {
		m.live.settings = slices.Insert(m.live.settings, 0, draw.Accent.Textf("run %d of %d", m.times-m.repeats, m.times))
	}
	return tea.Batch(later(sampleDue{live}), func() tea.Msg { return runEnded{live.Wait()} })
}

func (m *model) finish(outcome probes.Outcome) tea.Cmd {
	ended := m.running
	m.running = nil
	switch {
	case !outcome.Ran() && ended == m.first:
		return tea.Quit // bad input on the command line is an exit code
	case !outcome.Ran():
		m.picker.load(ended.Header)
		return m.refuse(outcome.Err)
	case m.repeats > 0 && outcome.Err == nil:
		m.repeats--
		m.picker.load(ended.Header)
		return m.start()
	}
	m.times, m.repeats = 0, 0
	result := m.newResult(outcome, m.live, openPicker{})
	// Someone who has frozen or zoomed the view is reading it, and goes on when ready.
	if m.live.stopping || !m.live.frozen && !m.live.zoomed {
		m.current = result
	}
	return nil
}

func (m *model) View() tea.View {
	body := draw.Size{Width: m.size.Width, Height: m.size.Height - 1}
	page, hints := m.current.view(body), m.current.keys()
	if m.help > 0 {
		pages := helpPages(hints, draw.Size{Width: body.Width, Height: body.Height - 1})
		// The top row stays, and with it the broker's label.
		page, hints = draw.Stack(page[:1], pages[(m.help-1)%len(pages)]), []keyHint{{key: "any key", brief: "back"}}
		if len(pages) > 1 {
			hints = []keyHint{{key: "?", brief: "the other page"}, {key: "any other key", brief: "back"}}
		}
	}
	view := tea.NewView(m.theme.Render(append(page.Fit(body), keyBar(hints, m.size.Width)).Fit(m.size)))
	view.AltScreen = true
	return view
}
