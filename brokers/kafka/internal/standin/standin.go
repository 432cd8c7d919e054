// Package standin runs franz-go's kfake as a stand-in for Kafka 4.3, with hooks
// that close the gaps between the two that the experiments would fall into.
// The hooks see only requests, and know nothing of experiments.
package standin

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"ackscope/runs"
)

// Version is the Kafka that the stand-in speaks and behaves as.
const Version = "4.3"

// A stock Kafka's settings.
const (
	defaultLimit, lowestLimit, highestLimit = 5, 2, 10
	lockDuration                            = 30 * time.Second
)

// Server is one broker on loopback, for one run.
type Server struct {
	cluster *kfake.Cluster

	// The rest belongs to the hooks, which kfake runs one at a time.
	limit   int
	logs    map[partitionID]batches
	groups  map[string]*shareGroup
	changed chan struct{} // closed and replaced when records may have become available
}

// Start listens on a free loopback port.
func Start() (*Server, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.MaxVersions(kversion.V4_3_0()), kfake.BrokerConfigs(map[string]string{
		"group.share.heartbeat.interval.ms":   "100",
		"share.record.lock.sweep.interval.ms": "50",
		"group.share.max.size":                strconv.Itoa(runs.MaxConsumers),
		// kfake would stop at this many records even in the middle of a batch.
		"group.share.partition.max.record.locks": strconv.Itoa(math.MaxInt32),
	}))
	if err != nil {
		return nil, err
	}
	s := &Server{
		cluster: cluster, limit: defaultLimit, changed: make(chan struct{}),
		logs: map[partitionID]batches{}, groups: map[string]*shareGroup{},
	}
	cluster.Control(s.intercept)
	return s, nil
}

// Address is where the server listens.
func (s *Server) Address() string { return s.cluster.ListenAddrs()[0] }

// Close stops the server.
func (s *Server) Close() error {
	s.cluster.Close()
	return nil
}

// intercept sees each request before kfake does. It may rewrite it, or answer in kfake's place.
func (s *Server) intercept(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive,staticcheck // kfake's signature
	s.cluster.KeepControl()
	switch request := request.(type) {
	case *kmsg.ProduceRequest:
		s.noteBatches(request)
	case *kmsg.ShareGroupHeartbeatRequest:
		s.noteMembership(request)
	case *kmsg.ShareFetchRequest:
		s.shapeFetch(request)
	case *kmsg.ShareAcknowledgeRequest:
		s.noteAcknowledgements(request)
	case *kmsg.AlterShareGroupOffsetsRequest:
		s.noteReset(request)
	case *kmsg.IncrementalAlterConfigsRequest:
		if refusal := s.applyGroupLimit(request); refusal != nil {
			return refusal, nil, true
		}
	}
	return nil, nil, false
}

// applyGroupLimit makes a group's delivery limit the broker's. kfake takes any
// value for a group and then ignores it, and a stand-in serves only one run.
func (s *Server) applyGroupLimit(request *kmsg.IncrementalAlterConfigsRequest) (refusal kmsg.Response) {
	for _, resource := range request.Resources {
		for _, config := range resource.Configs {
			if resource.ResourceType != kmsg.ConfigResourceTypeGroupConfig || config.Name != "share.delivery.count.limit" {
				continue
			}
			limit := defaultLimit
			if config.Value != nil {
				limit, _ = strconv.Atoi(*config.Value)
			}
			if limit < lowestLimit || limit > highestLimit {
				response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
				response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{{
					ResourceType: resource.ResourceType, ResourceName: resource.ResourceName,
					ErrorCode: kerr.InvalidConfig.Code, ErrorMessage: new(fmt.Sprintf("%s is out of range", config.Name)),
				}}
				return response
			}
			s.limit = limit
			request.Resources = append(request.Resources, kmsg.IncrementalAlterConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeBroker,
				Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "group.share.delivery.count.limit", Value: new(strconv.Itoa(limit))}},
			})
		}
	}
	return nil
}
