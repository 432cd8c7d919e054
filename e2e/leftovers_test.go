//go:build lab

package e2e

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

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
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		left := slices.Concat(heldByKafka(t, nodes[lab.Kafka]), heldByRabbitMQ(t, nodes[lab.RabbitMQ], "queues"), heldByRabbitMQ(t, nodes[lab.RabbitMQ], "exchanges"))
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the brokers still hold %v", left)
		}
	}
}

// heldByKafka lists topics, groups of every kind, and group configurations.
func heldByKafka(t *testing.T, node lab.Node) []string {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(node.Address))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	request := kmsg.NewPtrListConfigResourcesRequest()
	request.ResourceTypes = []int8{int8(kmsg.ConfigResourceTypeGroupConfig)}
	configs, configsErr := request.RequestWith(t.Context(), client)
	topics, topicsErr := kadm.NewClient(client).ListTopics(t.Context())
	groups, groupsErr := kadm.NewClient(client).ListGroups(t.Context())
	if err := errors.Join(configsErr, topicsErr, groupsErr); err != nil {
		t.Fatal(err)
	}
	held := slices.Concat(topics.Names(), groups.Groups())
	for _, config := range configs.ConfigResources {
		held = append(held, "the configuration of "+config.Name)
	}
	return held
}

func heldByRabbitMQ(t *testing.T, node lab.Node, kind string) (held []string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, node.Management+"/api/"+kind, nil)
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
