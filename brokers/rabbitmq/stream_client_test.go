package rabbitmq

import (
	"errors"
	"net"
	"testing"

	protocol "github.com/rabbitmq/rabbitmq-stream-go-client/pkg/stream"
)

func TestAStreamCallGivesUpOnALostBroker(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()

	// The library hands out an environment even when its first dial fails.
	options := protocol.NewEnvironmentOptions().SetHost("127.0.0.1").SetPort(listener.Addr().(*net.TCPAddr).Port)
	takeOverLog()
	c := new(streamClient)
	c.environment, _ = protocol.NewEnvironment(options)
	for range 2 { // the second finds the locks free
		if _, err := c.nextOffset(t.Context(), "group", "stream"); !errors.Is(err, errStreamLost) {
			t.Fatalf("got %v", err)
		}
	}
}
