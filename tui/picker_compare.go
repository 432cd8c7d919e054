package tui

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// pin is a pick that waits for another to be run beside it.
type pin struct {
	plan   probes.Plan
	broker runs.Broker
}

// togglePin fixes the broker too, so that b can then choose another for the other side.
func (p *picker) togglePin() {
	plan, err := p.plan()
	here := p.location(p.chosen[setupZone])
	if p.pinned != nil || err != nil || here.Err != nil {
		p.pinned = nil
		return
	}
	p.pinned = &pin{plan.On(here.Broker), here.Broker}
}

// pinNote says how the present pick differs from the pinned one.
func (p *picker) pinNote(picked probes.Plan, broker runs.Broker, width int) draw.Block {
	header := func(plan probes.Plan, broker runs.Broker) runs.Header {
		return runs.Header{Experiment: plan.Scenario().Name, Setup: plan.Setup().Name, Knobs: plan.Knobs(), Broker: broker}
	}
	var differences []string
	for _, d := range report.DiffGiven(header(p.pinned.plan, p.pinned.broker), header(picked, broker)) {
		if differences = append(differences, fmt.Sprintf("%s %s against %s", d.Name, d.A, d.B)); d.Name == "experiment" || d.Name == "setup" {
			break // the rest follows from it
		}
	}
	text := "This is A. Now pick B: change the setup, the broker or a knob."
	if differences != nil {
		text = "Side by side: " + strings.Join(differences, "; ") + "."
	}
	return prose(draw.Warn.WrapBold, text, width)
}

// contrasts are the runs worth setting beside one, if this release can make them.
func (p *picker) contrasts(run runs.Run) []probes.Contrast {
	i := p.experimentOf(run.Header)
	if i < 0 || p.experiments[i].Err != nil {
		return nil
	}
	return p.experiments[i].Contrasts(run, p.setups, p.location(p.setupNamed(run.Setup)).Options)
}

// newerStandIn finds a stand-in for a later release than a run met.
func (p *picker) newerStandIn(header runs.Header) *runs.Broker {
	for _, option := range p.location(p.setupNamed(header.Setup)).Options {
		if option.Source == runs.StandIn && semver.Compare("v"+option.Version, "v"+header.Broker.Version) > 0 && semver.IsValid("v"+header.Broker.Version) {
			return &option
		}
	}
	return nil
}
