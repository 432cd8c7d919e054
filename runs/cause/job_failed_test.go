package cause

import (
	"testing"

	"ackscope/runs"
)

func TestAWatchTellsWhyAJobHasFailed(t *testing.T) {
	j := newJournal("bullmq", "")
	j.plan.Observed = true
	j.plan.Open = true
	j.publish(1)
	j.fail(1, "fail", 1)
	j.verdict(runs.Exhausted, `it has failed, with the reason "no such user"`, 1)
	j.assertCauses(t, wanted{jobFailed, deadLetter, []int{1}, "", "no such user"})
}
