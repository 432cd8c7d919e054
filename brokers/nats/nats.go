// Package nats adapts NATS JetStream, and embeds the real server.
package nats

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// Product is the broker's name.
const Product = "NATS"

const (
	verbNak  = "nak"
	verbTerm = "term"

	// publishWindow is how many messages may await their confirmation at once.
	publishWindow = 1000
)

// Setups lists the ways of using NATS.
func Setups() []brokers.Setup {
	return []brokers.Setup{
		setup("nats-workqueue", "a work-queue stream: an ack deletes the message", jetstream.WorkQueuePolicy),
		setup("nats-limits", "a limits stream: a log, with an answer per message", jetstream.LimitsPolicy),
	}
}

func setup(name, summary string, retention jetstream.RetentionPolicy) brokers.Setup {
	return brokers.Setup{
		Name: name, Product: Product, Summary: summary, Keeps: retention == jetstream.LimitsPolicy, Ack: "ack",
		Verbs: []brokers.Verb{
			{Name: verbNak, Word: "nak", Means: "-NAK, deliver it again"},
			{Name: verbTerm, Word: "term", Means: "+TERM, never deliver it again"},
		},
		Knobs: []brokers.Knob{
			{Name: "limit", Default: "default", Native: "max_deliver"},
			{Name: "in-flight", Default: "1", Native: "fetch size"},
			{Name: "max-ack-pending", Default: "1000", Native: "max_ack_pending"},
		},
		Dial: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			return dial(ctx, at, retention)
		},
	}
}

type driver struct {
	at        brokers.Endpoint
	retention jetstream.RetentionPolicy
	control   jetstream.JetStream
	spec      brokers.Spec
	stream    jetstream.Stream
}

func dial(ctx context.Context, at brokers.Endpoint, retention jetstream.RetentionPolicy) (brokers.Driver, error) {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	control, err := connect(at, "ackscope")
	if err != nil {
		return nil, err
	}
	if _, err := control.AccountInfo(ctx); err != nil {
		control.Conn().Close()
		return nil, fmt.Errorf("JetStream does not answer (does the server run with -js?): %w", err)
	}
	return &driver{at: at, retention: retention, control: control}, nil
}

func connect(at brokers.Endpoint, name string) (jetstream.JetStream, error) {
	servers := strings.Count(at.Address, ",") + 1
	conn, err := nats.Connect(at.Address,
		nats.Name(name),
		nats.Timeout(brokers.DialTimeout/time.Duration(servers)),
		// A reconnect would hide a redelivery that the experiment did not cause.
		nats.NoReconnect(),
		// The default handler prints to stderr, over the screen. The calls that fail report it too.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's error repeats the address, password and all.
		return nil, brokers.Invalid("not a NATS address; write it as nats://HOST:PORT")
	}
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

func (d *driver) Broker() runs.Broker {
	return runs.Broker{Product: Product, Version: d.control.Conn().ConnectedServerVersion(), Source: d.at.Source}
}

func (d *driver) Create(ctx context.Context, spec brokers.Spec) (err error) {
	d.spec = spec
	d.stream, err = d.control.CreateStream(ctx, jetstream.StreamConfig{
		Name: spec.Name, Subjects: []string{spec.Name + ".>"}, Retention: d.retention,
	})
	return explain("creating the stream", err)
}

// explain tells a value that the server rejects from a server in trouble.
func explain(doing string, err error) error {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.Code == http.StatusBadRequest {
		return brokers.Invalid("%s: NATS rejects it: %s (error %d)", doing, api.Description, api.ErrorCode)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

func (d *driver) Publish(ctx context.Context, messages []brokers.Message) error {
	for window := range slices.Chunk(messages, publishWindow) {
		confirms := make([]jetstream.PubAckFuture, len(window))
		for i, m := range window {
			var err error
			if confirms[i], err = d.control.PublishAsync(d.spec.Name+"."+m.Key, adapter.Body(m)); err != nil {
				return err
			}
		}
		for i, m := range window {
			select {
			case confirm := <-confirms[i].Ok():
				m.Offset = runs.Int(int(confirm.Sequence))
				d.spec.Record(adapter.Published(m))
			case err := <-confirms[i].Err():
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (d *driver) Close(ctx context.Context) error {
	defer d.control.Conn().Close()
	if d.spec.Name == "" {
		return nil
	}
	// The stream takes its consumers with it.
	if err := d.control.DeleteStream(ctx, d.spec.Name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("deleting the stream %s: %w", d.spec.Name, err)
	}
	return nil
}
