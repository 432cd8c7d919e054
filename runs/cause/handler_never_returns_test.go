package cause

import (
	"testing"

	"ackscope/runs"
)

func TestAHungHandlerKeepsItsPlaceInTheWorker(t *testing.T) {
	j := newJournal("bullmq", "in-flight=1 on-fail=hang")
	j.publish(2)
	j.fail(1, runs.VerbHang, 1)
	j.assertCauses(t, wanted{handlerNeverReturns, block, []int{2}, "on-fail=throw", "goes on renewing the lock"})
}
