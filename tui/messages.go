package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/lessons"
	"ackscope/runs"
)

// runHost hears of the runs that it asked for, and may answer with a request.
type runHost interface {
	// started gets every run, or an error and none.
	started(lives []*probes.Live, err error) tea.Msg
	ended(live *probes.Live, outcome probes.Outcome) tea.Msg
}

// suiteHost hears of the suite that it asked for.
type suiteHost interface {
	suiteStarted(suite *probes.Suite, err error)
	suiteEnded(rows []probes.Row)
}

// The screens that a screen can ask for.
type (
	goTo        struct{ screen screen }
	quit        struct{}
	openPicker  struct{}
	openMatrix  struct{}
	listRuns    struct{}
	openCourse  struct{}
	openLesson  struct{ index int }
	openChooser struct{}
	editKnobs   struct{ of runs.Header }
	compare     struct{ comparison *comparison }
	openResult  struct {
		outcome probes.Outcome
		back    tea.Msg
	}
	playRun struct {
		run   runs.Run
		after screen
	}
)

// The work that a screen can ask for.
type (
	several    []tea.Msg
	runPicked  struct{}
	runAgain   struct{ of runs.Header }
	useBroker  struct{ broker runs.Broker }
	nameBroker struct{ text string }
	startLab   struct{}
	startRuns  struct {
		plans []probes.Plan
		host  runHost
	}
	startSuite struct {
		rows []probes.Row
		host suiteHost
	}
	openRun struct {
		entry runs.Entry
		then  func(probes.Outcome) tea.Msg
	}
	notePrediction struct {
		lesson lessons.Lesson
		round  int
		right  bool
	}
)

// What comes back from I/O.
type (
	ticked          struct{ elapsed time.Duration }
	located         []brokers.Location // by setup
	scenariosRead   []probes.Listed
	brokerNamed     struct{ err error }
	predictionNoted struct{ err error }
	lessonsRead     struct {
		lessons    []lessons.Lesson
		progress   lessons.Progress
		recordings []runs.Entry
		err        error
	}
	runsStarted struct {
		host  runHost
		lives []*probes.Live
		err   error
	}
	runEnded struct {
		host    runHost
		live    *probes.Live
		outcome probes.Outcome
	}
	runsListed struct {
		own, recorded []runs.Entry
		err           error
	}
	runOpened struct {
		openRun
		from    screen
		outcome probes.Outcome
		err     error
	}
	labProgress struct {
		stage string
		more  <-chan string
	}
	labStarted   struct{ err error }
	suiteStarted struct {
		host  suiteHost
		suite *probes.Suite
		err   error
	}
	suiteEnded struct {
		host suiteHost
		rows []probes.Row
	}
)
