package picker

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/mod/semver"

	"ackscope/internal/sandbox"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/screen"
)

// choice is one of the few that the picker opens on. They are for someone who knows none of the field's words.
type choice struct {
	title, about string
	open         func(*Picker) screen.Request
}

var choices = []choice{{
	title: "Queue or log? Try both by hand",
	about: "Send messages to a queue and to a log at once. Add a worker, crash one, send a message that " +
		"always fails, and see where each message goes. Nothing needs to be installed.",
	open: (*Picker).openSandbox,
}, {
	title: "Watch a poison message loop",
	about: "One message of ten always fails. The queue has a limit of five tries, and since RabbitMQ 4.3 " +
		"it still comes back for ever. See why, and what ends it.",
	open: (*Picker).watchPoisonLoop,
}, {
	title: "All experiments",
	about: "Each answers one question, such as what a crash loses or why a worker sits idle, " +
		"on Kafka, RabbitMQ, NATS, BullMQ or SQS. Many are incidents that people report.",
	open: (*Picker).openLists,
}, {
	title: "Your own consumer",
	about: "Find out what your own service does with a message that fails, or whether it is looping right now.",
	open:  (*Picker).openOwnConsumer,
}}

var (
	chooseKey  = screen.Bind("enter").Hint("open").Describe("open the choice")
	toListsKey = screen.CycleFocus.Describe("go straight to the setups and the knobs")
)

// isKeyOfTheLists is true of a key that has a meaning only among the experiments, setups and knobs.
func isKeyOfTheLists(msg tea.KeyPressMsg) bool {
	keys := []screen.Key{nextListKey, sidewaysKey, pinKey, brokerKey, addressKey, labKey}
	return slices.ContainsFunc(keys, func(key screen.Key) bool { return key.Matches(msg) })
}

func (p *Picker) handleHomeKey(msg tea.KeyPressMsg) screen.Request {
	switch {
	case chooseKey.Matches(msg):
		return choices[p.choice].open(p)
	case moveKey.Matches(msg):
		p.choice = screen.Clamp(p.choice+screen.Rows(msg), len(choices))
		return nil
	}
	return screen.SwitchTab(msg)
}

func (p *Picker) openSandbox() screen.Request {
	setups, err := sandbox.FindSetups(sandbox.DefaultSetups, p.env.Setups)
	var plans []probes.Plan
	if err == nil {
		plans, _, err = sandbox.Plans(setups, nil)
	}
	if err != nil {
		p.err = err
		return nil
	}
	return screen.OpenSandbox{Plans: plans, Back: screen.OpenTab{Tab: screen.PickerTab}}
}

// watchPoisonLoop runs few enough messages for each to be drawn.
// It takes the stand-in if the broker at hand is too old to loop.
func (p *Picker) watchPoisonLoop() screen.Request {
	const setupName, loopsFrom = "rabbitmq-quorum", "4.3"
	knobs := runs.Knobs{"messages": "10", "first-message": "1", "fail-on": "3", "work": "400ms", "budget": "8s"}
	experiment, err := probes.FindExperiment("poison")
	var plan probes.Plan
	if setup := p.env.SetupIndex(setupName); err == nil && setup >= 0 {
		plan, err = experiment.Plan(p.env.Setups[setup], knobs)
	}
	if err != nil {
		p.err = err
		return nil
	}
	if version := p.env.Location(setupName).Broker.Version; semver.Compare("v"+version, "v"+loopsFrom) < 0 {
		plan = plan.On(runs.Broker{Source: runs.StandIn, Version: loopsFrom})
	}
	return p.run(plan)
}

func (p *Picker) openLists() screen.Request {
	p.atHome = false
	p.focus = experimentList
	return nil
}

func (p *Picker) openOwnConsumer() screen.Request { return screen.Show{Screen: ownConsumer{}} }

func (p *Picker) homeView(size draw.Size) draw.Block {
	var rows draw.Block
	for i, choice := range choices {
		rows = append(rows, nil, draw.ListItem(choice.title, i == p.choice, true))
	}
	box := draw.Box{Title: "What would you like to see?", Focused: true, Body: append(rows, nil)}
	below := draw.Prose(draw.Plain.Wrap, choices[p.choice].about, size.Width)
	switch {
	case p.connecting:
		below = draw.Block{draw.Accent.Text(" Connecting…")}
	case p.err != nil:
		below = draw.Error(p.err.Error(), size.Width)
	}
	return draw.Stack(draw.Block{screen.TabBar(screen.PickerTab, size.Width), nil}, box.DrawWhole(size.Width), below)
}
