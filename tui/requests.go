package tui

import (
	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs/cause"
	"ackscope/tui/internal/compare"
	"ackscope/tui/internal/results"
	"ackscope/tui/internal/sandboxview"
	"ackscope/tui/internal/screen"
)

// handle carries out a screen's request. A change of screen happens at once. Anything that may block
// becomes a screen.Task, which runs in the returned command and whose callback comes back to Update.
func (m *model) handle(request screen.Request) tea.Cmd {
	switch request := request.(type) {
	case screen.Batch:
		cmds := make([]tea.Cmd, len(request))
		for i, part := range request {
			cmds[i] = m.handle(part)
		}
		return tea.Batch(cmds...)
	case screen.Task:
		return func() tea.Msg { return request() }
	case screen.Quit:
		return tea.Quit
	case screen.StartRuns:
		return m.handle(m.startRuns(request))
	case screen.StartSandbox:
		return m.handle(m.startSandbox(request))
	case screen.StartSuite:
		return m.handle(m.startSuite(request))
	case screen.StartLab:
		return m.handle(m.startLab(request))
	case screen.LoadRun:
		return m.handle(m.loadRun(request))
	case nil:
		return nil
	}
	return m.handle(m.navigate(request))
}

// navigate switches to the screen that a request asks for. It returns what that screen asks for in turn.
func (m *model) navigate(request screen.Request) screen.Request {
	switch request := request.(type) {
	case screen.Show:
		m.current = request.Screen
	case screen.OpenTab:
		tab := m.tabs[request.Tab]
		m.current = tab
		return tab.Open()
	case screen.OpenResult:
		m.current = results.NewResult(m.env, request.Outcome, request.Back)
	case screen.OpenComparison:
		layout := m.env.Runner.Layout()
		request.A.Outcome.Run = layout.WithDefaults(request.A.Outcome.Run)
		request.B.Outcome.Run = layout.WithDefaults(request.B.Outcome.Run)
		comparison := compare.New(request)
		m.current = comparison
		return comparison.Start()
	case screen.OpenSandbox:
		view := sandboxview.New(request.Task, request.Back)
		m.current = view
		return view.Start(request.Plans)
	case screen.EditKnobs:
		m.current = m.picker
		return m.picker.EditKnobs(request.Run)
	case screen.RunAgain:
		m.current = m.picker
		return m.picker.RunAgain(request.Run)
	case screen.ShowStartError:
		m.picker.ShowError(request.Err, request.Run)
		return screen.OpenTab{Tab: screen.PickerTab}
	}
	return nil
}

// startRuns returns a task that starts the runs, and then follows them.
func (m *model) startRuns(request screen.StartRuns) screen.Task {
	return func() screen.Callback {
		lives, err := m.session.StartRuns(request.Plans)
		return func() screen.Request { return followRuns(request, lives, err) }
	}
}

// followRuns tells the requester that its runs have started, or why not. It returns the requester's
// answer, together with a task for each run that reports its end.
func followRuns(request screen.StartRuns, lives []*probes.Live, err error) screen.Request {
	batch := screen.Batch{request.Started(lives, err)}
	for _, live := range lives {
		batch = append(batch, screen.Task(func() screen.Callback {
			outcome := live.WaitPacked()
			return func() screen.Request { return request.Ended(live, outcome) }
		}))
	}
	return batch
}

// startSandbox returns a task that starts the sandbox, and then hands it to the requester.
func (m *model) startSandbox(request screen.StartSandbox) screen.Task {
	return func() screen.Callback {
		box, err := m.session.StartSandbox(request.Plans)
		return func() screen.Request { return request.Started(box, err) }
	}
}

// startSuite returns a task that starts the suite, and then follows it.
func (m *model) startSuite(request screen.StartSuite) screen.Task {
	return func() screen.Callback {
		suite, err := m.session.StartSuite(request.Rows)
		return func() screen.Request {
			request.Started(suite, err)
			if err != nil {
				return nil
			}
			return awaitSuite(request, suite)
		}
	}
}

// awaitSuite returns a task that reports the end of a suite.
func awaitSuite(request screen.StartSuite, suite *probes.Suite) screen.Task {
	return func() screen.Callback {
		rows := suite.Wait()
		return func() screen.Request {
			request.Ended(rows)
			return nil
		}
	}
}

// startLab returns two tasks: one starts the lab's broker, and the other reports the stages of that.
func (m *model) startLab(request screen.StartLab) screen.Batch {
	stages := make(chan string)
	start := screen.Task(func() screen.Callback {
		defer close(stages)
		err := m.session.StartLab(request.Setup, stages)
		return func() screen.Request { return request.Done(err) }
	})
	return screen.Batch{start, awaitStage(request, stages)}
}

// awaitStage returns a task that reports the lab's next stage, and repeats itself until stages is closed.
func awaitStage(request screen.StartLab, stages <-chan string) screen.Task {
	return func() screen.Callback {
		stage, open := <-stages
		return func() screen.Request {
			if !open {
				return nil
			}
			request.Progress(stage)
			return awaitStage(request, stages)
		}
	}
}

// loadRun returns a task that reads a saved run. If the user has left the screen by the time that is done,
// the run is dropped, so that it does not open on top of something else.
func (m *model) loadRun(request screen.LoadRun) screen.Task {
	requester := m.current
	return func() screen.Callback {
		run, err := request.Entry.OpenPacked()
		cause.Fill(&run)
		return func() screen.Request {
			if m.current != requester {
				return nil
			}
			return request.Loaded(probes.Outcome{Run: run, Path: request.Entry.Path}, err)
		}
	}
}
