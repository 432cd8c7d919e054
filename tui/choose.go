package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/advice"
)

// The chooser's three lists.
const (
	needsList = iota
	setupsList
	claimsList
	chooserLists
)

// chooser asks what is needed, names the setups that fit, and backs what it says of them by runs.
type chooser struct {
	adviser *advice.Adviser
	needs   advice.Needs
	fits    []advice.Fit
	misfits []advice.Misfit

	focus  int
	chosen [chooserLists]int

	starting bool
	suite    *probes.Suite  // nil unless it is running
	trying   []advice.Claim // its rows
	tried    map[claimKey]probes.Row
	err      error
}

type claimKey struct{ command, text string }

func keyOf(c advice.Claim) claimKey { return claimKey{c.Command, c.Text} }

func newChooser() *chooser { return &chooser{tried: map[claimKey]probes.Row{}} }

// open reads the claims the first time, so that they do not delay the first frame of other screens.
func (c *chooser) open(setups []brokers.Setup) {
	if c.adviser == nil {
		c.adviser = advice.NewAdviser(setups)
		c.advise()
	}
}

func (c *chooser) advise() {
	c.fits, c.misfits = c.adviser.Advise(c.needs)
	c.chosen[setupsList], c.chosen[claimsList] = 0, 0
}

// claims are those of the chosen setup, or none if it does not fit.
func (c *chooser) claims() []advice.Claim {
	if c.chosen[setupsList] >= len(c.fits) {
		return nil
	}
	return c.fits[c.chosen[setupsList]].Claims
}

// evidence is the run behind the chosen claim, if it has been made.
func (c *chooser) evidence() probes.Outcome {
	if claims := c.claims(); c.focus == claimsList && len(claims) > 0 {
		if made := c.tried[keyOf(claims[c.chosen[claimsList]])].Outcomes; len(made) > 0 {
			return made[0]
		}
	}
	return probes.Outcome{}
}

func (c *chooser) suiteStarted(suite *probes.Suite, err error) {
	c.starting, c.suite, c.err = false, suite, err
}

func (c *chooser) suiteEnded(rows []probes.Row) {
	c.note(rows)
	c.suite = nil
}

func (c *chooser) moving() bool          { return c.suite != nil }
func (c *chooser) advance(time.Duration) { c.note(c.suite.Rows()) }

func (c *chooser) note(rows []probes.Row) {
	for i, row := range rows {
		c.tried[keyOf(c.trying[i])] = row
	}
}

func (c *chooser) keys() []keyHint {
	act := keyHint{"enter", "try the claims", "run the experiment behind each claim; on one that has run, open its result"}
	switch {
	case c.evidence().Ran():
		act.brief = "open its run"
	case c.suite != nil:
		act = keyHint{"s", "stop", "stop the runs; those so far are saved"}
	}
	sideways := keyHint{"←→", "", "change an answer, or switch lists (also h, l)"}
	if c.focus == needsList {
		sideways.brief = "answer"
	}
	return slices.Concat([]keyHint{sideways, {"↑↓", "move", "move in a list (also k, j)"}, {"tab", "next list", "go from needs to setups to claims"}, act}, tabKeys, everywhere)
}

func (c *chooser) press(key string) tea.Msg {
	switch c.err = nil; key {
	case "tab":
		c.focus = (c.focus + 1) % chooserLists
	case "shift+tab":
		c.focus = (c.focus + chooserLists - 1) % chooserLists
	case "left", "h":
		c.moveSideways(-1)
	case "right", "l":
		c.moveSideways(+1)
	case "s":
		if c.suite != nil {
			c.suite.Stop()
		}
	case "enter":
		return c.act()
	default:
		lengths := [chooserLists]int{len(c.needs), len(c.fits) + len(c.misfits), len(c.claims())}
		c.chosen[c.focus] = within(c.chosen[c.focus]+rowsMoved(key), lengths[c.focus])
		c.chosen[claimsList] = within(c.chosen[claimsList], len(c.claims()))
		return tabFor(key)
	}
	return nil
}

func (c *chooser) moveSideways(direction int) {
	if c.focus != needsList {
		c.focus = max(within(c.focus+direction, chooserLists), setupsList)
		return
	}
	question := c.chosen[needsList]
	c.needs[question] = within(c.needs[question]+direction, len(advice.Questions()[question].Options))
	c.advise()
}

func (c *chooser) act() tea.Msg {
	if outcome := c.evidence(); outcome.Ran() {
		return openResult{outcome, goTo{c}}
	}
	if c.starting || c.suite != nil || len(c.claims()) == 0 {
		return nil
	}
	c.starting, c.trying, c.focus = true, c.claims(), max(c.focus, setupsList)
	return startSuite{advice.Rows(c.trying), c}
}
