package runview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ackscope/runs"
)

// The kinds of line that a filter can name besides the answers, such as "ack", that occur in the run.
const (
	kindFailed      = "failed"
	kindRedelivered = "redelivered"
)

// filter selects which consumers have a pane, and which lines those show. The zero value selects all.
//
// The user types it as words, such as "#3 #4 c1 failed". A line must match one word from each category
// that has any: here it must be about message 3 or 4, be in the pane of c1, and have failed.
type filter struct {
	text      string   // as it was typed
	messages  []int    // message numbers
	consumers []string // names of consumers or of their readers
	kinds     []string // answers, kindFailed or kindRedelivered
}

// parseFilter parses the words of a filter, in any letter case. A word that does not occur in the run's
// events is an error, so that a typing mistake is reported and does not just leave the panes empty.
func parseFilter(text string, plan runs.Plan, events runs.EventList) (filter, error) {
	parsed := filter{text: strings.TrimSpace(text)}
	consumers, kinds := filterWords(events)
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || r == ',' }

	for _, word := range strings.FieldsFunc(text, isSeparator) {
		if consumer, found := findFold(consumers, word); found {
			parsed.consumers = append(parsed.consumers, consumer)
			continue
		}
		if kind, found := findFold(kinds, word); found {
			parsed.kinds = append(parsed.kinds, kind)
			continue
		}
		message, err := strconv.Atoi(strings.TrimPrefix(word, "#"))
		if err != nil {
			known := strings.Join(slices.Concat(kinds, consumers), ", ")
			return filter{}, fmt.Errorf("this run has no %q; it has %s", word, known)
		}
		if message < plan.FirstMessage || message > lastMessage(plan) {
			known := fmt.Sprintf("#%d to #%d", plan.FirstMessage, lastMessage(plan))
			return filter{}, fmt.Errorf("this run has no #%d; it has %s", message, known)
		}
		parsed.messages = append(parsed.messages, message)
	}
	return parsed, nil
}

// filterWords returns the consumer names and the kinds of line that a filter can use for these events.
func filterWords(events runs.EventList) (consumers, kinds []string) {
	for _, event := range events.All() {
		switch event.Kind {
		case runs.KindJoin:
			consumers = appendNew(consumers, event.Consumer)
			consumers = appendNew(consumers, event.Name) // the name of its reader
		case runs.KindAck, runs.KindFail:
			kinds = appendNew(kinds, event.Verb)
		}
	}
	return consumers, append(kinds, kindFailed, kindRedelivered)
}

// appendNew appends a word unless it is empty or already there.
func appendNew(words []string, word string) []string {
	if word == "" || slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}

// findFold returns the first of the known words that equals word, ignoring case.
func findFold(known []string, word string) (match string, found bool) {
	for _, candidate := range known {
		if strings.EqualFold(candidate, word) {
			return candidate, true
		}
	}
	return "", false
}

// isActive reports whether the user has set a filter.
func (f filter) isActive() bool { return f.text != "" }

// selectConsumers returns the consumers that get a pane.
func (f filter) selectConsumers(all []*runs.Consumer) []*runs.Consumer {
	if f.consumers == nil {
		return all
	}
	var selected []*runs.Consumer
	for _, consumer := range all {
		if slices.Contains(f.consumers, consumer.Name) || slices.Contains(f.consumers, consumer.Team) {
			selected = append(selected, consumer)
		}
	}
	return selected
}

// selectLines returns the lines that a consumer's pane shows.
func (f filter) selectLines(all []runs.Line) []runs.Line {
	if f.messages == nil && f.kinds == nil {
		return all
	}
	var selected []runs.Line
	for _, line := range all {
		isDelivery := line.Note == ""
		if isDelivery && f.matchesMessage(line) && f.matchesKind(line) {
			selected = append(selected, line)
		}
	}
	return selected
}

func (f filter) matchesMessage(line runs.Line) bool {
	return f.messages == nil || slices.Contains(f.messages, line.Message)
}

func (f filter) matchesKind(line runs.Line) bool {
	switch {
	case f.kinds == nil || slices.Contains(f.kinds, line.Verb):
		return true
	case line.Failed && slices.Contains(f.kinds, kindFailed):
		return true
	}
	return line.Attempt > 1 && slices.Contains(f.kinds, kindRedelivered)
}
