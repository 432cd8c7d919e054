package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

const kindStream = "stream"

// streamName has no dots, which a prefix may have for the sake of its subjects.
func streamName(spec brokers.Spec) string { return strings.ReplaceAll(spec.Name, ".", "_") }

// retrySpec is that of the stream in which messages are set aside.
func retrySpec(spec brokers.Spec) brokers.Spec {
	spec.Name += "-retry"
	return spec
}

// retrySubject has as many tokens as the run's others, so that one grant covers them all.
func retrySubject(spec brokers.Spec) string { return retrySpec(spec).Name + ".copies" }

func durableCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindStream, Name: streamName(spec)}}
	for _, reader := range spec.Readers {
		all = append(all, brokers.Resource{Kind: "consumer", Name: reader, Of: streamName(spec)})
	}
	return all
}

func orderedCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindStream, Name: streamName(spec)}}
	if spec.Settings.OnFail == adapter.VerbSetAside {
		all = append(all, brokers.Resource{Kind: kindStream, Name: streamName(retrySpec(spec))})
	}
	return all
}

// Remove deletes the streams, which take their consumers with them.
func (s *stream) Remove(ctx context.Context, resources []brokers.Resource) error {
	var errs []error
	for _, r := range resources {
		if r.Kind != kindStream {
			continue
		}
		if err := s.control.DeleteStream(ctx, r.Name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			errs = append(errs, fmt.Errorf("deleting the %s: %w", r, err))
		}
	}
	return errors.Join(errs...)
}

func (s *stream) Close(ctx context.Context) error {
	defer s.control.Conn().Close()
	return s.Remove(ctx, s.made)
}
