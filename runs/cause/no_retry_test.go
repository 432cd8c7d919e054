package cause

import (
	"testing"

	"ackscope/runs"
)

func TestOneErrorEndsAJobWithDefaultOptions(t *testing.T) {
	j := newJournal("bullmq", "limit=1 fail-times=1")
	j.publish(1)
	j.fail(1, verbThrow, 1)
	j.verdict(runs.Exhausted, "it is in the failed set", 1)
	j.assertCauses(t, wanted{noRetry, deadLetter, []int{1}, "limit=3", "only if its producer has set attempts"})
}

func TestMoreAttemptsAreNotTriedForAJobThatAlwaysFails(t *testing.T) {
	j := newJournal("bullmq", "limit=1 fail-times=always")
	j.publish(1)
	j.fail(1, verbThrow, 1)
	j.verdict(runs.Exhausted, "it is in the failed set", 1)
	j.assertCauses(t, wanted{noRetry, deadLetter, []int{1}, "", "The remedy is more attempts"})
}
