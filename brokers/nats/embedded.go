package nats

import (
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats-server/v2/server"

	"ackscope/brokers"
)

// EmbeddedVersion is the version of the server that is compiled in.
const EmbeddedVersion = server.VERSION

// Server is the real NATS server with JetStream, in this process and on loopback.
type Server struct {
	server *server.Server
	store  string
}

// Embed starts a server that stores its streams in a temporary folder.
func Embed() (*Server, error) {
	store, err := os.MkdirTemp("", "ackscope-nats-")
	if err != nil {
		return nil, fmt.Errorf("the embedded NATS server needs a temporary folder; set TMPDIR to a writable one: %w", err)
	}
	embedded, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: store, NoLog: true,
		NoSigs: true, // or the server ends the process on Ctrl-C, before the run is saved
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the embedded NATS server: %w", err), os.RemoveAll(store))
	}
	s := &Server{server: embedded, store: store}
	embedded.Start()
	if !embedded.ReadyForConnections(brokers.DialTimeout) {
		return nil, errors.Join(errors.New("the embedded NATS server could not listen on 127.0.0.1"), s.Close())
	}
	return s, nil
}

// Address is where the server listens.
func (s *Server) Address() string { return s.server.ClientURL() }

// Close stops the server and removes its files.
func (s *Server) Close() error {
	s.server.Shutdown()
	s.server.WaitForShutdown()
	return os.RemoveAll(s.store)
}
