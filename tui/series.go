package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/tui/internal/draw"
)

// series shows a plan's run, once or several times, and then the last result.
type series struct {
	model           *model
	plan            probes.Plan
	times, begun    int
	stopped         bool
	fromCommandLine bool
	live            *liveView
}

func (s *series) started(lives []*probes.Live, err error) tea.Msg {
	if s.model.picker.connecting = false; err != nil {
		return s.refuse(err)
	}
	live := lives[0]
	s.live = newLiveView(newPanes(live.Header, live, s.model.picker.setups), func() {
		s.stopped = true
		live.Stop()
	})
	if s.begun++; s.times > 1 {
		s.live.settings = slices.Insert(s.live.settings, 0, draw.Accent.Textf("run %d of %d", s.begun, s.times))
	}
	if s.stopped {
		live.Stop()
	}
	return goTo{s.live}
}

func (s *series) ended(live *probes.Live, outcome probes.Outcome) tea.Msg {
	switch {
	case !outcome.Ran() && s.fromCommandLine && s.begun == 1:
		return quit{} // bad input on the command line is an exit code
	case !outcome.Ran():
		s.model.picker.load(live.Header)
		return s.refuse(outcome.Err)
	case s.begun < s.times && !s.stopped && outcome.Err == nil:
		return startRuns{[]probes.Plan{s.plan}, s}
	}
	return s.live.end(s.model.newResult(outcome, openPicker{}))
}

func (s *series) refuse(err error) tea.Msg {
	s.model.picker.refusal = err
	return openPicker{}
}
