package cause

import (
	"testing"
	"time"
)

func TestABlockedEventLoopRunsAJobTwice(t *testing.T) {
	j := newJournal("bullmq", "handler=blocking ack-timeout=1s consumers=2")
	j.publish(1)
	j.deliver("c1", 1)
	j.wait(3 * time.Second)
	j.handle("c2", 1)
	j.ack("c1", 1)
	j.assertCauses(t, wanted{blockedEventLoop, duplicate, []int{1}, "handler=async", "The lock of 1.0s lapsed"})
}
