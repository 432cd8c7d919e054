package cause

import "testing"

func TestTheQuickerConsumerFinishesFirst(t *testing.T) {
	j := newJournal("rabbitmq-quorum", "consumers=2 in-flight=10")
	j.publish(2)
	j.deliver("c1", 1)
	j.handle("c2", 2)
	j.ack("c1", 1)
	j.assertCauses(t, wanted{competingConsumers, order, []int{1}, "consumers=1", "c2 handled #2 before c1 was done"})
}

func TestTheHandlersOfOneWorkerCompeteToo(t *testing.T) {
	j := newJournal("bullmq", "in-flight=2 consumers=1")
	j.publish(2)
	j.deliver("c1", 1)
	j.handle("c1", 2)
	j.ack("c1", 1)
	j.assertCauses(t, wanted{competingConsumers, order, []int{1}, "in-flight=1", "With a concurrency of 2"})
}
