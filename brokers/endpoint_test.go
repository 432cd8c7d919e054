package brokers

import (
	"strings"
	"testing"
)

func TestEndpointShowsNoCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:9092,127.0.0.1:9093":      "127.0.0.1:9092,127.0.0.1:9093",
		"amqp://me:secret@broker:5672/vhost": "amqp://broker:5672/vhost",
		"amqp://me:se@cr/e?t@broker":         "amqp://broker",
		"nats://token@broker":                "nats://broker",
		"me:sec://ret@broker":                "broker",
		"amqps://broker?password=secret":     "amqps://broker",
	} {
		if got := (Endpoint{Address: address}).String(); got != want {
			t.Errorf("%s is shown as %s, want %s", address, got, want)
		}
	}
}

func FuzzEndpointHidesThePassword(f *testing.F) {
	f.Add("%zz", "@/?")
	f.Fuzz(func(t *testing.T, before, after string) {
		shown := Endpoint{Address: "amqp://me:" + before + "hunter2" + after + "@broker"}.String()
		if strings.Contains(shown, "hunter2") {
			t.Errorf("shown as %q", shown)
		}
	})
}
