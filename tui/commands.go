package tui

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/mod/semver"

	"ackscope/probes"
	"ackscope/probes/lessons"
	"ackscope/runs"
	"ackscope/runs/recorded"
)

// serve does what a screen asks for. Whatever needs I/O happens in the command that it returns.
func (m *model) serve(request tea.Msg) tea.Cmd {
	switch request := request.(type) {
	case several:
		cmds := make([]tea.Cmd, len(request))
		for i, one := range request {
			cmds[i] = m.serve(one)
		}
		return tea.Batch(cmds...)
	case runPicked:
		return m.start()
	case runAgain:
		if m.current = m.picker; m.picker.load(request.of) {
			m.picker.pinned = nil
			return tea.Sequence(m.use(request.of.Broker), m.start())
		}
	case useBroker:
		return m.use(request.broker)
	case nameBroker:
		setup := m.picker.setup()
		return func() tea.Msg { return brokerNamed{m.app.Runner.Connector.Name(setup, request.text)} }
	case startLab:
		return m.startLab()
	case startRuns:
		return func() tea.Msg {
			lives, err := m.session.startRuns(request.plans)
			return runsStarted{request.host, lives, err}
		}
	case startSuite:
		return func() tea.Msg {
			suite, err := m.session.startSuite(request.rows)
			return suiteStarted{request.host, suite, err}
		}
	case openRun:
		from := m.current
		return func() tea.Msg {
			run, err := request.entry.Open()
			return runOpened{request, from, probes.Outcome{Run: run, Path: request.entry.Path}, err}
		}
	case notePrediction:
		return func() tea.Msg { return predictionNoted{m.app.Diary.Note(request.lesson, request.round, request.right)} }
	default:
		return m.navigate(request)
	}
	return nil
}

func (m *model) navigate(request tea.Msg) tea.Cmd {
	switch request := request.(type) {
	case goTo:
		m.current = request.screen
	case quit:
		return tea.Quit
	case openPicker:
		m.current = m.picker
		return tea.Batch(m.locate, m.readScenarios)
	case editKnobs:
		if m.current = m.picker; m.picker.load(request.of) {
			return m.use(request.of.Broker)
		}
	case openMatrix:
		m.current = m.matrix
		return m.locate
	case listRuns:
		m.current = m.saved
		return m.listRuns
	case openCourse:
		m.current = m.course
		return m.readLessons
	case openLesson:
		m.current = m.course.resume(request.index)
	case openChooser:
		m.current = m.chooser
		m.chooser.open(m.picker.setups)
	case openResult:
		m.current = m.newResult(request.outcome, request.back)
	case playRun:
		m.current = newPlayView(newPanes(request.run.Header, &request.run, m.picker.setups), request.after)
	case compare:
		m.current, request.comparison.setups = request.comparison, m.picker.setups
		return m.serve(request.comparison.begin())
	}
	return nil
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
	switch {
	case err != nil:
		return nil // the picker already shows it
	case m.picker.pinned != nil:
		return m.serve(compare{&comparison{sides: [2]side{{plan: m.picker.pinned.plan}, {plan: plan}}, back: openPicker{}}})
	}
	m.picker.connecting, m.picker.refusal = true, nil
	return m.serve(startRuns{[]probes.Plan{plan}, &series{model: m, plan: plan, times: 1}})
}

func (m *model) readLessons() tea.Msg {
	all, err := lessons.All(m.app.Lessons, m.app.Runner.Connector.Setups())
	progress, diaryErr := m.app.Diary.Read()
	return lessonsRead{all, progress, recorded.List(), errors.Join(err, diaryErr)}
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
