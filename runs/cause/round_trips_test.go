package cause

import (
	"testing"
	"time"
)

func TestAConsumerIsIdleWhileItsReceiveIsUnderWay(t *testing.T) {
	j := newJournal("sqs-standard", "consumers=2 in-flight=1")
	j.publish(4)
	j.deliver("c1", 1)
	j.wait(2 * time.Second)
	j.deliver("c2", 2)
	j.ack("c1", 1)
	j.ack("c2", 2)
	j.handle("c1", 3, 4)
	j.assertCauses(t, wanted{roundTrips, idle, nil, "", "A receive batch above 1"})
}
