package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// The kinds of resource that a run makes.
const (
	kindQueue    = "queue"
	kindStream   = "stream"
	kindExchange = "exchange"
	kindVhost    = "vhost"
)

func retryQueueName(spec brokers.Spec) string { return spec.Name + "-retry" }

func partitionName(spec brokers.Spec, partition int) string {
	return fmt.Sprintf("%s-%d", spec.Name, partition)
}

// singleQueueCreates lists what a run on one queue makes, so that it can be removed if the run is killed.
func singleQueueCreates(spec brokers.Spec) []brokers.Resource {
	return namesOfSingleQueue(spec).resources()
}

// fanoutCreates is the same for rabbitmq-fanout.
func fanoutCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindExchange, Name: spec.Name}}
	for _, reader := range spec.Readers {
		all = append(all, namesOfBoundQueue(spec, reader).resources()...)
	}
	return all
}

// streamCreates is the same for rabbitmq-stream.
func streamCreates(spec brokers.Spec) []brokers.Resource {
	return withRetryQueue(spec, []brokers.Resource{{Kind: kindStream, Name: spec.Name}})
}

// superStreamCreates is the same for rabbitmq-superstream.
func superStreamCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindExchange, Name: spec.Name}}
	for partition := range spec.Settings.Partitions {
		all = append(all, brokers.Resource{Kind: kindStream, Name: partitionName(spec, partition)})
	}
	return withRetryQueue(spec, all)
}

// withRetryQueue adds the retry queue to a list, if the run sets messages aside.
func withRetryQueue(spec brokers.Spec, all []brokers.Resource) []brokers.Resource {
	if spec.Settings.OnFail == adapter.VerbSetAside {
		all = append(all, brokers.Resource{Kind: kindQueue, Name: retryQueueName(spec)})
	}
	return all
}

// Remove deletes queues, streams, exchanges and vhosts. It goes on after an error, unless the connection is lost.
func (s *session) Remove(ctx context.Context, resources []brokers.Resource) error {
	defer s.conn.closeIfStuck(ctx)()
	var errs []error
	for _, resource := range resources {
		if resource.Kind == kindVhost {
			errs = append(errs, s.removeVhost(ctx, resource.Name))
			continue
		}
		// An error closes the channel that met it, so each deletion gets its own.
		channel, err := s.conn.Channel()
		if err != nil {
			errs = append(errs, fmt.Errorf("the connection is lost: %w", err))
			break
		}
		if resource.Kind == kindExchange {
			err = channel.ExchangeDelete(resource.Name, false, false)
		} else {
			_, err = channel.QueueDelete(resource.Name, false, false, false)
		}
		errs = append(errs, explain(fmt.Sprint("deleting the ", resource), err))
	}
	return errors.Join(errs...)
}

func (s *session) removeVhost(ctx context.Context, name string) error {
	api, err := newManagement(s.at.Management, s.node)
	if err != nil {
		return err
	}
	return api.changeVhost(ctx, http.MethodDelete, name)
}

// Close removes what the session made, and disconnects. It ignores a failure
// to disconnect, which leaves nothing on the broker.
func (s *session) Close(ctx context.Context) error {
	defer s.conn.closeIfStuck(ctx)()
	err := s.Remove(ctx, s.created)
	_ = disconnect(s.conn)
	return err
}
