package runview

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

// historyItem is one entry in a message's history. It is one of three things, by the kind of its event:
// a delivery with its answer, a stretch of a poison loop, or any other single event.
type historyItem struct {
	event runs.Event // the delivery, the loop's first repeat event, or the single event

	answer *runs.Event // for a delivery: its ack or its failure; nil while the handler runs

	lastRepeat *runs.Event // for a loop: its latest repeat event
	attempts   int         // for a loop: the number of attempts that its repeat events stand for
}

// historyOf collects the events that concern a message, and those that start a new pass over the messages.
func historyOf(message int, events runs.EventList) []historyItem {
	var history []historyItem
	unanswered := map[string]int{} // by consumer, the index in history of the delivery that it has yet to answer
	for _, event := range events.All() {
		concernsMessage := event.Message.Is(message) || slices.Contains(event.Held, message)
		if !concernsMessage && event.Kind != runs.KindPass {
			continue
		}

		delivery, awaitsAnswer := unanswered[event.Consumer]
		isAnswer := event.Kind == runs.KindAck || event.Kind == runs.KindFail
		switch {
		case isAnswer && awaitsAnswer:
			history[delivery].answer = new(event)
			delete(unanswered, event.Consumer)
		case event.Kind == runs.KindRepeat:
			history = addRepeat(history, new(event))
		case event.Kind == runs.KindDeliver:
			unanswered[event.Consumer] = len(history)
			history = append(history, historyItem{event: event})
		default:
			history = append(history, historyItem{event: event})
		}
	}
	return history
}

// addRepeat adds a repeat event, which sums up many failed attempts, to a history. It extends the last
// item if that is a loop on the same consumer, and otherwise starts a new one.
func addRepeat(history []historyItem, repeat *runs.Event) []historyItem {
	if len(history) > 0 {
		last := &history[len(history)-1]
		if last.event.Kind == runs.KindRepeat && last.event.Consumer == repeat.Consumer {
			last.lastRepeat = repeat
			last.attempts += repeat.Count
			return history
		}
	}
	return append(history, historyItem{event: *repeat, lastRepeat: repeat, attempts: repeat.Count})
}

// draw draws the item as its time since began, who acted, what happened, and the broker's counters and
// headers. Those go on the same row if they fit, and otherwise below.
func (h historyItem) draw(began time.Duration, width int) draw.Block {
	const (
		whoWidth     = 8
		detailIndent = 2
	)
	who, what := report.Describe(h.event)
	if h.event.Kind == runs.KindPublish {
		who = "broker"
		what = "took it from the producer"
	}
	seconds := (h.event.At() - began).Seconds()
	label := draw.Join(draw.Dim.Textf("%7.3f  ", seconds), draw.Plain.Bold(who).Fit(whoWidth))
	width -= label.Width()

	var text draw.Block
	details := brokerDetails(h.event)
	switch h.event.Kind {
	case runs.KindDeliver:
		text = draw.Block{h.deliveryText()}
	case runs.KindRepeat:
		text = draw.Block{h.loopText()}
		details = brokerDetails(*h.lastRepeat)
	default:
		// The whole history is about one message, so its number need not be repeated.
		what = strings.TrimPrefix(what, fmt.Sprintf("#%d ", h.event.Message.N))
		text = draw.Plain.Wrap(what, width)
	}

	oneRow := draw.Join(text[0], draw.Space(2), draw.Separate(draw.Space(2), details...))
	if len(text) == 1 && oneRow.Width() <= width {
		return draw.Block{oneRow}.Labelled(label)
	}
	detailRows := draw.Flow(width-detailIndent, 2, details...).Indent(detailIndent)
	return draw.Stack(text, detailRows).Labelled(label)
}

// deliveryText describes a delivery and its answer: "attempt 2 → nack after 30ms".
func (h historyItem) deliveryText() draw.Line {
	attempt := draw.Plain.Textf("attempt %s → ", report.Number(h.event.Attempt))
	if h.answer == nil {
		return draw.Join(attempt, draw.Accent.Text("no answer so far"))
	}
	tone := draw.Good
	if h.answer.Kind == runs.KindFail {
		tone = draw.Bad
	}
	text := draw.Join(attempt, tone.Bold(h.answer.Verb))
	if millis := (h.answer.At() - h.event.At()).Milliseconds(); millis > 0 {
		text = draw.Join(text, draw.Dim.Text(" after "+report.Lapse(millis)))
	}
	return text
}

// loopText describes a stretch of a loop: "900 more attempts, up to number 950 → nak".
func (h historyItem) loopText() draw.Line {
	attempts := report.Count(h.attempts, "more attempt")
	text := draw.Plain.Textf("%s, up to number %s → ", attempts, report.Number(h.lastRepeat.Attempt))
	return draw.Join(text, draw.Bad.Bold(h.lastRepeat.Verb))
}

// brokerDetails lists the counters and the headers that the broker sent with a message.
func brokerDetails(event runs.Event) []draw.Line {
	var details []draw.Line
	for _, name := range slices.Sorted(maps.Keys(event.Counters)) {
		count := report.Number(event.Counters[name])
		details = append(details, draw.Join(draw.Dim.Text(name+" "), draw.Warn.Text(count)))
	}
	for _, name := range slices.Sorted(maps.Keys(event.Headers)) {
		details = append(details, draw.Join(draw.Dim.Text(name+" "), draw.Plain.Text(event.Headers[name])))
	}
	return details
}
