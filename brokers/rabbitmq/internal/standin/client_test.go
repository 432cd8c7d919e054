package standin

import (
	"maps"
	"strconv"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"go.uber.org/goleak"

	"ackscope/brokers/rabbitmq/internal/queue"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// client is a real AMQP client on a fresh server.
type client struct {
	*testing.T
	server  *Server
	conn    *amqp.Connection
	channel *amqp.Channel
}

func startClient(t *testing.T, rules queue.Rules) *client {
	t.Helper()
	server, err := Start("4.x", rules)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	c := &client{T: t, server: server}
	c.conn, c.channel = c.dial()
	return c
}

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) dial() (*amqp.Connection, *amqp.Channel) {
	c.Helper()
	conn, err := amqp.Dial(c.server.Address())
	c.must(err)
	c.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	c.must(err)
	return conn, channel
}

func (c *client) declare(name, kind string, more amqp.Table) {
	c.Helper()
	arguments := amqp.Table{"x-queue-type": kind}
	maps.Copy(arguments, more)
	_, err := c.channel.QueueDeclare(name, true, false, false, false, arguments)
	c.must(err)
}

func (c *client) publish(name string, count int) {
	c.Helper()
	c.must(c.channel.Confirm(false))
	for i := range count {
		confirm, err := c.channel.PublishWithDeferredConfirm("", name, false, false, amqp.Publishing{Body: []byte(strconv.Itoa(i))})
		if c.must(err); !confirm.Wait() {
			c.Fatal("a message was not confirmed")
		}
	}
}

// consumer has a connection of its own, with one channel.
type consumer struct {
	client     *client
	name       string
	conn       *amqp.Connection
	channel    *amqp.Channel
	deliveries <-chan amqp.Delivery
	taken      uint64
}

func (c *client) subscribe(name string, prefetch int, arguments amqp.Table) *consumer {
	c.Helper()
	s := &consumer{client: c, name: name}
	s.conn, s.channel = c.dial()
	c.must(s.channel.Qos(prefetch, 0, false))
	var err error
	s.deliveries, err = s.channel.Consume(name, "", false, false, false, false, arguments)
	c.must(err)
	return s
}

// next returns false when no delivery is coming. It asks the server, so that no test waits for a silence.
func (s *consumer) next() (amqp.Delivery, bool) {
	_, err := s.channel.QueueDeclarePassive(s.name, true, false, false, false, nil)
	s.client.must(err)
	if s.sent() == s.taken {
		return amqp.Delivery{}, false
	}
	s.taken++
	return <-s.deliveries, true
}

func (s *consumer) sent() uint64 {
	server := s.client.server
	server.mu.Lock()
	defer server.mu.Unlock()
	for c := range server.connections {
		if c.socket.RemoteAddr().String() == s.conn.LocalAddr().String() {
			return c.channels[1].lastTag
		}
	}
	return 0
}

// drain answers all that comes, and returns the numbers.
func (s *consumer) drain(answer func(amqp.Delivery) error) (numbers []int) {
	for d, ok := s.next(); ok; d, ok = s.next() {
		numbers = append(numbers, number(d))
		s.client.must(answer(d))
	}
	return numbers
}
