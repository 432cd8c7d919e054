package cause

import (
	"testing"

	"ackscope/runs"
)

func TestATTLRemovesWhatWaits(t *testing.T) {
	j := newJournal("rabbitmq-classic", "ttl=300ms")
	j.publish(2)
	j.handle("c1", 1)
	j.verdict(runs.DeadLettered, "it was read back with reason expired", 2)
	j.assertCauses(t, wanted{messageTTL, deadLetter, []int{2}, "ttl=none", "TTL of 300ms"})
}

func TestSQSRemovesWhatOutlastsItsRetention(t *testing.T) {
	j := newJournal("sqs-standard", "ttl=1m")
	j.publish(1)
	j.verdict(runs.Expired, "the queue is empty, and it was older than the MessageRetentionPeriod of 1m", 1)
	j.assertCauses(t, wanted{messageTTL, loss, []int{1}, "ttl=default", "longer than its TTL of 1m"})
}
