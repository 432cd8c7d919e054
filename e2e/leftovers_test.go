//go:build lab

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/lab"
)

// requireNoLeftovers asks the lab's brokers for everything that they hold. A
// confirmed deletion can take a moment to reach Kafka's metadata.
func requireNoLeftovers(t *testing.T) {
	t.Helper()
	nodes := labNodes(t)
	requireEmpty(t, func() []string {
		return slices.Concat(heldByKafka(t, nodes[lab.Kafka].Address), heldByRabbitMQ(t, nodes[lab.RabbitMQ]))
	})
}

func heldByRabbitMQ(t *testing.T, node lab.Node) []string {
	return slices.Concat(listedByRabbitMQ(t, node, "queues"), listedByRabbitMQ(t, node, "exchanges"))
}

// heldByKafka lists topics, groups of every kind, and group configurations.
func heldByKafka(t *testing.T, address string) []string {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	request := kmsg.NewPtrListConfigResourcesRequest()
	request.ResourceTypes = []int8{int8(kmsg.ConfigResourceTypeGroupConfig)}
	configs, configsErr := request.RequestWith(lasting(t), client)
	topics, topicsErr := kadm.NewClient(client).ListTopics(lasting(t))
	groups, groupsErr := kadm.NewClient(client).ListGroups(lasting(t))
	if err := errors.Join(configsErr, topicsErr, groupsErr); err != nil {
		t.Fatal(err)
	}
	held := slices.Concat(topics.Names(), groups.Groups())
	for _, config := range configs.ConfigResources {
		held = append(held, "the configuration of "+config.Name)
	}
	return held
}

func listedByRabbitMQ(t *testing.T, node lab.Node, kind string) (held []string) {
	t.Helper()
	request, err := http.NewRequestWithContext(lasting(t), http.MethodGet, node.Management+"/api/"+kind+"?disable_stats=true", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.SetBasicAuth("guest", "guest")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var listed []struct{ Name string }
	if err := json.NewDecoder(response.Body).Decode(&listed); err != nil {
		t.Fatal(response.Status, err)
	}
	for _, item := range listed {
		if item.Name != "" && !strings.HasPrefix(item.Name, "amq.") {
			held = append(held, item.Name)
		}
	}
	return held
}

// lasting is a context that is still good while a test cleans up.
func lasting(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }
