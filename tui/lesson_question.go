package tui

import (
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes"
	"ackscope/probes/lessons"
	"ackscope/tui/internal/draw"
)

// spot is a round of a lesson.
type spot struct {
	course *course
	lesson lessons.Lesson
	index  int // of the lesson, in the course
	round  int
}

// at is another question of the same lesson.
func (s spot) at(round int) *question {
	s.round = within(round, len(s.lesson.Rounds))
	return &question{spot: s}
}

func (s spot) title(width int) draw.Line {
	name := draw.Join(draw.Accent.Bold(fmt.Sprint(" lesson ", s.index+1)), dot, draw.Plain.Bold(s.lesson.Title))
	return draw.Spread(name, draw.Dim.Textf("question %d of %d ", s.round+1, len(s.lesson.Rounds)), width)
}

// question asks for a prediction, and then sees its run through.
type question struct {
	spot
	chosen     int
	scroll     int
	connecting bool
	live       *liveView
	err        error
}

func (q *question) keys() []keyHint {
	return slices.Concat([]keyHint{
		{"↑↓", "choose", "choose a prediction (also k, j, or its number)"},
		{"enter", "run it", "run the experiment, and see"},
		{"←→", "question", "go to another question of this lesson (also h, l)"},
		{"esc", "lessons", "back to the list of lessons"},
		{"PgDn", "", "scroll a long text (also PgUp)"},
	}, everywhere)
}

func (q *question) press(key string) tea.Msg {
	if q.connecting {
		return nil // the run that is starting needs this screen
	}
	switch q.err = nil; key {
	case "enter":
		q.connecting = true
		return startRuns{[]probes.Plan{q.lesson.Rounds[q.round].Plan}, q}
	case "esc":
		return openCourse{}
	case "left", "h":
		return goTo{q.at(q.round - 1)}
	case "right", "l":
		return goTo{q.at(q.round + 1)}
	case "pgup", "pgdown":
		q.scroll += rowsMoved(key)
	default:
		if number, err := strconv.Atoi(key); err == nil && number >= 1 && number <= len(q.lesson.Answers) {
			q.chosen = number - 1
		}
		q.chosen = within(q.chosen+rowsMoved(key), len(q.lesson.Answers))
	}
	return nil
}

func (q *question) started(lives []*probes.Live, err error) tea.Msg {
	if q.connecting, q.err = false, err; err != nil {
		return nil
	}
	live := lives[0]
	p := newPanes(live.Header, live, nil)
	p.settings = settings{draw.Join(draw.Dim.Text("you predict  "), draw.Accent.Text(q.lesson.Answers[q.chosen].Text))}
	q.live = newLiveView(p, live.Stop)
	return goTo{q.live}
}

func (q *question) ended(_ *probes.Live, outcome probes.Outcome) tea.Msg {
	if !outcome.Ran() {
		q.err = outcome.Err
		return goTo{q}
	}
	v := newVerdict(q.spot, q.chosen, outcome)
	if v.Observed < 0 {
		return q.live.end(v)
	}
	right := v.Observed == q.chosen
	q.course.progress.Note(q.lesson, q.round, right)
	return several{notePrediction{q.lesson, q.round, right}, q.live.end(v)}
}

func (q *question) view(size draw.Size) draw.Block {
	round, width := q.lesson.Rounds[q.round], size.Inner().Width
	body := draw.Stack(draw.Plain.WrapBold(round.Question, width), draw.Block{nil})
	for i, answer := range q.lesson.Answers {
		label, wrap := pointed(fmt.Sprint(i+1, "  "), i == q.chosen, true), draw.Plain.Wrap
		if i == q.chosen {
			wrap = draw.Accent.WrapBold
		}
		body = append(body, wrap(answer.Text, width-label.Width()).Labelled(label)...)
	}
	box := draw.Box{Title: "your prediction", Focused: true, Body: body, Footer: draw.Dim.Textf("%s on %s", round.Plan.Scenario().Name, round.Plan.Setup().Name)}
	if q.round > 0 {
		box.Note = draw.Warn.Text("now with " + round.Change)
	}
	if q.connecting {
		box.Footer = draw.Accent.Text("starting…")
	}
	asked := box.Draw(draw.Size{Width: size.Width, Height: len(body) + draw.BoxRows})
	if q.err != nil {
		asked = draw.Stack(asked, problem(q.err.Error(), size.Width))
	}

	// The question always shows, and the picture has what is left.
	picture := draw.Stack(draw.Block{nil, draw.Accent.Text(" Picture it")}, prose(draw.Plain.Wrap, q.lesson.Picture, size.Width), draw.Block{nil})
	if q.lesson.BreaksDown != "" {
		picture = draw.Stack(picture, draw.Block{draw.Accent.Text(" Where the picture breaks down")}, prose(draw.Plain.Wrap, q.lesson.BreaksDown, size.Width), draw.Block{nil})
	}
	return draw.Stack(draw.Block{q.title(size.Width)}, scrolled(picture, &q.scroll, size.Height-1-len(asked), "PgDn"), asked)
}

// scrolled shows as much of a text as fits, and says in its last row which key shows more.
func scrolled(text draw.Block, scroll *int, height int, key string) draw.Block {
	*scroll = within(*scroll, len(text)-height+1)
	shown := slices.Clone(text.From(*scroll, height))
	if len(shown) > 0 && *scroll+len(shown) < len(text) {
		shown[len(shown)-1] = draw.Dim.Textf(" %s for more", key)
	}
	return shown
}
