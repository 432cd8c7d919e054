package own

import (
	"strings"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// Each case changes one thing in the evidence of a pass.
func TestOnlyCompleteEvidencePasses(t *testing.T) {
	for _, c := range []struct {
		change          func(*evidence)
		verdict, reason string
	}{
		{func(*evidence) {}, runs.Passed, "dead-lettered after 6 attempts, and all 10 good messages were handled"},
		{func(e *evidence) { e.restarts, e.lastExit = 10, "exit 1" }, runs.Passed, "Caution: its command ended 10 times (exit 1)"},
		{func(e *evidence) { e.attended = false }, runs.Inconclusive, "never attached"},
		{func(e *evidence) { e.fate = runs.Looping }, runs.Failed, "was answered with reject"},
		{func(e *evidence) { e.fate, e.verbs = runs.Looping, []string{witness.VerbTakenBack} }, runs.Failed, "before the consumer timeout"},
		{func(e *evidence) { e.copies, e.attempts, e.settled = 60, 61, false }, runs.Failed, "publishes copies"},
		{func(e *evidence) { e.copies, e.settled = 1, false }, runs.Inconclusive, "had not come to rest"},
		{func(e *evidence) { e.copies, e.revived = 3, true }, runs.Inconclusive, "published it again after that"},
		{func(e *evidence) { e.foreign = 1 }, runs.Inconclusive, "1 message that the check did not publish"},
		{func(e *evidence) { e.fate = runs.Dropped }, runs.Failed, "silently dropped after 6 attempts"},
		{func(e *evidence) { e.verbs = []string{witness.VerbAutoAck} }, runs.Failed, "with auto-ack"},
		{func(e *evidence) { e.lost, e.lostTo = []int{7, 8, 9}, runs.DeadLettered }, runs.Failed, "#7-9 ended dead-lettered"},
		{func(e *evidence) { e.fate = runs.Handled }, runs.Inconclusive, "acknowledged the poison"},
		{func(e *evidence) { e.fate = runs.Unknown }, runs.Inconclusive, "fate is unknown"},
		{func(e *evidence) { e.fate = runs.Pending }, runs.Failed, "the poison blocks"},
		{func(e *evidence) { e.fate, e.atWork = runs.Pending, true }, runs.Inconclusive, "still at work"},
		{func(e *evidence) { e.waiting = []int{9} }, runs.Failed, "#9 were not handled"},
		{func(e *evidence) { e.doubt = "the counts differ" }, runs.Inconclusive, "but the counts differ"},
		{func(e *evidence) { e.settled = false }, runs.Inconclusive, "had not come to rest"},
		{func(e *evidence) { e.caveat = brokers.Caveat{Unsafe: true, Text: "until 4.3"} }, runs.Failed, "until 4.3"},
	} {
		e := evidence{budget: time.Minute, goods: 10, tolerated: 50, settled: true, attended: true, fate: runs.DeadLettered, attempts: 6, verbs: []string{"reject"}}
		c.change(&e)
		if verdict, reason := e.judge(); verdict != c.verdict || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: %s; want %s with %q", verdict, reason, c.verdict, c.reason)
		}
	}
}
