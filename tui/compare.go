package tui

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
)

var sideNames = []string{"A", "B"}

// side is one of two runs: a finished one, or a plan to run now.
type side struct {
	plan    probes.Plan
	outcome probes.Outcome // empty until it is over

	live  *probes.Live
	panes panes
}

// comparison plays two runs on one clock.
type comparison struct {
	transport // has no deck until both runs have started
	sides     [2]side
	setups    []brokers.Setup
	chosen    int
	back      tea.Msg
	err       error

	// others are the further contrasts of side A, the next first.
	others []probes.Contrast
}

// begin returns the request for the runs that are still to be made, if any are.
func (c *comparison) begin() tea.Msg {
	var plans []probes.Plan
	for _, s := range c.sides {
		if !s.outcome.Ran() {
			plans = append(plans, s.plan)
		}
	}
	if plans == nil {
		return c.started(nil, nil)
	}
	return startRuns{plans, c}
}

func (c *comparison) started(lives []*probes.Live, err error) tea.Msg {
	if c.err = err; err != nil {
		return nil
	}
	for i := range c.sides {
		if s := &c.sides[i]; s.outcome.Ran() {
			s.panes = newPanes(s.outcome.Run.Header, &s.outcome.Run, c.setups)
		} else {
			s.live, lives = lives[0], lives[1:]
			s.panes = newPanes(s.live.Header, s.live, c.setups)
		}
	}
	c.transport = newTransport(c.sides[0].panes.source, c.sides[1].panes.source)
	c.advance(0)
	return nil
}

func (c *comparison) ended(live *probes.Live, outcome probes.Outcome) tea.Msg {
	for i := range c.sides {
		if s := &c.sides[i]; s.live == live {
			s.live, s.outcome, c.err = nil, outcome, cmp.Or(c.err, outcome.Err)
		}
	}
	if !outcome.Ran() {
		c.stop()
		c.deck = nil
	}
	return nil
}

func (c *comparison) running() bool { return c.sides[0].live != nil || c.sides[1].live != nil }

func (c *comparison) stop() {
	for _, s := range c.sides {
		if s.live != nil {
			s.live.Stop()
		}
	}
}

// over is true when both runs are shown to their end.
func (c *comparison) over() bool { return c.deck != nil && c.deck.AtEnd() && !c.running() }

func (c *comparison) moving() bool { return c.deck != nil && c.transport.moving() }

func (c *comparison) advance(elapsed time.Duration) {
	c.deck.Advance(elapsed)
	c.refresh()
}

func (c *comparison) keys() []keyHint {
	own := []keyHint{{"esc", "back", "go back; a run under way is stopped and saved"}}
	if len(c.others) > 0 {
		own = append(own, keyHint{"v", "next contrast", "set A beside another: " + c.others[0].Change})
	}
	if c.deck == nil {
		return slices.Concat(own, everywhere)
	}
	if c.running() {
		own = slices.Insert(own, 0, keyHint{"s", "stop", "stop the runs, and save them"})
	}
	chosen := sideNames[c.chosen]
	return slices.Concat(c.mainKeys()[:2], own, []keyHint{
		{"tab", "side", "choose the other side"},
		{"enter", "result", "show the result of " + chosen + ", once it has one"},
		{"i", "inspect", "see the life of one message in " + chosen},
	}, c.mainKeys()[2:], seekKeys, everywhere)
}

func (c *comparison) press(key string) tea.Msg {
	chosen := &c.sides[c.chosen]
	switch {
	case c.deck == nil && c.err == nil: // the runs that are starting need this screen
	case key == "esc":
		c.stop()
		return c.back
	case key == "v" && len(c.others) > 0:
		c.stop()
		return contrast(c.sides[0].outcome, c.others, c.back)
	case c.deck == nil:
	case c.transport.press(key):
		c.refresh()
	case key == "s":
		c.stop()
	case key == "tab" || key == "shift+tab":
		c.chosen = 1 - c.chosen
	case key == "i":
		c.deck.Playing = false
		return goTo{c.inspector(&chosen.panes, c.chosen, c)}
	case key == "enter" && chosen.outcome.Ran():
		return openResult{chosen.outcome, goTo{c}}
	}
	return nil
}

func (c *comparison) refresh() {
	for i := range c.sides {
		c.follow(&c.sides[i].panes, i)
	}
}

// contrast asks for a finished run beside the first of its contrasts. The others follow, round and round.
func contrast(of probes.Outcome, contrasts []probes.Contrast, back tea.Msg) tea.Msg {
	c := &comparison{sides: [2]side{{outcome: of}, {plan: contrasts[0].Plan}}, back: back}
	if len(contrasts) > 1 {
		c.others = slices.Concat(contrasts[1:], contrasts[:1])
	}
	return compare{c}
}
