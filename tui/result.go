package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// resultView says what a finished run found.
type resultView struct {
	outcome  probes.Outcome
	tally    *runs.Tally
	lanes    []lane
	settings settings
	back     tea.Msg
	scroll   int

	// newer is a stand-in for a later release, on which the same run may end differently, or nil.
	newer     *runs.Broker
	contrasts []probes.Contrast
}

func newResult(outcome probes.Outcome, setups []brokers.Setup, back tea.Msg) *resultView {
	run, tally := outcome.Run, runs.Fold(outcome.Run.Events)
	return &resultView{outcome: outcome, tally: tally, lanes: lanesOf(tally), settings: settingsOf(setups, run.Header), back: back}
}

func (r *resultView) keys() []keyHint {
	var offers []keyHint
	if len(r.contrasts) > 0 {
		offers = append(offers, keyHint{"v", "", "run it side by side with " + r.contrasts[0].Change})
	}
	if r.newer != nil {
		offers = append(offers, keyHint{"b", "", "run it again on the " + r.newer.String()})
	}
	if !r.outcome.Run.IsObserved() {
		offers = append(offers, keyHint{"e", "change a knob", "change a knob of this run, to run it again"}, keyHint{"a", "again", "run it again as it was"})
	}
	return slices.Concat([]keyHint{{"p", "play", "play the run, or step through it"}, inspectKey}, offers, []keyHint{
		{"esc", "back", "go back"},
		{"↑↓", "", "scroll the figures (also k, j)"},
	}, tabKeys[1:], everywhere)
}

func (r *resultView) press(key string) tea.Msg {
	if r.outcome.Run.IsObserved() && (key == "e" || key == "a") {
		return nil
	}
	switch key {
	case "e":
		return editKnobs{r.outcome.Run.Header}
	case "a":
		return runAgain{r.outcome.Run.Header}
	case "b":
		if header := r.outcome.Run.Header; r.newer != nil {
			header.Broker = *r.newer
			return runAgain{header}
		}
	case "p":
		return playRun{r.outcome.Run, r}
	case "i":
		return goTo{inspectFinished(&r.outcome.Run, r.tally, r)}
	case "v":
		if len(r.contrasts) > 0 {
			return contrast(r.outcome, r.contrasts, goTo{r})
		}
	case "esc":
		return r.back
	}
	r.scroll += rowsMoved(key)
	return tabFor(key)
}

func sentenceTone(run runs.Run) draw.Tone {
	if run.Result.Check == nil {
		return draw.Plain
	}
	return map[string]draw.Tone{runs.Passed: draw.Good, runs.Failed: draw.Bad, runs.Inconclusive: draw.Warn}[run.Result.Check.Verdict]
}

func endingTone(ended runs.Ending) draw.Tone {
	switch ended {
	case runs.Settled:
		return draw.Good
	case runs.Errored:
		return draw.Bad
	}
	return draw.Warn
}

func endingLabel(tally *runs.Tally) draw.Line {
	return endingTone(tally.Ended).Bold(report.EndingOf(tally))
}

func (r *resultView) view(size draw.Size) draw.Block {
	run := r.outcome.Run
	top := draw.Stack(
		draw.Block{runTitle(run.Header, endingLabel(r.tally), size.Width), r.settings.line(size.Width), nil},
		sentenceTone(run).WrapBold(report.Sentence(run), size.Width-2).Indent(1),
		r.trouble(size.Width),
		draw.Block{r.offer(size.Width)},
	)
	var saved draw.Block
	if r.outcome.Path != "" {
		const label = " saved "
		saved = draw.Plain.Wrap(r.outcome.Path, size.Width-len(label)).Labelled(draw.Dim.Text(label))
	}

	room := draw.Size{Width: size.Width, Height: size.Height - len(top) - len(saved)}
	figures := r.figures(room.Inner().Width)
	// The first figures come first; the map gets what they leave, and the rest can be scrolled to.
	const smallestMap, firstFigures = draw.BoxRows + 2, 7
	var messages draw.Block
	if left := room.Height - min(len(figures), firstFigures) - draw.BoxRows; left >= smallestMap && hasMap(r.tally) {
		box := messageMap(r.tally, r.lanes, draw.Size{Width: size.Width, Height: left}.Inner())
		messages = box.Draw(draw.Size{Width: size.Width, Height: min(len(box.Body)+draw.BoxRows, left)})
	}
	room.Height = min(room.Height-len(messages), len(figures)+draw.BoxRows)
	r.scroll = within(r.scroll, len(figures)-room.Inner().Height+1)
	box := draw.Box{Title: "result", Body: figures.From(r.scroll, room.Inner().Height)}
	if len(box.Body) < len(figures) {
		box.Footer = draw.Dim.Text("↑↓ for more")
	}
	return draw.Stack(top, messages, box.Draw(room), saved)
}

func (r *resultView) offer(width int) draw.Line {
	var newer, beside draw.Line
	if r.newer != nil {
		newer = draw.Join(draw.Dim.Textf(" %s %s may differ: ", r.newer.Product, r.newer.Version), draw.Accent.Bold("b"), draw.Dim.Text(" runs its stand-in."))
	}
	if len(r.contrasts) > 0 {
		beside = draw.Join(draw.Accent.Bold(" v"), draw.Dim.Text(" sets it beside "+r.contrasts[0].Change+"."))
	}
	return draw.FirstThatFits(width, draw.Join(newer, beside), draw.Join(newer, draw.Accent.Bold(" v"), draw.Dim.Text(" compares.")))
}

func (r *resultView) trouble(width int) draw.Block {
	switch {
	case r.outcome.Err != nil:
		return problem(r.outcome.Err.Error(), width)
	case r.outcome.Run.Error != "":
		return problem(r.outcome.Run.Error, width)
	}
	return nil
}

func (r *resultView) figures(width int) (block draw.Block) {
	const labelWidth = 14
	for _, figure := range report.Figures(r.outcome.Run) {
		value := draw.Plain.Wrap(figure.Value, width-labelWidth)
		label := draw.Dim.Text(figure.Label)
		switch figure.Label {
		case report.ConsumersLabel:
			value = shares(r.outcome.Run.Result.PerConsumer, r.tally.Consumers, width-labelWidth)
		case report.UnmetLabel:
			label, value = draw.Bad.Bold("✗ "+figure.Label), draw.Bad.Wrap(figure.Value, width-labelWidth)
		case report.UndecidedLabel:
			label, value = draw.Warn.Bold("? "+figure.Label), draw.Warn.Wrap(figure.Value, width-labelWidth)
		}
		block = append(block, value.Labelled(label.Fit(labelWidth))...)
	}
	return block
}

// shares draws each consumer's handles as a bar.
func shares(handles []int, consumers []*runs.Consumer, width int) draw.Block {
	const barWidth, itemWidth = 8, 19
	most := float64(max(slices.Max(handles), 1))
	var items []draw.Line
	for i, consumer := range consumers[:min(len(consumers), len(handles))] {
		share := draw.Warn.Text("idle")
		if handles[i] > 0 {
			bar := strings.Repeat("▇", max(int(float64(handles[i])/most*barWidth), 1))
			share = draw.Join(draw.Good.Text(bar), draw.Plain.Text(" "+report.Number(handles[i])))
		}
		item := draw.Join(draw.Plain.Textf("%-3s ", strings.TrimSpace(consumer.Name+" "+consumer.Team)), share)
		items = append(items, item.Fit(max(itemWidth, item.Width())))
	}
	return draw.Flow(width, 1, items...)
}
