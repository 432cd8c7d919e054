package e2e

import (
	"os"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// appOnRabbitMQ consumes the queue orders, and a private queue that keeps getting heartbeats.
func appOnRabbitMQ(habit, address string) {
	if habit == "default-vhost" {
		address = address[:strings.LastIndex(address, "/")]
	}
	channel := must(must(amqp.Dial(address)).Channel())
	if habit == "expects-queue" {
		must(channel.Consume("orders", "", false, false, false, false, nil))
	}
	private := must(channel.QueueDeclare("", false, true, true, false, nil)).Name
	heartbeats := must(channel.Consume(private, "", true, false, false, false, nil))
	go func() {
		for {
			_ = channel.Publish("", private, false, false, amqp.Publishing{}) // the app may be ending
			<-heartbeats
			time.Sleep(200 * time.Millisecond)
		}
	}()

	declareOnRabbitMQ(habit, channel)
	sides := map[string]string{"delay-queue": "orders.DQ", "opaque-delay": "orders.DQ", "reads-dead-letters": "orders.dlq"}
	sides["gives-up-on-the-rest"] = "orders.dlq"
	if side := sides[habit]; side != "" {
		held := must(channel.Consume(side, "", false, false, false, false, nil))
		go func() {
			for m := range held {
				if habit == "opaque-delay" {
					continue // it holds the copy until a retry is due
				}
				if side == "orders.DQ" {
					time.Sleep(300 * time.Millisecond)
					must(0, channel.Publish("", "orders", false, false, amqp.Publishing{Body: m.Body}))
				}
				must(0, m.Ack(false))
			}
		}()
	}
	if habit == "one-at-a-start" {
		getOne(channel)
		return
	}
	failures := 0
	for m := range must(channel.Consume("orders", "", false, false, false, false, nil)) {
		hasGivenUp := habit == "gives-up-on-the-rest" && failures > 0
		if !hasGivenUp && charge(m.Body) == nil {
			must(0, m.Ack(habit == "multiple-ack"))
			continue
		}
		failures++
		failOnRabbitMQ(habit, channel, m, failures)
	}
}

// getOne answers one message, if there is any.
func getOne(channel *amqp.Channel) {
	m, hasMessage, err := channel.Get("orders", false)
	must(0, err)
	if hasMessage && charge(m.Body) == nil {
		must(0, m.Ack(false))
	} else if hasMessage {
		must(0, m.Reject(false))
	}
	must(0, channel.Close())
}

func declareOnRabbitMQ(habit string, channel *amqp.Channel) {
	declare := func(name string, arguments amqp.Table) {
		must(channel.QueueDeclare(name, true, false, false, false, arguments))
	}
	deadLettersTo := func(queue string) amqp.Table {
		return amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue}
	}
	declare("orders.dlq", nil)
	arguments := deadLettersTo("orders.dlq")
	switch habit {
	case "auto-delete":
		must(channel.QueueDeclare("orders", true, true, false, false, nil))
		return
	case "no-dead-letters":
		arguments = nil
	case "unbound-exchange":
		must(0, channel.ExchangeDeclare("dlx", "direct", true, false, false, false, nil))
		arguments = amqp.Table{"x-dead-letter-exchange": "dlx"}
	case "topic":
		arguments = amqp.Table{"x-dead-letter-exchange": "amq.direct"}
	case "short-ttl":
		declare("brief", amqp.Table{"x-message-ttl": 7000})
		arguments = deadLettersTo("brief")
	case "slow-cycle":
		later := deadLettersTo("orders")
		later["x-message-ttl"] = 3_600_000
		declare("later", later)
		arguments = deadLettersTo("later")
	case "expiring-copy":
		declare("later", deadLettersTo("orders"))
	case "delay-queue", "opaque-delay":
		declare("orders.DQ", nil)
	case "nack-to-limit", "crash-with-prefetch":
		arguments["x-queue-type"] = "quorum"
		arguments["x-delivery-limit"] = 1
	}
	declare("orders", arguments)
	if habit == "topic" {
		// Only a message that came with this key finds the dead-letter queue. The audit queue gets every message.
		declare("audit", nil)
		must(0, channel.QueueBind("orders", "order.created", "amq.topic", false, nil))
		must(0, channel.QueueBind("audit", "#", "amq.topic", false, nil))
		must(0, channel.QueueBind("orders.dlq", "order.created", "amq.direct", false, nil))
	}
}

func failOnRabbitMQ(habit string, channel *amqp.Channel, m amqp.Delivery, failures int) {
	copyTo := func(queue, expiration string) {
		must(0, channel.Publish("", queue, false, false, amqp.Publishing{Body: m.Body, Expiration: expiration}))
		must(0, m.Ack(false))
	}
	switch {
	case habit == "multiple-ack":
	case habit == "nack-to-limit":
		must(0, m.Nack(false, true))
	case habit == "crash-with-prefetch" || habit == "crash":
		time.Sleep(300 * time.Millisecond) // so that it holds the good messages too
		os.Exit(1)
	case habit == "opaque-delay":
		m.Body = []byte("encrypted")
		copyTo("orders.DQ", "")
	case habit == "copy-without-ack" && failures == 1:
		must(0, channel.Publish("", "orders", false, false, amqp.Publishing{Body: m.Body}))
	case habit == "expiring-copy":
		copyTo("later", "3600000")
	case habit == "delay-queue" && failures < 3:
		copyTo("orders.DQ", "")
	default:
		must(0, m.Reject(false))
	}
}
