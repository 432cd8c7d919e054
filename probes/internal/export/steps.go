package export

import (
	"fmt"
	"slices"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/scenario"
	"ackscope/runs"
)

// command is a step of a sandbox run, with what followed it until the next.
type command struct {
	step   scenario.Step
	at     time.Duration
	after  []runs.Event
	number int // counts the user's steps from 1; the start that opens every sandbox is 0
}

// shortestHold is the least time between two steps that is written down. The engine itself leaves about as much.
const shortestHold = 100 * time.Millisecond

// stepsOf gives the steps that the run took. It keeps the pauses between them only where a clock was running.
func stepsOf(run runs.Run, setup brokers.Setup) ([]scenario.Step, error) {
	commands, err := commandsOf(run)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(commands, func(c command) bool { return c.step.Do == scenario.Publish }) {
		return nil, brokers.Invalid("no message was published (the key n), so there is no outcome to give again")
	}

	clock := clockOf(run, setup)
	var steps []scenario.Step
	for i, c := range commands {
		if why := whyNotRepeatable(c, run, setup); why != "" {
			return nil, brokers.Invalid("%s cannot be played again: %s", c.describe(), why)
		}
		steps = append(steps, c.step)
		next := run.Elapsed()
		if i+1 < len(commands) {
			next = commands[i+1].at
		}
		if pause := clock.pauseAfter(c, next); pause >= shortestHold {
			steps = append(steps, scenario.Step{Do: scenario.Hold, Length: pause.Round(10 * time.Millisecond)})
		}
		if len(steps) >= scenario.MaxSteps {
			return nil, brokers.Invalid("%s is one too many: a scenario has at most %d steps", c.describe(), scenario.MaxSteps)
		}
	}
	// A hold makes the scenario a stepped one, even if nothing was answered.
	return append(steps, scenario.Step{Do: scenario.Hold, Length: shortestHold}), nil
}

func commandsOf(run runs.Run) (commands []command, _ error) {
	for _, e := range run.EventList().All() {
		if e.Kind != runs.KindCommand {
			if len(commands) > 0 {
				last := &commands[len(commands)-1]
				last.after = append(last.after, e)
			}
			continue
		}
		step, err := scenario.ParseLine(e.Text)
		if err != nil {
			return nil, brokers.Invalid("the run has a step that this ackscope cannot read: %w", err)
		}
		commands = append(commands, command{step: step, at: e.At(), number: len(commands)})
	}
	return commands, nil
}

// whyNotRepeatable is empty for a step whose effect the broker does not leave to chance.
func whyNotRepeatable(c command, run runs.Run, setup brokers.Setup) string {
	if c.step.Do != scenario.Publish || !setup.Transient || setup.Solo {
		return ""
	}
	attached := map[string]map[string]bool{} // the consumers, by reader
	readerOf := map[string]string{}
	for _, e := range run.EventList().All() {
		switch {
		case e.At() > c.at:
		case e.Kind == runs.KindJoin:
			readerOf[e.Consumer] = e.Reader
			if attached[e.Reader] == nil {
				attached[e.Reader] = map[string]bool{}
			}
			attached[e.Reader][e.Consumer] = true
		case e.Kind == runs.KindLeave:
			delete(attached[readerOf[e.Consumer]], e.Consumer)
		}
	}
	for _, members := range attached {
		if len(members) > 1 {
			return "the broker gives each message to one of several members at random; leave out the + before it"
		}
	}
	return ""
}

// describe names the step, and the key that takes it on the screen.
func (c command) describe() string {
	keys := map[scenario.Action]string{
		scenario.Publish: "n", scenario.Start: "+", scenario.Stop: "-", scenario.Crash: "x",
		scenario.Rewind: "w", scenario.Fix: "f", scenario.Set: "e", scenario.Answer: "→",
	}
	key := keys[c.step.Do]
	if c.step.Poison {
		key = "!"
	} else if c.step.Do == scenario.Start && c.step.StartedReader() != scenario.MainReader {
		key = "r or +"
	}
	if key == "" {
		return fmt.Sprintf("step %d (%s)", c.number, c.step)
	}
	return fmt.Sprintf("step %d (the key %s: %s)", c.number, key, c.step)
}
