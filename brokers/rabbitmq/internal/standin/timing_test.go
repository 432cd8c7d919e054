package standin

import (
	"errors"
	"slices"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/rabbitmq/internal/queue"
)

func TestOnly43LetsOthersPassADelayedRetry(t *testing.T) {
	for rules, want := range map[queue.Rules][]int{queue.Rules42: {0, 0, 1, 2}, queue.Rules43: {0, 1, 2}} {
		c := startClient(t, rules)
		c.declare("work", "quorum", amqp.Table{"x-delayed-retry-type": "all", "x-delayed-retry-min": 3_600_000})
		c.publish("work", 3)
		got := c.subscribe("work", 1, nil).drain(func(d amqp.Delivery) error {
			if number(d) == 0 && !d.Redelivered {
				return d.Reject(true)
			}
			return ack(d)
		})
		depth, err := c.channel.QueueDeclarePassive("work", true, false, false, false, nil)
		if c.must(err); !slices.Equal(got, want) || depth.Messages != 0 {
			t.Errorf("%+v: got %v and a depth of %d, want %v and 0", rules, got, depth.Messages, want)
		}
	}
}

// timedOut returns a consumer that holds the one message, and a delivery of that message to the next consumer.
func timedOut(c *client) (slow *consumer, held, again amqp.Delivery, closed chan *amqp.Error) {
	c.declare("work", "quorum", amqp.Table{"x-consumer-timeout": 200})
	slow = c.subscribe("work", 1, nil)
	closed = slow.channel.NotifyClose(make(chan *amqp.Error, 1))
	c.publish("work", 1)
	held = <-slow.deliveries
	if _, open := <-slow.deliveries; open {
		c.Fatal("the subscription outlived the timeout")
	}
	return slow, held, <-c.subscribe("work", 1, nil).deliveries, closed
}

func TestOn42ATimeoutClosesTheChannelAndCounts(t *testing.T) {
	_, held, again, closed := timedOut(startClient(t, queue.Rules42))
	if reason := <-closed; reason.Code != amqp.PreconditionFailed || !header(again, "x-delivery-count").Is(1) || !errors.Is(ack(held), amqp.ErrClosed) {
		t.Errorf("closed with %v, and the redelivery has %v", reason, again.Headers)
	}
}

func TestOn43ATimeoutCancelsTheConsumerAndDoesNotCount(t *testing.T) {
	c := startClient(t, queue.Rules43)
	slow, held, again, _ := timedOut(c)
	if header(again, "x-delivery-count").Set || !header(again, "x-acquired-count").Is(1) {
		t.Errorf("the redelivery has %v", again.Headers)
	}
	// The late ack is accepted, and removes nothing.
	c.must(ack(held))
	_, err := slow.channel.QueueDeclarePassive("work", true, false, false, false, nil)
	c.must(errors.Join(err, again.Reject(true)))
	if third := <-c.subscribe("work", 1, nil).deliveries; number(third) != 0 {
		t.Errorf("got %q", third.Body)
	}
}
