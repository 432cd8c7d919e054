package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// filter narrows the consumers' panes. Words of one sort add up, and each sort narrows the others.
type filter struct {
	text      string
	messages  []int
	consumers []string // their names, or their readers'
	kinds     []string // verbs, or the keys of lineKinds
}

var lineKinds = map[string]func(runs.Line) bool{
	"failed":      func(l runs.Line) bool { return l.Failed },
	"redelivered": func(l runs.Line) bool { return l.Attempt > 1 },
}

// parseFilter knows the words that a run's events have, so that a slip is told and not shown as an empty pane.
func parseFilter(text string, plan runs.Plan, events []runs.Event) (filter, error) {
	f := filter{text: strings.TrimSpace(text)}
	consumers, kinds := vocabulary(events)
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' }) {
		is := func(known string) bool { return strings.EqualFold(known, word) }
		message, err := strconv.Atoi(strings.TrimPrefix(word, "#"))
		switch {
		case slices.ContainsFunc(consumers, is):
			f.consumers = append(f.consumers, consumers[slices.IndexFunc(consumers, is)])
		case slices.ContainsFunc(kinds, is):
			f.kinds = append(f.kinds, kinds[slices.IndexFunc(kinds, is)])
		case err != nil:
			return f, fmt.Errorf("this run has no %q; it has %s", word, strings.Join(slices.Concat(kinds, consumers), ", "))
		case message < plan.FirstMessage || message >= plan.FirstMessage+plan.Messages:
			return f, fmt.Errorf("this run has no #%d; it has #%d to #%d", message, plan.FirstMessage, plan.FirstMessage+plan.Messages-1)
		default:
			f.messages = append(f.messages, message)
		}
	}
	return f, nil
}

func vocabulary(events []runs.Event) (consumers, kinds []string) {
	learn := func(words *[]string, word string) {
		if word != "" && !slices.Contains(*words, word) {
			*words = append(*words, word)
		}
	}
	for _, e := range events {
		switch e.Kind {
		case runs.KindJoin:
			learn(&consumers, e.Consumer)
			learn(&consumers, e.Name)
		case runs.KindAck, runs.KindFail:
			learn(&kinds, e.Verb)
		}
	}
	return consumers, append(kinds, "failed", "redelivered")
}

func (f filter) passes(line runs.Line) bool {
	isKind := func(kind string) bool { return line.Verb == kind || lineKinds[kind] != nil && lineKinds[kind](line) }
	return line.Note == "" && (f.messages == nil || slices.Contains(f.messages, line.Message)) && (f.kinds == nil || slices.ContainsFunc(f.kinds, isKind))
}

func (f filter) lines(c *runs.Consumer) []runs.Line {
	if f.messages == nil && f.kinds == nil {
		return c.Lines
	}
	return slices.DeleteFunc(slices.Clone(c.Lines), func(line runs.Line) bool { return !f.passes(line) })
}

// consumers are those whose panes are shown.
func (p *panes) consumers() []*runs.Consumer {
	if p.filter.consumers == nil {
		return p.tally.Consumers
	}
	return slices.DeleteFunc(slices.Clone(p.tally.Consumers), func(c *runs.Consumer) bool {
		return !slices.Contains(p.filter.consumers, c.Name) && !slices.Contains(p.filter.consumers, c.Team)
	})
}

func (p *panes) show(f filter) { p.filter, p.prompt, p.focus, p.scroll = f, nil, 0, 0 }

// prompt is a filter that is being typed.
type prompt struct {
	draft string
	err   error
}

var promptKeys = []keyHint{{key: "enter", brief: "apply"}, {key: "esc", brief: "cancel"}}

func (p *panes) typeFilter(key string) {
	const longestFilter = 60
	switch p.prompt.err = nil; key {
	case "esc":
		p.prompt = nil
	case "enter":
		f, err := parseFilter(p.prompt.draft, p.tally.Plan, p.source.Since(0))
		if p.prompt.err = err; err == nil {
			p.show(f)
		}
	default:
		p.prompt.draft = typed(p.prompt.draft, key, longestFilter)
	}
}

// typed is a draft after a key.
func typed(draft, key string, longest int) string {
	if key == "space" {
		key = " "
	}
	switch {
	case key == "backspace":
		_, size := utf8.DecodeLastRuneInString(draft)
		return draft[:len(draft)-size]
	case utf8.RuneCountInString(key) == 1 && len(draft) < longest:
		return draft + key
	}
	return draft
}

func (p *panes) filterOrSettings(width int) draw.Block {
	label := draw.Dim.Text(" show only ")
	switch {
	case p.typing() && p.prompt.err != nil:
		return draw.Stack(draw.Block{draw.Join(label, draw.Accent.Bold(p.prompt.draft+"▏"))}, problem(p.prompt.err.Error(), width))
	case p.typing():
		entry := draw.Join(label, draw.Accent.Bold(p.prompt.draft+"▏"))
		return draw.Block{draw.FirstThatFits(width, draw.Join(entry, draw.Dim.Text("  such as #3, c1, ack, failed or redelivered")), entry)}
	case p.filter.text != "":
		return draw.Block{draw.Join(label, draw.Warn.Badge(p.filter.text), draw.Dim.Text("  esc shows all"))}
	}
	return draw.Block{p.settings.line(width)}
}
