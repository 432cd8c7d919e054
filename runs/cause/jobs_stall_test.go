package cause

import (
	"testing"
)

func TestAWatchedQueueWhoseJobsStall(t *testing.T) {
	j := newWatch("bullmq", warnsOfStalledJobs, "Jobs are stalling: 2 stalls during the watch.")
	j.assertCauses(t, wanted{jobsStall, duplicate, nil, "", "blocks the event loop"})
}
