package runview

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ackscope/runs"
	"ackscope/tui/internal/screen"
)

// InspectKey is the key with which other screens open an Inspector.
var InspectKey = screen.Bind("i").Hint("inspect").Describe("see the life of one message")

// The keys of the inspector.
var (
	otherMessageKey = screen.Horizontal.Hint("message").
			Describe("go to the message before or after (also h, l), or type its number")
	nextTroubledKey = screen.Bind("n").Hint("next in trouble").
			Describe("go to the next message that came twice or was not handled")
	leaveInspectorKey  = screen.Bind("esc", "enter", "i").Hint("back").Describe("go back")
	scrollHistoryKey   = screen.Vertical.Hint("scroll").Describe("scroll its life (also k, j, PgUp, PgDn, Home, End)")
	filterByMessageKey = screen.Bind("/").Hint("filter by it").
				Describe("go back, and show only this message in the panes")
)

// Inspector is the screen that shows one message: its state for each reader, and every event that
// concerns it up to the snapshot's time.
type Inspector struct {
	run   Snapshot
	back  screen.Screen // the screen that opened this one
	panes *panes        // that screen's panes, which can be filtered from here; nil if it has none

	message  int           // the number of the selected message
	history  []historyItem // what happened to that message
	typed    int           // the number that the latest keys spell, if they were digits; otherwise 0
	viewport screen.Viewport
}

// NewInspector returns an inspector that starts at the message most likely to be of interest: the one
// that has failed worst, the one that is meant to fail, or the first that is in trouble.
func NewInspector(run Snapshot, back screen.Screen) *Inspector {
	inspector := &Inspector{run: run, back: back}
	plan := run.Tally.Plan
	worst, anyFailed := worstFailure(run.Tally)
	switch {
	case anyFailed:
		inspector.selectMessage(worst.message)
	case plan.FailOn.Set:
		inspector.selectMessage(plan.FailOn.N)
	default:
		inspector.selectMessage(inspector.nextTroubled(plan.FirstMessage - 1))
	}
	return inspector
}

// newPanesInspector returns an inspector for a screen with panes. If those are filtered by message,
// it starts at the first message of the filter.
func newPanesInspector(shown *panes, back screen.Screen) *Inspector {
	inspector := NewInspector(shown.run, back)
	inspector.panes = shown
	if filtered := shown.filter.messages; filtered != nil {
		inspector.selectMessage(filtered[0])
	}
	return inspector
}

// selectMessage shows the message with the given number, or the nearest one that the run has.
func (in *Inspector) selectMessage(message int) {
	plan := in.run.Tally.Plan
	in.message = plan.FirstMessage + screen.Clamp(message-plan.FirstMessage, plan.Messages)
	in.history = historyOf(in.message, in.run.applied())
	in.viewport.Reset()
}

// nextTroubled returns the first message in trouble that follows the given one, and wraps around at the
// last message. If none is in trouble, it returns the given one.
func (in *Inspector) nextTroubled(after int) int {
	plan := in.run.Tally.Plan
	start := after + 1 - plan.FirstMessage
	for i := range plan.Messages {
		message := plan.FirstMessage + (start+i)%plan.Messages
		if isTroubled(in.run.Tally, message) {
			return message
		}
	}
	return after
}

// isTroubled reports whether a message was delivered more than once, or is anything other than handled or
// waiting, for any reader.
func isTroubled(tally *runs.Tally, message int) bool {
	redelivered := slices.ContainsFunc(tally.Pass().Readers, func(reader *runs.Reader) bool {
		return reader.Progress(message).Attempts > 1
	})
	return redelivered || worstState(tally, message) > statePending
}

// filterKey returns filterByMessageKey, which works only if the screen before this one has panes.
func (in *Inspector) filterKey() screen.Key { return filterByMessageKey.EnabledIf(in.panes != nil) }

// Keys implements screen.Screen.
func (in *Inspector) Keys() []screen.Key {
	return []screen.Key{otherMessageKey, nextTroubledKey, leaveInspectorKey, scrollHistoryKey, in.filterKey()}
}

// HandleKey implements screen.Screen.
func (in *Inspector) HandleKey(msg tea.KeyPressMsg) screen.Request {
	if screen.Digits.Matches(msg) {
		in.typeDigit(screen.Digit(msg))
		return nil
	}
	in.typed = 0
	switch {
	case otherMessageKey.Matches(msg):
		in.selectMessage(in.message + screen.Direction(msg))
	case nextTroubledKey.Matches(msg):
		in.selectMessage(in.nextTroubled(in.message))
	case scrollHistoryKey.Matches(msg):
		in.viewport.Scroll(screen.Rows(msg))
	case in.filterKey().Matches(msg):
		in.panes.setFilter(filter{text: fmt.Sprint("#", in.message), messages: []int{in.message}})
		return screen.Show{Screen: in.back}
	case leaveInspectorKey.Matches(msg):
		return screen.Show{Screen: in.back}
	}
	return nil
}

// typeDigit appends a digit to the number being typed, and selects that message. If the number would be
// past the last message, the digit starts a new number.
func (in *Inspector) typeDigit(digit int) {
	in.typed = in.typed*10 + digit
	if in.typed > lastMessage(in.run.Tally.Plan) {
		in.typed = digit
	}
	in.selectMessage(in.typed)
}
