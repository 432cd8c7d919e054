package cause

import (
	"fmt"
	"maps"

	"ackscope/runs"
	"ackscope/runs/report"
)

const mostGroupsToTry = 1000

// oneAtATimeInGroup is a FIFO queue whose waiting messages are all in groups that other consumers are busy with.
var oneAtATimeInGroup = rule{
	name:     "one-at-a-time-in-group",
	symptoms: []symptom{idle, turns},
	fits:     subject.isShortOfGroups,
	explain: func(g group) explanation {
		first := g[0]
		keys := first.countKeys()
		said := explanation{
			why: fmt.Sprintf("A FIFO queue gives each message group to one consumer at a time. With %s for %s, %s.",
				report.Count(keys, "group"), report.Count(len(first.consumers), "consumer"), g.harm()),
			remedy: "more groups, such as one for each customer",
			price:  "There is no order between different groups.",
		}
		if keys >= len(first.consumers) {
			return said
		}
		groups := len(first.consumers)
		if first.symptom == idle && first.consumer == nil {
			// All had work, and waited behind slow messages. Any message that shares a group with one still would.
			groups = max(groups, min(first.tally.Published, mostGroupsToTry))
		}
		said.try = runs.Knobs{"keys": whole(groups)}
		if first.takesSeveralAtOnce() {
			maps.Copy(said.try, first.oneAtATime()) // or one receive would take several groups
			said.remedy += ", and one message a receive"
		}
		return said
	},
}

// isShortOfGroups is true with fewer groups than consumers. With more, the last groups can still leave consumers
// idle, unless each message has its own. Large batches would do the same, and have a rule of their own.
func (s subject) isShortOfGroups() bool {
	if !s.isFIFOQueue() {
		return false
	}
	groups := s.countKeys()
	return groups < len(s.consumers) || (groups < s.tally.Published && !s.takesSeveralAtOnce())
}

func (h *history) countKeys() int {
	keys := map[string]bool{}
	h.messages(func(number int) { keys[h.tally.Placement(number).Key] = true })
	return len(keys)
}
