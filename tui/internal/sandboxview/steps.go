package sandboxview

import (
	"cmp"
	"fmt"
	"slices"

	"ackscope/internal/sandbox"
	"ackscope/runs"
)

// This file turns keys into steps, in the words of scenario files.

var (
	publish       = sandbox.Line("publish")
	publishPoison = sandbox.Line("publish poison")
	answer        = sandbox.Line("answer")
	rewind        = sandbox.Line("rewind")
	fix           = sandbox.Line("fix")
)

// readerNames are given in turn to the readers that the user adds.
var readerNames = []string{"billing", "audit", "search", "backup"}

func addReader(earlier int) sandbox.Step {
	name := fmt.Sprint("reader", earlier+1)
	if earlier < len(readerNames) {
		name = readerNames[earlier]
	}
	return sandbox.Line("start reader=" + name)
}

// addConsumer brings back one that has gone, or else adds one to the reader of the selected consumer.
func addConsumer(selected int) sandbox.Step {
	return func(side *sandbox.Side) string {
		tally := runs.EventsOf(side).Fold()
		consumer := selectedIn(tally, selected)
		if gone := slices.IndexFunc(tally.Consumers, hasGone); gone >= 0 {
			consumer = tally.Consumers[gone]
		}
		if consumer != nil && consumer.Team != "" {
			return "start reader=" + consumer.Team
		}
		return "start"
	}
}

// hasGone is false of a consumer that restarts by itself.
func hasGone(c *runs.Consumer) bool { return c.Left == runs.LeftAway || c.Left == runs.LeftStopped }

// toSelected is a stop or a crash of the selected consumer.
// If all are away it names the first, so that the run says why not.
func toSelected(action string, selected int) sandbox.Step {
	return func(side *sandbox.Side) string {
		consumer := cmp.Or(selectedOn(side, selected), &runs.Consumer{Name: "c1"})
		return action + " consumer=" + consumer.Name
	}
}

// selectedOn goes by the side's whole journal, which may be ahead of the screen.
func selectedOn(side *sandbox.Side, selected int) *runs.Consumer {
	return selectedIn(runs.EventsOf(side).Fold(), selected)
}

// selectedIn returns one of the consumers that are not away, or nil if there is none.
func selectedIn(tally *runs.Tally, selected int) *runs.Consumer {
	isAway := func(c *runs.Consumer) bool { return c.Left == runs.LeftAway }
	present := slices.DeleteFunc(slices.Clone(tally.Consumers), isAway)
	if len(present) == 0 {
		return nil
	}
	return present[(selected%len(present)+len(present))%len(present)]
}
