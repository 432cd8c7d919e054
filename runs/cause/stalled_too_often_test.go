package cause

import (
	"testing"

	"ackscope/runs"
)

func TestAJobThatKillsItsWorkersIsFailedAsStalled(t *testing.T) {
	j := newJournal("bullmq", "limit=10 max-stalled=1 in-flight=1 on-fail=crash")
	j.publish(1)
	for range 2 {
		j.fail(1, verbCrash, 1)
		j.crash(1)
	}
	j.verdict(runs.Exhausted, "job stalled more than allowable limit", 1)
	j.assertCauses(t, wanted{stalledTooOften, deadLetter, []int{1}, "", "it gets 2 runs, whatever attempts says"})
}

func TestTheJobsBesideOneThatKillsItsWorkerStallToo(t *testing.T) {
	j := newJournal("bullmq", "limit=10 max-stalled=0 in-flight=2 on-fail=crash")
	j.publish(2)
	j.deliver("c1", 2)
	j.fail(1, verbCrash, 1)
	j.crash(1, 2)
	j.verdict(runs.Exhausted, "job stalled more than allowable limit", 1, 2)
	j.assertCauses(t, wanted{stalledTooOften, deadLetter, []int{1, 2}, "in-flight=1", "not only the one that killed it"})
}
