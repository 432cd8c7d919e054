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

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/gomodule/redigo/redis"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/lab"
)

// requireNoLeftovers waits until the lab's brokers hold nothing. A deletion that
// Kafka has confirmed can take a moment to reach its metadata.
func requireNoLeftovers(t *testing.T) {
	t.Helper()
	nodes := labNodes(t)
	requireEmpty(t, func() []string {
		return slices.Concat(
			heldByKafka(t, nodes[lab.Kafka].Address), heldByRabbitMQ(t, nodes[lab.RabbitMQ]),
			heldByValkey(nodes["bullmq"].Address), heldBySQS(t, nodes["sqs"].Address),
		)
	})
}

// heldByValkey lists every key.
func heldByValkey(address string) []string {
	conn := must(redis.DialURL(address))
	defer conn.Close()
	return must(redis.Strings(conn.Do("KEYS", "*")))
}

// heldBySQS lists the queues.
func heldBySQS(t *testing.T, address string) []string {
	return must(sqsClient(address).ListQueues(cleanUpContext(t), &sqs.ListQueuesInput{})).QueueUrls
}

func sqsClient(address string) *sqs.Client {
	dummy := credentials.NewStaticCredentialsProvider("dummy", "dummy", "")
	return sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &address, Credentials: dummy})
}

// heldByRabbitMQ lists queues and exchanges.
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
	configs, configsErr := request.RequestWith(cleanUpContext(t), client)
	topics, topicsErr := kadm.NewClient(client).ListTopics(cleanUpContext(t))
	groups, groupsErr := kadm.NewClient(client).ListGroups(cleanUpContext(t))
	if err := errors.Join(configsErr, topicsErr, groupsErr); err != nil {
		t.Fatal(err)
	}
	held := slices.Concat(topics.Names(), groups.Groups())
	for _, config := range configs.ConfigResources {
		held = append(held, "the configuration of "+config.Name)
	}
	return held
}

// listedByRabbitMQ returns the names of the "queues" or the "exchanges", apart from those that RabbitMQ has built in.
func listedByRabbitMQ(t *testing.T, node lab.Node, kind string) (held []string) {
	t.Helper()
	url := node.Management + "/api/" + kind + "?disable_stats=true"
	request, err := http.NewRequestWithContext(cleanUpContext(t), http.MethodGet, url, nil)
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

// cleanUpContext returns a context that, unlike t.Context, is not cancelled when the test begins to clean up.
func cleanUpContext(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }
