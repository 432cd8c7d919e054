package picture

import (
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
	"ackscope/runs/report"
)

func (v view) consumersOf(reader *runs.Reader) (consumers []Consumer) {
	isDone := func(message int) bool { return reader.Progress(message).Resolved() && !reader.OwedAgain(message) }
	for _, member := range reader.Members() {
		hand := v.of[member.Name]
		if hand == nil {
			continue
		}
		// A broker that takes back what a consumer holds also cancels that consumer, which never gets to the rest.
		isCancelled := func(message int) bool { return v.requeues && v.isStale(hand, message) }
		c := Consumer{
			Name:       member.Name,
			Team:       member.Team,
			Present:    member.Attached,
			Prefetched: v.messages(slices.DeleteFunc(slices.Clone(hand.prefetched), isCancelled)),
			Unanswered: v.messages(slices.DeleteFunc(slices.Clone(hand.unanswered), isDone)),
		}
		if hand.working.Set {
			c.Working = new(v.message(hand.working.N))
		}
		c.Status, c.Level = v.statusOf(reader, member, hand)
		if partitions := namePartitions(member.Partitions); v.Tally.Plan.Partitions > 1 && c.Present && partitions != "" {
			c.Status += ", on " + partitions
		}
		consumers = append(consumers, c)
	}
	return consumers
}

func (v view) statusOf(reader *runs.Reader, member *runs.Consumer, hand *hand) (string, Level) {
	switch {
	case hand.left == runs.LeftAway:
		return "left", Warn
	case hand.left == runs.LeftStopped:
		return "halted", Bad
	case hand.left == runs.LeftEvicted:
		return "put out by the broker", Bad
	case hand.left != "":
		return hand.left, Bad
	case member.Hung:
		return "hangs", Bad
	case len(member.Paused) > 0:
		return "has paused " + namePartitions(member.Paused), Bad
	case hand.working.Set && v.isStale(hand, hand.working.N) && reader.Rules.Offsets:
		return fmt.Sprint("has lost p", v.Tally.Placement(hand.working.N).Partition), Warn
	case hand.working.Set && v.isStale(hand, hand.working.N):
		return "too slow: timed out", Warn
	case reader.Rules.Concurrency > 1 && len(hand.prefetched) > 0:
		return fmt.Sprintf("working on %d at once", 1+len(hand.prefetched)), Active
	case hand.working.Set && hand.attempt > 1:
		return "attempt " + report.Number(hand.attempt), Warn
	case hand.working.Set:
		return "working", Active
	case reader.Rules.Offsets && hand.crashedAt > 0 && len(member.Partitions) == 0 && v.awaitsSession(hand):
		return "restarted: waits to join", Warn
	case member.Assigned && len(member.Partitions) == 0:
		return "idle: no partition", Warn
	case len(hand.handled) == 0:
		return "has done nothing", Quiet
	}
	return "has done " + briefly(hand.handled), Quiet
}

// awaitsSession reports whether the group may still be waiting for the member that crashed.
func (v view) awaitsSession(crashed *hand) bool { return v.Now < crashed.crashedAt+v.sessionTimeout() }

// namesOf writes "#3", "#3 and #5" or, for more, the same as briefly.
func namesOf(messages []int) string {
	if distinct := slices.Compact(slices.Sorted(slices.Values(messages))); len(distinct) == 2 {
		return fmt.Sprintf("#%d and #%d", distinct[0], distinct[1])
	}
	return briefly(messages)
}

// briefly names some messages, or counts them if that would be long.
func briefly(messages []int) string {
	const longest = 12
	distinct := slices.Compact(slices.Sorted(slices.Values(messages)))
	if ranges := report.Ranges(distinct); len(ranges) <= longest {
		return "#" + ranges
	}
	return report.Count(len(distinct), "message")
}

func namePartitions(partitions []int) string {
	const mostNamed = 3
	if len(partitions) > mostNamed {
		return report.Count(len(partitions), "partition")
	}
	var names []string
	for _, partition := range partitions {
		names = append(names, fmt.Sprint("p", partition))
	}
	return strings.Join(names, " ")
}
