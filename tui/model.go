package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/tui/internal/choose"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/learn"
	"ackscope/tui/internal/matrix"
	"ackscope/tui/internal/picker"
	"ackscope/tui/internal/results"
	"ackscope/tui/internal/screen"
	"ackscope/tui/internal/session"
)

// The keys that the model handles itself. Help and quit are ordinary letters while text is being typed.
var (
	helpKey      = screen.Bind("?").Hint("help").Describe("this page")
	quitKey      = screen.Bind("q").Hint("quit").Describe("quit; a run under way is stopped and saved")
	interruptKey = screen.Bind("ctrl+c")
)

// model is the root Bubble Tea model.
type model struct {
	app     App
	env     *screen.Env
	session *session.Session
	theme   *draw.Theme
	size    draw.Size // of the terminal

	current screen.Screen
	tabs    map[screen.Tab]screen.TabScreen
	// These are among the tabs too, and have methods of their own that the model calls.
	picker  *picker.Picker
	course  *learn.Course
	chooser *choose.Chooser

	helpOpen bool
	helpPage int // how often the page has been turned; it wraps around at the last one

	firstRequest screen.Request // opens the first screen; nil for the picker
	tickPending  bool           // a tickMsg is on its way
	interrupted  bool           // the user has pressed Ctrl-C
}

// tickMsg asks an animated screen for its next frame.
type tickMsg struct {
	elapsed time.Duration // since the tick was scheduled
}

func newModel(ctx context.Context, app App) *model {
	if app.FPS == 0 {
		app.FPS = DefaultFPS
	}
	env := screen.NewEnv(app.Runner)
	m := &model{
		app:     app,
		env:     env,
		session: session.New(ctx, app.Runner),
		theme:   draw.NewTheme(app.Background != Light, app.ASCII),
		picker:  picker.New(env),
		course:  learn.NewCourse(env, app.Lessons, app.Diary),
		chooser: choose.New(env),
	}
	m.tabs = map[screen.Tab]screen.TabScreen{
		screen.PickerTab: m.picker,
		screen.MatrixTab: matrix.New(env),
		screen.RunsTab:   results.NewList(env),
		screen.LearnTab:  m.course,
		screen.ChooseTab: m.chooser,
	}
	m.current = m.picker
	return m
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	start := m.handle(screen.Batch{m.env.LocateBrokers(), m.env.ReadScenarios(), m.firstRequest})
	m.firstRequest = nil // it may refer to a run, whose events can be freed once the user moves on
	return tea.Batch(tea.RequestBackgroundColor, start, m.scheduleTick())
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = draw.Size{Width: msg.Width, Height: msg.Height}
	case tea.BackgroundColorMsg:
		if m.app.Background != Light && m.app.Background != Dark {
			m.theme = draw.NewTheme(msg.IsDark(), m.app.ASCII)
		}
	case tea.KeyPressMsg:
		cmd = m.handleKey(msg)
	case tea.PasteMsg:
		if input := m.activeInput(); input != nil {
			input.Paste(msg.Content)
		}
	case tickMsg:
		m.tickPending = false
		if animated := m.animatedScreen(); animated != nil {
			animated.Tick(msg.elapsed)
		}
	case screen.Callback:
		cmd = m.handle(msg())
	}
	return m, tea.Batch(cmd, m.scheduleTick())
}

func (m *model) handleKey(msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case interruptKey.Matches(msg):
		m.interrupted = true
		return tea.Quit
	case m.helpOpen && helpKey.Matches(msg):
		m.helpPage++
		return nil
	case m.helpOpen:
		m.helpOpen = false
		return nil
	}

	typing := m.activeInput() != nil
	switch {
	case !typing && helpKey.Matches(msg):
		m.helpOpen = true
		m.helpPage = 0
		return nil
	case !typing && quitKey.Matches(msg):
		return tea.Quit
	}
	return m.handle(m.current.HandleKey(msg))
}

// activeInput returns the text field that is being edited on the current screen, or nil.
func (m *model) activeInput() *screen.Input {
	if entry, ok := m.current.(screen.TextEntry); ok {
		return entry.ActiveInput()
	}
	return nil
}

// animatedScreen returns the current screen if it needs ticks at present, and otherwise nil.
func (m *model) animatedScreen() screen.Animated {
	if animated, ok := m.current.(screen.Animated); ok && animated.Animating() {
		return animated
	}
	return nil
}

// longestSteadyInterval is how late a steady screen may show that something has happened.
const longestSteadyInterval = 300 * time.Millisecond

// scheduleTick returns the command for the next tick, if the current screen needs one and none is pending.
func (m *model) scheduleTick() tea.Cmd {
	if m.tickPending || m.animatedScreen() == nil {
		return nil
	}
	m.tickPending = true
	scheduled := time.Now()
	interval := time.Second / time.Duration(m.app.FPS)
	// Nobody reads a loop's counts ten times a second, and each frame costs a slow link and a small machine.
	if steady, canBe := m.current.(screen.Steady); canBe && steady.IsSteady() {
		interval = max(interval, min(3*interval, longestSteadyInterval))
	}
	return tea.Tick(interval, func(now time.Time) tea.Msg { return tickMsg{elapsed: now.Sub(scheduled)} })
}
