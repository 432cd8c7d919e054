package cause

import (
	"testing"
	"time"
)

func TestAFailedMessageBlocksOnlyItsOwnGroup(t *testing.T) {
	j := newJournal("sqs-fifo", "limit=default fail-times=always retry-delay=1s")
	j.publishTo(0, "a", 2)
	j.publishTo(0, "b", 1)
	j.fail(1, "release", 4)
	j.assertCauses(t, wanted{groupBlocked, block, []int{2}, "limit=2", "#1 had failed, so #2 was held up"})
}

func TestAGroupWaitsOutTheDelayOfARelease(t *testing.T) {
	j := newJournal("sqs-fifo", "limit=default fail-times=1 retry-delay=5s")
	j.publish(2)
	j.fail(1, "release", 1)
	j.wait(5 * time.Second)
	j.handle("c1", 1, 2)
	j.assertCauses(t, wanted{groupBlocked, wait, []int{2}, "retry-delay=none", "#2 waited 5.0s"})
}

func TestNoDelayIsNoRemedyWhereThereIsNone(t *testing.T) {
	j := newJournal("sqs-fifo", "limit=default fail-times=9 retry-delay=none")
	j.publish(2)
	j.fail(1, "release", 2)
	j.assertCauses(t, wanted{groupBlocked, block, []int{2}, "", "was held up. That lasts until it succeeds"})
}
