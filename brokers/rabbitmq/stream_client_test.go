package rabbitmq

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"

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

func TestAnAnswerToALoginThatNobodyAwaitsIsNoPanic(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		tune := []byte{0, 0, 0, 12, 0, 0x14, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0}
		_, _ = conn.Write(tune)
		_, _ = io.Copy(io.Discard, conn)
	}()

	takeOverLog()
	options := protocol.NewEnvironmentOptions().SetHost("127.0.0.1").SetPort(listener.Addr().(*net.TCPAddr).Port)
	if _, err := protocol.NewEnvironment(options.SetRPCTimeout(200 * time.Millisecond)); err == nil {
		t.Error("it logged in")
	}
}
