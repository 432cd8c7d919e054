package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/probes/lessons"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// verdict sets a prediction against what the run showed.
type verdict struct {
	spot
	lessons.Verdict
	predicted int
	outcome   probes.Outcome
	tally     *runs.Tally
	recording *runs.Entry // the like of this run on a real broker, or nil
	scroll    int
}

func newVerdict(at spot, predicted int, outcome probes.Outcome) *verdict {
	return &verdict{
		spot: at, Verdict: at.lesson.Judge(at.round, outcome.Run), predicted: predicted, outcome: outcome,
		tally: runs.Fold(outcome.Run.Events), recording: lessons.RealTwin(outcome.Run, at.course.recordings),
	}
}

// next is where enter leads, and what to call that.
func (v *verdict) next() (request tea.Msg, offer string) {
	// Only a run that was cut short could go otherwise the next time.
	if ended := v.outcome.Run.Ended; v.Observed < 0 && (ended == runs.Cancelled || ended == runs.Errored) {
		return goTo{v.at(v.round)}, "Try this question again."
	}
	if round := v.round + 1; round < len(v.lesson.Rounds) {
		return goTo{v.at(round)}, "Change one thing: " + v.lesson.Rounds[round].Change + "."
	}
	if open := v.course.nextRound(v.lesson); open < v.round && v.Observed >= 0 {
		return goTo{v.at(open)}, fmt.Sprintf("Question %d is still open.", open+1)
	}
	if after := v.index + 1; after < len(v.course.lessons) && v.course.lessons[after].Err == nil {
		return openLesson{after}, "That was this lesson. Next: " + v.course.lessons[after].Title + "."
	}
	return openCourse{}, "That was the last lesson. Back to the list."
}

func (v *verdict) keys() []keyHint {
	var twin []keyHint
	if v.recording != nil {
		twin = []keyHint{{"r", "real broker", "step through the like of it, as recorded on " + v.recording.Run.Broker.String()}}
	}
	return slices.Concat([]keyHint{{"enter", "go on", "go on"}, {"p", "play", "step through this run"}}, twin, []keyHint{
		{"esc", "lessons", "back to the list of lessons"},
		{"d", "details", "see the run's figures, from where e changes any knob"},
		inspectKey,
		{"↑↓", "", "scroll"},
	}, everywhere)
}

func (v *verdict) press(key string) tea.Msg {
	switch {
	case key == "enter":
		request, _ := v.next()
		return request
	case key == "p":
		return playRun{v.outcome.Run, v}
	case key == "r" && v.recording != nil:
		return openRun{*v.recording, func(o probes.Outcome) tea.Msg { return playRun{o.Run, v} }}
	case key == "i":
		return goTo{inspectFinished(&v.outcome.Run, v.tally, v)}
	case key == "d":
		return openResult{v.outcome, goTo{v}}
	case key == "esc":
		return openCourse{}
	}
	v.scroll += rowsMoved(key)
	return nil
}

func (v *verdict) view(size draw.Size) draw.Block {
	run := v.outcome.Run
	_, offer := v.next()
	bottom := draw.Plain.Wrap(offer, size.Width-9).Labelled(draw.Accent.Bold(" enter  "))
	for _, err := range []error{v.outcome.Err, v.course.err} {
		if err != nil {
			bottom = draw.Stack(problem(err.Error(), size.Width), bottom)
		}
	}
	judged, explained := v.judgement(size.Width), v.explanation(size.Width)
	room := size.Height - 1 - len(bottom)

	sentence := draw.Plain.WrapBold(report.Sentence(run), size.Inner().Width)
	seen := draw.Box{Title: "what happened", Note: draw.Dim.Textf("%s · %s", run.Setup, run.Broker), Body: sentence}
	left := draw.Size{Width: size.Inner().Width, Height: room - len(judged) - len(explained) - len(sentence) - draw.BoxRows}
	if picture := v.picture(left); len(picture) <= left.Height {
		seen.Body = draw.Stack(picture, sentence)
	}
	text := draw.Stack(judged, seen.Draw(draw.Size{Width: size.Width, Height: len(seen.Body) + draw.BoxRows}), explained)
	return draw.Stack(draw.Block{v.title(size.Width)}, scrolled(text, &v.scroll, room, "↓"), bottom)
}

// picture is the map, with what that cannot show: who had the work, and in which order one key was handled.
func (v *verdict) picture(room draw.Size) draw.Block {
	result, picture := v.outcome.Run.Result, messageMap(v.tally, lanesOf(v.tally), room).Body
	if title := v.tally.Pass().Title; title != "" {
		picture = draw.Stack(draw.Block{draw.Accent.Text(report.Capitalize(title) + ":")}, picture)
	}
	if len(result.PerConsumer) > 1 && result.Readers == 0 {
		picture = draw.Stack(picture, shares(result.PerConsumer, v.tally.Consumers, room.Width))
	}
	if result.Failing != nil && result.Failing.Fate == runs.Handled && v.tally.Plan.Keys == 0 {
		picture = append(picture, draw.Join(draw.Dim.Text("handled in the order "), draw.Plain.Text(report.Ranges(result.Order))))
	}
	return picture
}

func (v *verdict) judgement(width int) draw.Block {
	const labelWidth = 16
	row := func(label draw.Line, wrap func(string, int) draw.Block, text string) draw.Block {
		return wrap(text, width-labelWidth-1).Labelled(draw.Join(draw.Space(1), label).Fit(labelWidth))
	}
	// The last sentence is the one with the question mark.
	question := v.lesson.Rounds[v.round].Question
	asked := draw.Stack(draw.Block{nil}, prose(draw.Plain.Wrap, strings.TrimSpace(question[strings.LastIndex(question, ". ")+1:]), width))
	predicted := v.lesson.Answers[v.predicted].Text
	switch {
	case v.Observed == v.predicted:
		return draw.Stack(asked, row(draw.Good.Badge("✓ RIGHT"), draw.Good.WrapBold, predicted))
	case v.Observed >= 0:
		return draw.Stack(asked, row(draw.Warn.Badge("✗ NOT SO"), draw.Plain.Wrap, predicted), row(draw.Good.Text(" the run says"), draw.Good.WrapBold, v.lesson.Answers[v.Observed].Text))
	}
	why := "None of the answers fits what the run did."
	if v.outcome.Run.Ended != runs.Settled {
		why = "The run ended before it could tell."
	}
	return draw.Stack(asked, row(draw.Warn.Badge("? NOT JUDGED"), draw.Warn.WrapBold, why))
}

func (v *verdict) explanation(width int) draw.Block {
	switch {
	case v.Explanation != "":
		return draw.Stack(draw.Block{draw.Accent.Text(" Why")}, prose(draw.Plain.Wrap, v.Explanation, width), draw.Block{nil})
	case v.Observed >= 0:
		return draw.Stack(prose(draw.Warn.Wrap, "This run went otherwise than the lesson expects, so its explanation does not apply.", width), draw.Block{nil})
	}
	return draw.Block{nil}
}
