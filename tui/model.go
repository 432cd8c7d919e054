package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// sampleInterval is how often the live view looks at a run. No event sends a message.
const sampleInterval = 100 * time.Millisecond

// screen is one of the pages. It draws itself and says what a key asks for; the model does the I/O.
type screen interface {
	// view draws all but the last row, which is for the keys.
	view(size draw.Size) draw.Block
	keys() []keyHint
	// press may return one of the requests below, or nil.
	press(key string) tea.Msg
}

// What a screen can ask for.
type (
	goTo       struct{ screen screen }
	runPicked  struct{}
	editKnobs  struct{ of runs.Header }
	runAgain   struct{ of runs.Header }
	openPicker struct{}
	listRuns   struct{}
	openRun    struct{ path string }
	stopRun    struct{}
)

// What comes back from I/O.
type (
	located    []location
	runStarted struct{ live *probes.Live }
	runRefused struct{ err error }
	sampleDue  struct{ live *probes.Live }
	runEnded   struct{ outcome probes.Outcome }
	runsListed struct {
		entries []runs.Entry
		err     error
	}
	runOpened struct {
		outcome probes.Outcome
		err     error
	}
)

type model struct {
	session *session
	theme   *draw.Theme
	size    draw.Size

	current screen
	picker  *picker
	saved   *savedRuns
	live    *liveView
	helping bool

	first       *probes.Live // a run that was started before the screens
	running     *probes.Live
	repeats     int // runs still to come
	interrupted bool
}

func newModel(s *session) *model {
	picker := newPicker(s.runner.Connector.Setups())
	return &model{session: s, theme: draw.NewTheme(true), picker: picker, current: picker, saved: &savedRuns{dir: s.runner.Store.Dir}}
}

func (m *model) Init() tea.Cmd {
	if m.first != nil {
		return tea.Batch(tea.RequestBackgroundColor, m.watch(m.first))
	}
	return tea.Batch(tea.RequestBackgroundColor, m.locate)
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = draw.Size{Width: msg.Width, Height: msg.Height}
	case tea.BackgroundColorMsg:
		m.theme = draw.NewTheme(msg.IsDark())
	case tea.KeyPressMsg:
		return m, m.press(msg.String())
	case located:
		m.picker.setLocations(msg)
	case runStarted:
		return m, m.watch(msg.live)
	case runRefused:
		return m, m.refuse(msg.err)
	case sampleDue:
		if msg.live == m.running {
			m.live.sample()
			return m, sampleLater(msg.live)
		}
	case runEnded:
		return m, m.finish(msg.outcome)
	case runsListed:
		m.saved.show(msg.entries, msg.err)
	case runOpened:
		if m.saved.err = msg.err; msg.err == nil && m.current == m.saved {
			m.current = newResult(msg.outcome, m.newLiveView(msg.outcome.Run.Header, &msg.outcome.Run), listRuns{})
		}
	}
	return m, nil
}

func (m *model) press(key string) tea.Cmd {
	typing := m.current == m.picker && m.picker.editing
	switch {
	case key == "ctrl+c":
		m.interrupted = true
		return tea.Quit
	case m.helping:
		m.helping = false
	case key == "q" && !typing:
		return tea.Quit
	case key == "?" && !typing:
		m.helping = true
	default:
		return m.serve(m.current.press(key))
	}
	return nil
}

func (m *model) serve(request tea.Msg) tea.Cmd {
	switch request := request.(type) {
	case goTo:
		m.current = request.screen
	case openPicker:
		m.current = m.picker
		return m.locate
	case editKnobs:
		m.picker.load(request.of)
		return m.serve(openPicker{})
	case runAgain:
		if !m.picker.load(request.of) {
			return m.serve(openPicker{})
		}
		return tea.Batch(m.serve(openPicker{}), m.start())
	case runPicked:
		return m.start()
	case stopRun:
		if m.repeats = 0; m.running != nil {
			m.running.Stop()
		}
	case listRuns:
		m.current = m.saved
		return func() tea.Msg {
			entries, err := m.session.runner.Store.List()
			return runsListed{entries, err}
		}
	case openRun:
		return func() tea.Msg {
			run, err := runs.Load(request.path)
			return runOpened{probes.Outcome{Run: run, Path: request.path}, err}
		}
	}
	return nil
}

func (m *model) locate() tea.Msg {
	connector := m.session.runner.Connector
	var found located
	for _, setup := range connector.Setups() {
		broker, err := connector.Locate(setup)
		found = append(found, location{broker, err})
	}
	return found
}

func (m *model) start() tea.Cmd {
	plan, err := m.picker.plan()
	if err != nil {
		return nil // the picker already shows it
	}
	m.picker.connecting, m.picker.refusal = true, nil
	return func() tea.Msg {
		live, err := m.session.start(plan)
		if err != nil {
			return runRefused{err}
		}
		return runStarted{live}
	}
}

func (m *model) refuse(err error) tea.Cmd {
	m.picker.connecting, m.picker.refusal, m.repeats = false, err, 0
	return m.serve(openPicker{})
}

func (m *model) newLiveView(header runs.Header, source runs.Source) *liveView {
	return newLiveView(header, source, m.picker.setups)
}

func (m *model) watch(live *probes.Live) tea.Cmd {
	m.picker.connecting = false
	m.running, m.live = live, m.newLiveView(live.Header, live)
	m.current = m.live
	return tea.Batch(sampleLater(live), func() tea.Msg { return runEnded{live.Wait()} })
}

func sampleLater(live *probes.Live) tea.Cmd {
	return tea.Tick(sampleInterval, func(time.Time) tea.Msg { return sampleDue{live} })
}

func (m *model) finish(outcome probes.Outcome) tea.Cmd {
	ended := m.running
	m.running = nil
	if outcome.Rejected && ended == m.first {
		return tea.Quit // bad input on the command line is an exit code
	}
	if outcome.Rejected {
		m.picker.load(ended.Header)
		return m.refuse(outcome.Err)
	}
	if m.repeats > 0 && outcome.Err == nil {
		m.repeats--
		m.picker.load(ended.Header)
		return m.start()
	}
	result := newResult(outcome, m.live, openPicker{})
	// Someone who has frozen or zoomed the view is reading it, and goes on when ready.
	if m.live.stopping || !m.live.frozen && !m.live.zoomed {
		m.current = result
	}
	return nil
}

func (m *model) View() tea.View {
	body := draw.Size{Width: m.size.Width, Height: m.size.Height - 1}
	page, hints := m.current.view(body), m.current.keys()
	if m.helping {
		page, hints = helpPage(hints, body), []keyHint{{key: "any key", brief: "back"}}
	}
	view := tea.NewView(m.theme.Render(append(page.Fit(body), keyBar(hints, m.size.Width)).Fit(m.size)))
	view.AltScreen = true
	return view
}
