package tui

import (
	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
)

// What a screen can ask for.
type (
	goTo       struct{ screen screen }
	openPicker struct{}
	runPicked  struct{}
	stopRun    struct{}
	editKnobs  struct{ of runs.Header }
	runAgain   struct{ of runs.Header }
	useBroker  struct{ broker runs.Broker }
	startLab   struct{}
	listRuns   struct{}
	openRun    struct{ entry runs.Entry }
	openMatrix struct{}
	runSuite   struct{}
	openCell   struct{ outcome probes.Outcome }
)

// What comes back from I/O.
type (
	located       []brokers.Location // by setup
	scenariosRead []probes.Listed
	runStarted    struct{ live *probes.Live }
	runRefused    struct{ err error }
	sampleDue     struct{ live *probes.Live }
	runEnded      struct{ outcome probes.Outcome }
	runsListed    struct {
		own, recorded []runs.Entry
		err           error
	}
	runOpened struct {
		outcome probes.Outcome
		err     error
	}
	labProgress struct {
		stage string
		more  <-chan string
	}
	labStarted   struct{ err error }
	suiteStarted struct {
		suite *probes.Suite
		err   error
	}
	suiteSampleDue struct{ suite *probes.Suite }
	suiteEnded     struct{ rows []probes.Row }
)
