package cause

import (
	"testing"
)

func TestAStandardQueueNeedsNoReasonToBreakTheOrder(t *testing.T) {
	j := newJournal("sqs-standard", "in-flight=1")
	j.publish(2)
	j.handle("c1", 2, 1)
	j.assertCauses(t, wanted{noOrderPromised, order, []int{1}, "", "as in sqs-fifo"})
}
