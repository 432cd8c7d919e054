package cause

import (
	"testing"
)

func TestARetryOfBullMQJoinsTheBack(t *testing.T) {
	j := newJournal("bullmq", "in-flight=1 limit=5")
	j.publish(2)
	j.fail(1, verbThrow, 1)
	j.handle("c1", 2, 1)
	j.assertCauses(t, wanted{retryJoinsTheBack, order, []int{1}, "", "even with one worker"})
}
