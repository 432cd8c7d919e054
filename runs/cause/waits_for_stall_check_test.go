package cause

import (
	"testing"
	"time"
)

func TestAJobWaitsForTheCheckAfterItsWorkerDies(t *testing.T) {
	j := newJournal("bullmq", "ack-timeout=default stalled-interval=default")
	j.publish(1)
	j.deliver("c1", 1)
	j.crash(1)
	j.wait(time.Minute)
	j.handle("c1", 1)
	const try = "ack-timeout=500ms stalled-interval=250ms"
	j.assertCauses(t, wanted{waitsForStallCheck, wait, []int{1}, try, "two checks for stalls"})
}
