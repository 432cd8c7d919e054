package connect_test

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"ackscope/brokers/brokertest"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newConnector(t *testing.T, choices connect.Choices) *connect.Connector {
	t.Helper()
	connector := connect.New(choices, lab.Lab{StateDir: t.TempDir()})
	t.Cleanup(func() {
		if err := connector.Close(); err != nil {
			t.Error(err)
		}
	})
	return connector
}

func TestEmbeddedBrokersConform(t *testing.T) {
	connector := newConnector(t, connect.Choices{})
	for _, setup := range connector.Setups() {
		if setup.Product == "NATS" {
			t.Run(setup.Name, func(t *testing.T) { brokertest.Run(t, connector, setup) })
		}
	}
}

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		name    string
		choices connect.Choices
		product string
		source  runs.Origin
		err     string
	}{
		{name: "NATS needs nothing", product: "NATS", source: runs.Embedded},
		{name: "an address is remote", choices: connect.Choices{Kafka: "127.0.0.1:9092"}, product: "Kafka", source: runs.Remote},
		{name: "a lab that is down", choices: connect.Choices{RabbitMQ: "lab"}, product: "RabbitMQ", err: "ackscope lab up rabbitmq"},
		{name: "the lab has no NATS", choices: connect.Choices{NATS: "lab"}, product: "NATS", err: "--nats embedded"},
	} {
		t.Run(c.name, func(t *testing.T) {
			connector := newConnector(t, c.choices)
			for _, setup := range connector.Setups() {
				if setup.Product != c.product {
					continue
				}
				broker, err := connector.Locate(setup)
				if broker.Source != c.source || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
					t.Errorf("%s: got %+v, %v", setup.Name, broker, err)
				}
			}
		})
	}
}
