package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// inspector shows the life of one message, up to where its panes stand.
type inspector struct {
	of      *panes
	back    screen
	message int
	life    []episode
	number  string // the digits typed so far
	scroll  int
}

// newInspector starts at the message that is most likely meant.
func newInspector(of *panes, back screen) *inspector {
	in := &inspector{of: of, back: back}
	switch worst, plan := worstTrouble(of.tally), of.tally.Plan; {
	case of.filter.messages != nil:
		in.choose(of.filter.messages[0])
	case worst.reader != nil:
		in.choose(worst.message)
	case plan.FailOn.Set:
		in.choose(plan.FailOn.N)
	default:
		in.choose(in.nextNotable(plan.FirstMessage - 1))
	}
	return in
}

func inspectFinished(run *runs.Run, tally *runs.Tally, back screen) *inspector {
	return newInspector(&panes{header: run.Header, source: run, tally: tally, now: tally.Now}, back)
}

func (in *inspector) choose(message int) {
	plan := in.of.tally.Plan
	in.message, in.scroll = plan.FirstMessage+within(message-plan.FirstMessage, plan.Messages), 0
	in.life = lifeOf(in.message, in.of.source.Since(0)[:in.of.tally.Applied()])
}

// nextNotable goes round to the next message that has failed or was not handled. With none, it stays.
func (in *inspector) nextNotable(after int) int {
	tally := in.of.tally
	for i := range tally.Plan.Messages {
		message := tally.Plan.FirstMessage + (after+1-tally.Plan.FirstMessage+i)%tally.Plan.Messages
		retried := slices.ContainsFunc(tally.Pass().Readers, func(r *runs.Reader) bool { return r.Progress(message).Attempts > 1 })
		if retried || worstState(in.of.tally, message) > markFor(string(runs.Pending)) {
			return message
		}
	}
	return after
}

func (in *inspector) keys() []keyHint {
	return slices.Concat([]keyHint{
		{"←→", "message", "go to the message before or after (also h, l), or type its number"},
		{"n", "next in trouble", "go to the next message that came twice or was not handled"},
		{"esc", "back", "go back"},
		{"↑↓", "scroll", "scroll its life (also k, j, PgUp, PgDn, Home, End)"},
	}, in.filterKey(), everywhere)
}

func (in *inspector) press(key string) tea.Msg {
	typedBefore := in.number
	switch in.number = ""; key {
	case "left", "h":
		in.choose(in.message - 1)
	case "right", "l":
		in.choose(in.message + 1)
	case "n":
		in.choose(in.nextNotable(in.message))
	case "0", "1", "2", "3", "4", "5", "6", "7", "8", "9":
		in.typeNumber(typedBefore, key)
	case "/":
		if in.filterKey() == nil {
			break
		}
		in.of.show(filter{text: fmt.Sprint("#", in.message), messages: []int{in.message}})
		return goTo{in.back}
	case "esc", "enter", "i":
		return goTo{in.back}
	default:
		in.scroll += rowsMoved(key)
	}
	return nil
}

// filterKey is offered only where the screen behind has panes to filter.
func (in *inspector) filterKey() []keyHint {
	if _, filters := in.back.(typist); !filters {
		return nil
	}
	return []keyHint{{"/", "filter by it", "go back, and show only this message in the panes"}}
}

// typeNumber starts afresh where one more digit would pass the last message.
func (in *inspector) typeNumber(before, digit string) {
	plan := in.of.tally.Plan
	message, err := strconv.Atoi(before + digit)
	if err != nil || message >= plan.FirstMessage+plan.Messages {
		message = int(digit[0] - '0')
	}
	in.number = strconv.Itoa(message)
	in.choose(message)
}

func (in *inspector) view(size draw.Size) draw.Block {
	status := draw.Join(draw.Dim.Text("up to "), draw.Plain.Text(report.Seconds(in.of.now-in.of.tally.Began)))
	if ended := in.of.tally.Ended; ended != "" {
		status = endingLabel(in.of.tally)
	}
	top := draw.Block{runTitle(in.of.header, status, size.Width), in.neighbours(size.Width)}
	if in.of.tally.Plan.Messages == 0 {
		return append(top, draw.Dim.Text(" No message has been seen."))
	}
	width := size.Inner().Width
	fates := in.fates(width)
	fates = fates[:min(len(fates), max(size.Height/3, 1))]
	top = append(top, draw.Box{Title: fmt.Sprint("#", in.message), Note: in.placement(), Body: fates}.
		Draw(draw.Size{Width: size.Width, Height: len(fates) + draw.BoxRows})...)

	var rows draw.Block
	for _, e := range in.life {
		rows = append(rows, e.draw(in.of.tally.Began, width)...)
	}
	if len(rows) == 0 {
		rows = draw.Block{draw.Dim.Text("not published yet")}
	}
	room := draw.Size{Width: size.Width, Height: size.Height - len(top)}
	in.scroll = within(in.scroll, len(rows)-room.Inner().Height+1)
	box := draw.Box{Title: "its life", Focused: true, Body: rows.From(in.scroll, room.Inner().Height)}
	if below := len(rows) - in.scroll - len(box.Body); below > 0 {
		box.Footer = draw.Dim.Textf("↓ %s more", report.Number(below))
	}
	return draw.Stack(top, box.Draw(room))
}

// neighbours is a strip of the messages around the chosen one.
func (in *inspector) neighbours(width int) (strip draw.Line) {
	plan := in.of.tally.Plan
	shown := min(width/(len(strconv.Itoa(plan.FirstMessage+plan.Messages-1))+3), plan.Messages)
	first := plan.FirstMessage + within(in.message-plan.FirstMessage-shown/2, plan.Messages-shown+1)
	for message := first; message < first+shown; message++ {
		m := marks[worstState(in.of.tally, message)]
		if message == in.message {
			strip = draw.Join(strip, draw.Accent.Bold("["), m.cell(), draw.Accent.Bold(fmt.Sprint(message, "]")))
		} else {
			strip = draw.Join(strip, draw.Space(1), m.cell(), draw.Dim.Textf("%d ", message))
		}
	}
	return strip
}

func (in *inspector) placement() draw.Line {
	stored := in.of.tally.Placement(in.message)
	var parts []string
	if stored.ID != "" {
		parts = append(parts, stored.ID)
	}
	if stored.Key != "" {
		parts = append(parts, "key "+stored.Key)
	}
	if stored.Tombstone {
		parts = append(parts, "a delete")
	}
	if stored.Stored && in.of.tally.Plan.Partitions > 1 {
		parts = append(parts, fmt.Sprint("partition ", stored.Partition))
	}
	// A queue has no offsets, although the run counts its messages in the same field.
	if stored.Offset.Set && slices.ContainsFunc(in.of.tally.Pass().Readers, func(r *runs.Reader) bool { return len(r.Positions) > 0 }) {
		parts = append(parts, fmt.Sprint("offset ", stored.Offset.N))
	}
	return draw.Dim.Text(strings.Join(parts, " · "))
}

// fates gives the message's state with each reader, and the evidence once there is some.
func (in *inspector) fates(width int) (block draw.Block) {
	tally := in.of.tally
	readers := tally.Pass().Readers
	for _, reader := range readers {
		m, progress := marks[stateOf(tally, reader, in.message)], reader.Progress(in.message)
		line := draw.Join(m.tone.Bold(m.glyph+" "+m.word), dot, draw.Plain.Text(report.Count(progress.Attempts, "attempt")))
		if len(readers) > 1 {
			line = draw.Join(draw.Plain.Bold(reader.Name+"  "), line)
		}
		block = append(block, draw.FirstThatFits(width, draw.Join(line, draw.Dim.Text("  "+m.meaning)), line))
		judged := progress.Resolved() && tally.Fate(reader, in.message) != runs.Handled
		if label := draw.Dim.Text("evidence  "); judged || tally.Ended != "" {
			block = append(block, draw.Plain.Wrap(tally.Evidence(reader, in.message), width-label.Width()).Labelled(label)...)
		}
	}
	if len(block) == 0 {
		return draw.Block{draw.Dim.Text("no reader yet")}
	}
	return block
}
