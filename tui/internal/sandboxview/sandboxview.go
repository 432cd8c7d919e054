// Package sandboxview is the screen of a sandbox: one or two setups, which get the same keys.
//
//	key ─▶ step ─▶ sandbox.Sandbox ─▶ each run's journal ─▶ picture and story ─▶ screen
//
// A key changes nothing on the screen but through the journals, so all that is drawn is what a broker did.
package sandboxview

import (
	"time"

	"ackscope/internal/picture"
	"ackscope/internal/sandbox"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/screen"
)

// playPace is the time between two answers while the sandbox plays.
const playPace = 800 * time.Millisecond

// Screen is the sandbox's screen.
type Screen struct {
	opening

	box   *sandbox.Sandbox // nil while it is starting or ending, and if it could not start
	sides []*side
	busy  string // what it is doing while there is no box
	err   error  // why it could not start

	steps       int         // how many have been sent
	past        runs.OptInt // how many of those the screen shows, if the user has gone back
	playing     bool
	sinceAnswer time.Duration
	selected    int // counts the presses of tab; each side takes it modulo its consumers
	readers     int // how many the user has added
	notice      string
	refusal     error   // why the broker would not start afresh with the user's knobs
	editor      *editor // nil unless knobs are being changed
}

// opening is what outlasts a fresh start.
type opening struct {
	task string         // what a lesson suggests; it may be empty
	back screen.Request // leads to the screen that opened this one
}

// side is what the screen shows of one run.
type side struct {
	*sandbox.Side
	player  *runs.Player
	run     picture.Run
	picture picture.Picture
	story   picture.Story
	// events are those of the journal so far, each unpacked only once.
	events []runs.Event
}

// New returns a screen with no sandbox yet. Start or Show must follow.
func New(task string, back screen.Request) *Screen {
	return &Screen{opening: opening{task: task, back: back}}
}

// Start returns the request that starts a sandbox with these plans, and then shows it.
func (s *Screen) Start(plans []probes.Plan) screen.Request {
	return s.startOr(plans, func(err error) screen.Request {
		s.err = err
		return nil
	})
}

// restart is Start for changed knobs. If a broker refuses those, the sandbox starts again with the earlier plans.
func (s *Screen) restart(plans, earlier []probes.Plan) screen.Request {
	return s.startOr(plans, func(refusal error) screen.Request {
		s.refusal = refusal
		return s.Start(earlier)
	})
}

func (s *Screen) startOr(plans []probes.Plan, failed func(error) screen.Request) screen.Request {
	s.busy = "Starting the brokers…"
	return screen.StartSandbox{Plans: plans, Started: func(box *sandbox.Sandbox, err error) screen.Request {
		if err != nil {
			return failed(err)
		}
		return s.Show(box)
	}}
}

// Show puts a sandbox on the screen, and returns the task that keeps that up to date.
func (s *Screen) Show(box *sandbox.Sandbox) screen.Request {
	*s = Screen{opening: s.opening, box: box, refusal: s.refusal}
	for _, run := range box.Sides {
		s.sides = append(s.sides, &side{Side: run, player: runs.NewPlayer(run)})
	}
	return s.follow(box)
}

// follow draws up the pictures, and returns a task that calls it again at the next change.
func (s *Screen) follow(box *sandbox.Sandbox) screen.Request {
	if s.box != box {
		return nil
	}
	seen := box.Events()
	s.refresh()
	return screen.Task(func() screen.Callback {
		isOpen := box.AwaitChange(seen)
		return func() screen.Request {
			if !isOpen {
				return nil
			}
			return s.follow(box)
		}
	})
}

func (s *Screen) refresh() {
	for _, side := range s.sides {
		side.events = append(side.events, side.Since(len(side.events))...)
		events := side.events
		now := side.Elapsed()
		if s.past.Set {
			events = events[:min(side.EventsAfter(s.past.N), len(events))]
			now = events[len(events)-1].At()
		}
		side.player.Seek(len(events))
		side.run = picture.Run{Header: side.Header, Events: events, Tally: side.player.Tally(), Now: now}
		side.picture = picture.Of(side.run)
		side.story = picture.Tell(side.run)
	}
}

// end returns a task that ends the sandbox, which saves its runs, and then makes the next request.
func (s *Screen) end(next func() screen.Request) screen.Task {
	box := s.box
	*s = Screen{opening: s.opening, busy: "Saving the runs, and cleaning up…"}
	return func() screen.Callback {
		box.Close()
		return next
	}
}

// send gives every side a step, and returns to the present.
func (s *Screen) send(step sandbox.Step) {
	s.past = runs.OptInt{}
	if _, err := s.box.Send(step); err != nil {
		s.notice = err.Error()
		return
	}
	s.steps++
	s.refresh()
}

// anyHandlerWaits reports whether an answer step would have something to do.
func (s *Screen) anyHandlerWaits() bool {
	for _, side := range s.sides {
		for _, consumer := range side.run.Tally.Consumers {
			if consumer.Holding.Set && side.run.Tally.Ended == "" {
				return true
			}
		}
	}
	return false
}

// Animating implements screen.Animated. A paused sandbox needs ticks only for a countdown.
func (s *Screen) Animating() bool {
	for _, side := range s.sides {
		if side.picture.Countdown != nil && !s.past.Set {
			return true
		}
	}
	return s.playing
}

// Tick implements screen.Animated.
func (s *Screen) Tick(elapsed time.Duration) {
	s.refresh()
	s.sinceAnswer += elapsed
	if s.playing && s.editor == nil && s.sinceAnswer >= playPace && s.box.Backlog() == 0 && s.anyHandlerWaits() {
		s.sinceAnswer = 0
		s.send(answer)
	}
}
