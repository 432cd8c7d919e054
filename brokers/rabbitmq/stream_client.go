package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"
	amqp10 "github.com/rabbitmq/rabbitmq-stream-go-client/pkg/amqp"
	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/logs"
	protocol "github.com/rabbitmq/rabbitmq-stream-go-client/pkg/stream"

	"ackscope/brokers"
	"ackscope/runs"
)

// StreamPortOption is the option of an address that says where the stream protocol is spoken, on the same host.
const StreamPortOption = "stream_port"

const defaultStreamPort, defaultTLSStreamPort = 5552, 5551

// streamClient speaks the stream protocol. It gives the library's calls a context, since some retry for ever.
type streamClient struct {
	environment *protocol.Environment
	mu          sync.Mutex // the library's own connection is not safe for concurrent use
}

type streamRecord struct {
	stream string
	offset int
	body   []byte
}

// silence keeps the library from logging over the screen. Its calls return their errors too.
type silence struct{}

func (silence) Info(string, ...any)  {}
func (silence) Error(string, ...any) {}
func (silence) Debug(string, ...any) {}
func (silence) Warn(string, ...any)  {}

var silenceLibrary = sync.OnceFunc(func() { logs.SetLogger(silence{}) })

func connectStream(ctx context.Context, at brokers.Endpoint) (*streamClient, error) {
	silenceLibrary()
	uri, _ := amqp.ParseURI(withScheme(at.Address)) // the AMQP connection came first
	port, err := streamPort(at, uri)
	if err != nil {
		return nil, err
	}
	options := protocol.NewEnvironmentOptions().SetHost(uri.Host).SetPort(port).SetUser(uri.Username).SetPassword(uri.Password).
		SetVHost(uri.Vhost).IsTLS(uri.Scheme == "amqps").SetRPCTimeout(brokers.DialTimeout)
	c := new(streamClient)
	if err := c.call(ctx, func() (err error) {
		c.environment, err = protocol.NewEnvironment(options)
		return err
	}); err != nil {
		return nil, fmt.Errorf("the stream protocol does not answer on port %d (is the plugin rabbitmq_stream on? ?%s=PORT names another port): %w", port, StreamPortOption, err)
	}
	return c, nil
}

func streamPort(at brokers.Endpoint, uri amqp.URI) (int, error) {
	if address, err := url.Parse(withScheme(at.Address)); err == nil && address.Query().Has(StreamPortOption) {
		port, err := strconv.ParseUint(address.Query().Get(StreamPortOption), 10, 16)
		if err != nil {
			return 0, brokers.Invalid("%s must be a port number", StreamPortOption)
		}
		return int(port), nil
	}
	switch {
	case at.Source == runs.Lab:
		return 0, errors.New("it was started without the stream plugin")
	case uri.Scheme == "amqps":
		return defaultTLSStreamPort, nil
	}
	return defaultStreamPort, nil
}

// call abandons a request that takes too long.
func (c *streamClient) call(ctx context.Context, request func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*brokers.DialTimeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		done <- request()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// subscribe joins a group on every partition. update returns the offset at which an active consumer starts.
func (c *streamClient) subscribe(ctx context.Context, superStream, group string, receive func(streamRecord), update func(stream string, active bool) int) error {
	options := protocol.NewSuperStreamConsumerOptions().SetConsumerName(group).SetSingleActiveConsumer(
		protocol.NewSingleActiveConsumer(func(stream string, active bool) protocol.OffsetSpecification {
			return protocol.OffsetSpecification{}.Offset(int64(update(stream, active)))
		}))
	err := c.call(ctx, func() error {
		_, err := c.environment.NewSuperStreamConsumer(superStream, func(from protocol.ConsumerContext, m *amqp10.Message) {
			receive(streamRecord{from.Consumer.GetStreamName(), int(from.Consumer.GetOffset()), m.GetData()})
		}, options)
		return err
	})
	if err != nil {
		return fmt.Errorf("subscribing to the super stream: %w", err)
	}
	return nil
}

func (c *streamClient) storeOffset(ctx context.Context, group, stream string, offset int) error {
	return c.call(ctx, func() error { return c.environment.StoreOffset(group, stream, int64(offset)) })
}

// nextOffset is the one after the offset that the broker stores for a group.
func (c *streamClient) nextOffset(ctx context.Context, group, stream string) (int, error) {
	var stored int64
	switch err := c.call(ctx, func() (err error) {
		stored, err = c.environment.QueryOffset(group, stream)
		return err
	}); {
	case errors.Is(err, protocol.OffsetNotFoundError):
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("reading the stored offset: %w", err)
	}
	return int(stored) + 1, nil
}

func (c *streamClient) close() { _ = c.call(context.Background(), c.environment.Close) }
