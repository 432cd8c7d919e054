package cause

import (
	"testing"
	"time"
)

func TestOneGroupMakesConsumersTakeTurns(t *testing.T) {
	j := newJournal("sqs-fifo", "consumers=2 in-flight=1 keys=1")
	j.publish(6)
	j.work("c1", time.Second, 1, 2, 3)
	j.work("c2", time.Second, 4, 5, 6)
	j.assertCauses(t, wanted{oneAtATimeInGroup, turns, nil, "keys=2", "With 1 group for 2 consumers"})
}
