package runview

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/screen"
)

// The keys of the live screen, besides those of its panes.
var (
	stopKey   = screen.Bind("s").Hint("stop and save").Describe("stop the run and save it")
	freezeKey = screen.Bind("space").Hint("freeze").
			Describe("freeze the view, or let it go on; the run itself never waits")
	// resultKey works once the run is over. It includes the stop key, which may come just too late.
	resultKey = screen.Bind("enter", "esc", "s").Hint("result").Describe("show the result")
)

// Live is the screen that shows a run under way. On each tick it adds the run's new events to a tally of
// its own, so that drawing never slows the run.
type Live struct {
	panes panes
	stop  func() // asks the run to stop

	// Holds keeps the last frame until a key is pressed, for a lesson whose question that frame decides.
	Holds bool

	frozen   bool           // the view stands still, while the run goes on
	isSteady bool           // the latest events were only those of a loop
	stopping bool           // the user has asked to stop the run
	next     screen.Request // leads to the screen that follows; nil until the run is over
}

// NewLive returns the live screen for a run. It calls stop when the user asks to stop the run.
// The caller must call Finish when the run is over.
func NewLive(header runs.Header, source runs.Source, settings Settings, stop func()) *Live {
	live := &Live{panes: panes{run: AtStart(header, source), settings: settings}, stop: stop}
	live.catchUp()
	return live
}

// Finish tells the screen that the run is over, and which request leads on from here. It returns that
// request, so that the next screen appears at once. If the user is reading this one, because it is frozen,
// zoomed or filtered, it returns nil and waits for a key instead.
func (l *Live) Finish(next screen.Request) screen.Request {
	l.next = next
	l.catchUp()
	isBeingRead := l.Holds || l.frozen || l.panes.zoomed || l.panes.isTyping() || l.panes.filter.isActive()
	if isBeingRead && !l.stopping {
		return nil
	}
	return next
}

func (l *Live) isOver() bool { return l.next != nil }

// catchUp applies the run's new events, unless the view is frozen.
func (l *Live) catchUp() {
	if l.frozen {
		return
	}
	run := &l.panes.run
	seen := run.Tally.Applied()
	run.Tally.CatchUp(run.Source)
	l.isSteady = isOnlyALoop(run.applied().Part(seen, run.Tally.Applied()))
	if run.Tally.Ended == "" {
		run.Now = run.Source.Elapsed()
	} else {
		run.Now = run.Tally.Now
	}
}

// isOnlyALoop is true of further attempts at messages that are looping already, with the broker's figures.
func isOnlyALoop(events runs.EventList) (loops bool) {
	for _, e := range events.All() {
		switch {
		case e.Attempt > runs.DetailedAttempts && e.Kind != runs.KindAck:
			loops = true
		case e.Kind != runs.KindGauge:
			return false
		}
	}
	return loops
}

// IsSteady implements screen.Steady.
func (l *Live) IsSteady() bool { return l.isSteady }

// Animating implements screen.Animated.
func (l *Live) Animating() bool { return !l.isOver() }

// Tick implements screen.Animated.
func (l *Live) Tick(time.Duration) { l.catchUp() }

// ActiveInput implements screen.TextEntry.
func (l *Live) ActiveInput() *screen.Input { return l.panes.filterInput }

// Keys implements screen.Screen.
func (l *Live) Keys() []screen.Key {
	var keys []screen.Key
	switch {
	case l.panes.isTyping():
		return filterInputKeys
	case l.isOver():
		keys = []screen.Key{resultKey}
	case l.frozen:
		keys = []screen.Key{stopKey, freezeKey.Hint("go on")}
	default:
		keys = []screen.Key{stopKey, freezeKey}
	}
	return append(keys, InspectKey, filterKey, nextPaneKey, zoomKey, scrollKey)
}

// HandleKey implements screen.Screen.
func (l *Live) HandleKey(msg tea.KeyPressMsg) screen.Request {
	result := l.panes.handleKey(msg)
	if result == keyScrolled && !l.isOver() {
		l.frozen = true // or else new lines would push away what the user has scrolled to
	}
	if result != keyIgnored {
		return nil
	}

	switch {
	case freezeKey.Matches(msg):
		l.frozen = !l.frozen && !l.isOver() // a run that is over can only be unfrozen
		l.panes.viewport.Reset()
		l.catchUp()
	case screen.Horizontal.Matches(msg):
		l.panes.moveFocus(screen.Direction(msg))
	case InspectKey.Matches(msg):
		l.frozen = true
		return screen.Show{Screen: newPanesInspector(&l.panes, l)}
	case l.isOver() && resultKey.Matches(msg):
		return l.next
	case stopKey.Matches(msg):
		l.stopping = true
		l.stop()
	}
	return nil
}

// View implements screen.Screen.
func (l *Live) View(size draw.Size) draw.Block { return l.panes.view(size, l.status(), nil) }

// status draws the run's phase and its clock, for the title row.
func (l *Live) status() draw.Line {
	run := l.panes.run
	clock := draw.Plain.Text(" " + report.Seconds(run.elapsed()))
	switch {
	case l.frozen && l.isOver():
		return draw.Warn.Bold("frozen, run over")
	case l.Holds && l.isOver():
		return draw.Accent.Badge("enter: the verdict")
	case run.Tally.Ended != "":
		return draw.Join(EndingLabel(run.Tally), clock)
	case l.stopping:
		return draw.Warn.Bold("stopping…")
	case !run.Tally.Begun:
		return draw.Accent.Bold("starting…")
	case l.frozen:
		return draw.Join(draw.Warn.Bold("frozen at"), clock)
	}
	if budget := run.Header.Knobs[probes.KnobBudget]; budget != "" {
		clock = draw.Join(clock, draw.Dim.Textf(" / %s", budget))
	}
	return draw.Join(draw.Good.Bold("running"), clock)
}
