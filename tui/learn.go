package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/probes/lessons"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// course lists the lessons, and how far the user has got.
type course struct {
	lessons    []lessons.Lesson
	progress   lessons.Progress
	recordings []runs.Entry
	chosen     int
	err        error
}

// show points at the first lesson that is not done, the first time.
func (c *course) show(read lessonsRead) {
	first := c.lessons == nil
	if c.lessons, c.recordings, c.err = read.lessons, read.recordings, read.err; first {
		c.progress = read.progress
		c.chosen = max(slices.IndexFunc(c.lessons, func(l lessons.Lesson) bool { return !c.isDone(l) }), 0)
	}
	c.chosen = within(c.chosen, len(c.lessons))
}

// nextRound is the first round of a lesson that has no prediction, or the number of its rounds.
func (c *course) nextRound(l lessons.Lesson) int {
	for round := range l.Rounds {
		if _, predicted := c.progress.Of(l)[round]; !predicted {
			return round
		}
	}
	return len(l.Rounds)
}

func (c *course) isDone(l lessons.Lesson) bool {
	return l.Err == nil && c.nextRound(l) == len(l.Rounds)
}

func (c *course) keys() []keyHint {
	return slices.Concat([]keyHint{
		{"enter", "start", "start the lesson, or go on where you left it"},
		{"↑↓", "choose", "move in the list (also k, j)"},
		{"a", "from the top", "start the lesson at its first question"},
	}, tabKeys, everywhere, []keyHint{{"✓ ✗ ·", "", "a prediction that was right, one that was not, and one still to make"}})
}

func (c *course) press(key string) tea.Msg {
	if key != "enter" && key != "a" {
		c.chosen = within(c.chosen+rowsMoved(key), len(c.lessons))
		return tabFor(key)
	}
	if len(c.lessons) == 0 || c.lessons[c.chosen].Err != nil {
		return nil
	}
	if key == "a" {
		return goTo{c.ask(c.chosen, 0)}
	}
	return goTo{c.resume(c.chosen)}
}

func (c *course) resume(lesson int) screen {
	l := c.lessons[lesson]
	return c.ask(lesson, c.nextRound(l)%len(l.Rounds))
}

func (c *course) ask(lesson, round int) *question {
	c.chosen = lesson
	return &question{spot: spot{c, c.lessons[lesson], lesson, round}}
}

func (c *course) view(size draw.Size) draw.Block {
	if c.lessons == nil {
		return draw.Block{tabs(learnTab, size.Width), draw.Dim.Text(" Reading…")}
	}
	rows, done := make(draw.Block, len(c.lessons)), 0
	for i, l := range c.lessons {
		if rows[i] = c.row(i, size.Inner().Width); c.isDone(l) {
			done++
		}
	}
	detail := c.detail(size.Width)
	listSize := draw.Size{Width: size.Width, Height: min(len(rows)+draw.BoxRows, max(size.Height-1-max(len(detail), 6), size.Height/2))}
	box := draw.Box{Title: "lessons", Note: draw.Dim.Textf("%d of %d done", done, len(rows)), Focused: true, Body: rows.Around(c.chosen, listSize.Inner().Height)}
	if len(box.Body) < len(rows) {
		box.Footer = draw.Dim.Textf("%d of %d", c.chosen+1, len(rows))
	}
	return draw.Stack(draw.Block{tabs(learnTab, size.Width)}, box.Draw(listSize), detail)
}

func (c *course) row(index, width int) draw.Line {
	const titleWidth = 52
	l := c.lessons[index]
	var marks []draw.Line
	for round := range l.Rounds {
		switch right, predicted := c.progress.Of(l)[round]; {
		case !predicted:
			marks = append(marks, draw.Dim.Text("·"))
		case right:
			marks = append(marks, draw.Good.Bold("✓"))
		default:
			marks = append(marks, draw.Warn.Bold("✗"))
		}
	}
	title := l.Title
	if l.Err != nil {
		title, marks = l.Name, []draw.Line{draw.Bad.Text("✗ unreadable")}
	}
	label := pointed(fmt.Sprintf("%2d  %s", index+1, title), index == c.chosen, true)
	return draw.Join(label.Fit(min(titleWidth, width*2/3)), draw.Space(1), draw.Separate(draw.Space(1), marks...))
}

func (c *course) detail(width int) (block draw.Block) {
	if c.err != nil {
		block = problem(c.err.Error(), width)
	}
	l := c.lessons[c.chosen]
	if l.Err != nil {
		return draw.Stack(block, problem(l.Err.Error(), width))
	}
	block = draw.Stack(block, draw.Block{nil}, prose(draw.Plain.Wrap, l.Picture, width), draw.Block{nil})
	if l.Path != "" {
		return append(block, draw.Dim.Text(" From "+l.Path))
	}
	return append(block, draw.Dim.Text(" You predict, an experiment runs, and what it shows decides."))
}
