package tui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// episode is a row of a message's life: an attempt with its answer, a stretch of a loop, or something else that befell it.
type episode struct {
	first  runs.Event
	answer *runs.Event // to a delivery; of a loop, its latest slice
	count  int         // the attempts in a loop
}

func lifeOf(message int, events []runs.Event) (life []episode) {
	unanswered := map[string]int{} // the place of each consumer's delivery
	for i := range events {
		e := &events[i]
		if !e.Message.Is(message) && e.Kind != runs.KindPass && !slices.Contains(e.Held, message) {
			continue
		}
		last := len(life) - 1
		delivery, awaited := unanswered[e.Consumer]
		switch {
		case awaited && (e.Kind == runs.KindAck || e.Kind == runs.KindFail):
			life[delivery].answer = e
			delete(unanswered, e.Consumer)
		case e.Kind == runs.KindRepeat && last >= 0 && life[last].first.Kind == runs.KindRepeat && life[last].first.Consumer == e.Consumer:
			life[last].answer, life[last].count = e, life[last].count+e.Count
		case e.Kind == runs.KindRepeat:
			life = append(life, episode{*e, e, e.Count})
		case e.Kind == runs.KindDeliver:
			unanswered[e.Consumer] = len(life)
			fallthrough
		default:
			life = append(life, episode{first: *e})
		}
	}
	return life
}

func (e episode) draw(began time.Duration, width int) draw.Block {
	const whoWidth = 8
	who, what := report.Describe(e.first)
	if e.first.Kind == runs.KindPublish {
		who, what = "broker", "took it from the producer"
	}
	label := draw.Join(draw.Dim.Textf("%7.3f  ", (e.first.At()-began).Seconds()), draw.Plain.Bold(who).Fit(whoWidth))
	width -= label.Width()

	said, told := e.first, draw.Plain.Wrap(strings.TrimPrefix(what, fmt.Sprintf("#%d ", e.first.Message.N)), width)
	switch e.first.Kind {
	case runs.KindDeliver:
		told = draw.Block{draw.Join(draw.Plain.Textf("attempt %s → ", report.Number(e.first.Attempt)), e.reply())}
	case runs.KindRepeat:
		said = *e.answer
		told = draw.Block{draw.Join(draw.Plain.Textf("%s, up to number %s → ", report.Count(e.count, "more attempt"), report.Number(said.Attempt)), draw.Bad.Bold(said.Verb))}
	}
	if len(told) == 0 {
		return nil
	}
	details := brokerSays(said)
	if beside := draw.Join(told[0], draw.Space(2), draw.Separate(draw.Space(2), details...)); len(told) == 1 && beside.Width() <= width {
		return draw.Block{beside}.Labelled(label)
	}
	return draw.Stack(told, draw.Flow(width-2, 2, details...).Indent(2)).Labelled(label)
}

func (e episode) reply() draw.Line {
	if e.answer == nil {
		return draw.Accent.Text("no answer so far")
	}
	verb := draw.Good.Bold(e.answer.Verb)
	if e.answer.Kind == runs.KindFail {
		verb = draw.Bad.Bold(e.answer.Verb)
	}
	if took := (e.answer.At() - e.first.At()).Milliseconds(); took > 0 {
		return draw.Join(verb, draw.Dim.Text(" after "+report.Lapse(took)))
	}
	return verb
}

// brokerSays lists an event's counters and headers.
func brokerSays(e runs.Event) (details []draw.Line) {
	for _, name := range slices.Sorted(maps.Keys(e.Counters)) {
		details = append(details, draw.Join(draw.Dim.Text(name+" "), draw.Warn.Text(report.Number(e.Counters[name]))))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		details = append(details, draw.Join(draw.Dim.Text(name+" "), draw.Plain.Text(e.Headers[name])))
	}
	return details
}
