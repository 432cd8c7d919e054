package cause

import (
	"testing"

	"ackscope/runs"
)

func TestABatchThatIsReleasedWholeIsDeadLetteredWhole(t *testing.T) {
	j := newJournal("sqs-fifo", "limit=3 in-flight=10 on-fail=release-batch")
	j.publish(3)
	j.fail(1, verbReleaseBatch, 3)
	j.verdict(runs.DeadLettered, "read back from the dead-letter queue", 1, 2, 3)
	j.assertCauses(t,
		wanted{releasedWithBatch, deadLetter, []int{2, 3}, "in-flight=1", "no handler ever had them"},
		wanted{limitReached, deadLetter, []int{1}, "", "It is in the dead-letter queue."},
	)
}
