package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/mod/semver"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/recorded"
)

// sampleInterval is how often a screen looks at work under way. No event sends a message.
const sampleInterval = 100 * time.Millisecond

// serve does what a screen asks for. Whatever needs I/O happens in the command that it returns.
func (m *model) serve(request tea.Msg) tea.Cmd {
	switch request := request.(type) {
	case goTo:
		m.current = request.screen
	case openPicker:
		m.current = m.picker
		return tea.Batch(m.locate, m.readScenarios)
	case runPicked:
		return m.start()
	case stopRun:
		if m.times, m.repeats = 0, 0; m.running != nil {
			m.running.Stop()
		}
	case editKnobs:
		if m.current = m.picker; m.picker.load(request.of) {
			return m.use(request.of.Broker)
		}
	case runAgain:
		if m.current = m.picker; m.picker.load(request.of) {
			return tea.Sequence(m.use(request.of.Broker), m.start())
		}
	case useBroker:
		return m.use(request.broker)
	case startLab:
		return m.startLab()
	case listRuns:
		m.current = m.saved
		return m.listRuns
	case openRun:
		return func() tea.Msg {
			run, err := request.entry.Open()
			return runOpened{probes.Outcome{Run: run, Path: request.entry.Path}, err}
		}
	case openMatrix:
		m.current = m.matrix
		return m.locate
	case runSuite:
		rows := m.matrix.presets
		return func() tea.Msg {
			suite, err := m.session.startSuite(rows)
			return suiteStarted{suite, err}
		}
	case openCell:
		m.showSaved(request.outcome, openMatrix{})
	}
	return nil
}

func later(msg tea.Msg) tea.Cmd {
	return tea.Tick(sampleInterval, func(time.Time) tea.Msg { return msg })
}

func (m *model) locate() tea.Msg {
	connector := m.session.runner.Connector
	var found located
	for _, setup := range connector.Setups() {
		found = append(found, connector.Locate(setup))
	}
	return found
}

func (m *model) readScenarios() tea.Msg {
	return scenariosRead(probes.ListFolder(probes.ScenarioFolder, m.session.runner.Connector.Setups()))
}

// use points the picked setup at a broker or, if that one is not to be had, at the stand-in for its release.
func (m *model) use(broker runs.Broker) tea.Cmd {
	setup := m.picker.setup()
	return func() tea.Msg {
		if connector := m.session.runner.Connector; !connector.Use(setup, broker) {
			connector.Use(setup, runs.Broker{Source: runs.StandIn, Version: strings.TrimPrefix(semver.MajorMinor("v"+broker.Version), "v")})
		}
		return m.locate()
	}
}

func (m *model) start() tea.Cmd {
	plan, err := m.picker.plan()
	if err != nil {
		return nil // the picker already shows it
	}
	m.picker.connecting, m.picker.refusal = true, nil
	return func() tea.Msg {
		live, err := m.session.startRun(plan)
		if err != nil {
			return runRefused{err}
		}
		return runStarted{live}
	}
}

func (m *model) startLab() tea.Cmd {
	setup, stages := m.picker.setup(), make(chan string)
	m.picker.labProduct, m.picker.labStage = setup.Product, "preparing"
	return tea.Batch(nextStage(stages), func() tea.Msg {
		defer close(stages)
		return labStarted{m.session.startLab(setup, func(stage string) {
			select {
			case stages <- stage:
			case <-m.session.ctx.Done():
			}
		})}
	})
}

func nextStage(stages <-chan string) tea.Cmd {
	return func() tea.Msg {
		if stage, more := <-stages; more {
			return labProgress{stage, stages}
		}
		return nil
	}
}

func (m *model) listRuns() tea.Msg {
	own, err := m.session.runner.Store.List()
	recordings, layout := recorded.List(), m.session.runner.Layout()
	slices.SortStableFunc(recordings, func(a, b runs.Entry) int { return layout.Compare(a.Run, b.Run) })
	return runsListed{own, recordings, err}
}
