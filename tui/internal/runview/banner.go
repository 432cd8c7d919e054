package runview

import (
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// usualWidth is that of a terminal on which a headline's explanation fits into one row.
const usualWidth = 80

// banner draws the rows below the panes: the headline, its explanation, and the active warnings.
func banner(run Snapshot, width int) draw.Block {
	headline := HeadlineOf(run)
	summary := draw.Join(headline.Badge(), headline.Tone.Bold(headline.What))
	var rate draw.Line
	if headline.showsRate {
		rate = failureRate(run, headline.Tone, width-summary.Width()-2)
	}
	if summary.Width()+rate.Width() >= width {
		rate = nil // the words matter more
	}
	top := draw.Block{draw.Spread(summary, rate, width)}
	if summary.Width() > width {
		badge := headline.Badge()
		top = headline.Tone.WrapBold(headline.What, width-badge.Width()).Labelled(badge)
	}
	warnings := activeWarnings(run.Tally, width)

	switch {
	case !run.Tally.Plan.Observed:
		// An experiment's explanation always takes as many rows, so that the panes keep their height.
		size := draw.Size{Width: width, Height: 1}
		if width < usualWidth {
			size.Height = 2
		}
		why := draw.Plain.Wrap(headline.why, width-1).Indent(1).Cut(size).Fit(size)
		return draw.Stack(top, why, warnings)
	case headline.why == run.Tally.Step:
		// The text only says what the run is doing, which matters less than the warnings.
		return draw.Stack(top, warnings, draw.Prose(draw.Dim.Wrap, headline.why, width))
	}
	why := draw.Prose(draw.Plain.Wrap, headline.why, width)
	if run.Header.Kind == runs.Check && run.Tally.Judgement == nil {
		// A check says what it is waiting for.
		why = draw.Stack(why, draw.Prose(draw.Dim.Wrap, run.Tally.Step, width))
	}
	return draw.Stack(top, why, warnings)
}

// failureRate draws the recent failures as a sparkline and as a number per second, in about width cells.
func failureRate(run Snapshot, tone draw.Tone, width int) draw.Line {
	const (
		minBars = 4
		maxBars = 40
	)
	failures := &run.Tally.Failures
	perSecond := draw.Plain.Textf(" %s/s ", report.Number(failures.PerSecond(run.Now)))
	bars := min(max(width-perSecond.Width(), minBars), maxBars)
	return draw.Join(tone.Text(draw.Sparkline(failures.History(run.Now, bars))), perSecond)
}

// activeWarnings draws the latest warnings that have not been withdrawn. It leaves out the warning of a
// loop, because the headline reports that.
func activeWarnings(tally *runs.Tally, width int) draw.Block {
	const maxShown = 2
	var texts []string
	for _, warning := range runs.InForce(tally.Warnings) {
		if warning.Name != runs.WarningLoop {
			texts = append(texts, warning.Text)
		}
	}
	label := draw.Warn.Text(" ! ")
	var block draw.Block
	for _, text := range lastN(texts, maxShown) {
		block = append(block, draw.Warn.Wrap(text, width-label.Width()-1).Labelled(label)...)
	}
	return block
}
