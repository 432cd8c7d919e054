package tui

import (
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// headline is the one thing that a viewer should take from the screen.
type headline struct {
	tone       draw.Tone
	word       string
	what, why  string
	showsSpeed bool
}

// headlineOf asks for the most pressing news first.
func headlineOf(tally *runs.Tally, now time.Duration) headline {
	if tally.Plan.Observed {
		return ownHeadline(tally)
	}
	for _, source := range []func(*runs.Tally, time.Duration) headline{
		haltHeadline, handoverHeadline, troubleHeadline, staleHeadline, lossHeadline, refusalHeadline, awayHeadline, deadlineHeadline, idleHeadline,
	} {
		if h := source(tally, now); h.word != "" {
			return h
		}
	}
	return calmHeadline(tally)
}

// banner says what is happening, and why, with the warnings that are in force.
func banner(tally *runs.Tally, now time.Duration, width int) draw.Block {
	const fewestBars, mostBars = 4, 40
	h := headlineOf(tally, now)
	left := draw.Join(draw.Space(1), h.tone.Badge(strings.ToUpper(h.word)), draw.Space(1), h.tone.Bold(h.what))
	var speed draw.Line
	if h.showsSpeed {
		rate := draw.Plain.Textf(" %s/s ", report.Number(tally.Failures.PerSecond(now)))
		bars := min(max(width-left.Width()-rate.Width()-2, fewestBars), mostBars)
		speed = draw.Join(h.tone.Text(draw.Sparkline(tally.Failures.History(now, bars))), rate)
	}
	news := draw.Block{draw.Spread(left, speed, width)}
	switch {
	case !tally.Plan.Observed:
		return draw.Stack(news, draw.Block{draw.Plain.Text(" " + h.why)}, warnings(tally, width))
	case h.why == tally.Step:
		return draw.Stack(news, warnings(tally, width), prose(draw.Dim.Wrap, h.why, width))
	}
	return draw.Stack(news, prose(draw.Plain.Wrap, h.why, width), warnings(tally, width))
}
