package connect_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
)

func TestAFlagBeatsTheEnvironmentAndAnErrorNamesWhatWasGiven(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for name, text := range map[string]string{
		"a.conf": "bootstrap.servers=a:1", "b.conf": "bootstrap.servers=b:1",
		"none.conf": "acks=all", "bad.conf": "security.protocol=X",
		filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "nats", "context", "c.json"): `{"url": "nats://c:1"}`,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	flagsOf := func(text string) connect.Flags {
		flags := connect.Flags{}
		for pair := range strings.FieldsSeq(text) {
			name, value, _ := strings.Cut(pair, "=")
			flags[name] = value
		}
		return flags
	}
	for _, c := range []struct{ product, flags, environment, want string }{
		{"Kafka", "kafka=f:1", "kafka=e:1", "f:1"},
		{"Kafka", "kafka=f:1", "kafka-config=a.conf", "f:1"},
		{"Kafka", "kafka-config=a.conf", "kafka=e:1", "a:1"},
		{"Kafka", "kafka-config=a.conf", "kafka=embedded", "a:1"},
		{"Kafka", "kafka-config=a.conf", "kafka=b.conf", "a:1"},
		{"Kafka", "kafka=a.conf", "kafka-config=b.conf", "a:1"},
		{"Kafka", "kafka-config=none.conf", "kafka=e:1", "e:1"},
		{"Kafka", "", "kafka=e:1 kafka-config=a.conf", "e:1"},
		{"NATS", "nats-context=c", "nats=nats://e:1", "nats://c:1"},

		{"Kafka", "kafka=none.conf", "", "--kafka none.conf: it names no broker"},
		{"Kafka", "kafka=f:1 kafka-config=none.conf", "", "f:1"},
		{"Kafka", "kafka-config=bad.conf", "kafka=e:1", "--kafka-config bad.conf: security.protocol"},
		{"Kafka", "kafka=bad.conf", "", "--kafka bad.conf: security.protocol"},
		{"Kafka", "", "kafka=bad.conf", "ACKSCOPE_KAFKA bad.conf: security.protocol"},
		{"Kafka", "kafka=f:1", "kafka-config=bad.conf", "ACKSCOPE_KAFKA_CONFIG bad.conf: security.protocol"},
		{"Kafka", "kafka-config=none.conf", "kafka=e", "ACKSCOPE_KAFKA: not a Kafka address"},
		{"Kafka", "", "kafka=embedded:1", "ACKSCOPE_KAFKA embedded:1: the embedded forms"},
		{"NATS", "nats-context=d", "", "--nats-context: there is no NATS context"},
		{"NATS", "", "nats-context=d", "ACKSCOPE_NATS_CONTEXT: there is no NATS context"},
		{"NATS", "nats=context:d", "", "--nats: there is no NATS context"},
		{"RabbitMQ", "rabbitmq=f:1", "rabbitmq-management=ftp://e", "ACKSCOPE_RABBITMQ_MANAGEMENT: it is no address"},
		{"RabbitMQ", "rabbitmq=pyamqp://me:x@f//;pyamqp://me:x@g//", "", "pyamqp://f//,pyamqp://g//"},
		{"RabbitMQ", "rabbitmq=f:1?cacertfile=ca.pem", "", "--rabbitmq: it has an option for TLS"},
		{"RabbitMQ", "rabbitmq=f:1 rabbitmq-management=f?cacertfile=a", "", "--rabbitmq-management: it has an option"},
		{"Kafka", "kafka-config=none.conf", "kafka=b.conf", "--kafka-config none.conf: it names no broker"},
		{"Kafka", "", "kafka-config=sasl.password=Hunter2", "ACKSCOPE_KAFKA_CONFIG: it must be the path of a file"},
		{"SQS", "", "sqs=e", "ACKSCOPE_SQS: not a region"},
	} {
		connector := connect.Open(connect.Config{
			Flags: flagsOf(c.flags), Environment: flagsOf(c.environment), Lab: lab.Lab{StateDir: t.TempDir()},
		})
		location := connector.Locate(setupOf(connector, c.product))
		got := location.Address
		if location.Err != nil {
			got = location.Err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%q over %q gives %q, want %q", c.flags, c.environment, got, c.want)
		}
	}
}
