//go:build lab

package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file tests `ackscope watch` on a real RabbitMQ.

// recordRequests starts a proxy in front of an HTTP API. It returns the proxy's URL,
// and a function that lists the kinds of the requests so far, each once.
func recordRequests(
	t *testing.T,
	api string,
	kindOf func(*http.Request) string,
) (proxyURL string, kinds func() []string) {
	var mu sync.Mutex
	seen := map[string]bool{}
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(api)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen[kindOf(r)] = true
		mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(maps.Keys(seen))
	}
}

func TestLabWatchSpotsALoopingQueueAndNoOther(t *testing.T) {
	node := labNodes(t)[lab.RabbitMQ]
	declare(t, node.Address, "looping", -1, "poison")
	declare(t, node.Address, "idle", 7)
	busy := declare(t, node.Address, "busy", -1)
	keepDoing(t, func() { _ = busy.Publish("", "busy", false, false, amqp.Publishing{Body: []byte("fine")}) })

	// Only the watches use this proxy, and they are given no other way to the broker.
	api, methodsSent := recordRequests(t, node.Management, func(r *http.Request) string { return r.Method })
	watches := map[string]observer{}
	for _, queue := range []string{"looping", "busy", "idle"} {
		startConsumer(t, pika("nack"), "ACKSCOPE_URL="+node.Address, "ACKSCOPE_QUEUE="+queue)
		watches[queue] = startObserver(t, "watch", "rabbitmq", queue, "--rabbitmq-management", api)
	}
	watches["looping"].await(t, warns("^Suspicion of a poison loop"))
	watches["busy"].await(t, func(run runs.Run) bool { return run.Result.Gauges["acks/s"] > 0 })
	for queue, watch := range watches {
		result := watch.stop(t).Result
		if queue != "looping" && len(result.Warnings) > 0 {
			t.Errorf("of %s it warns: %+v", queue, result.Warnings)
		}
		if queue == "idle" {
			assertContains(t, result.Terms, "limit of 7")
		}
	}

	listed := mustExit(t, 0, "watch", "rabbitmq", "--rabbitmq", "lab")
	assertMatches(t, listed, `worst first\n +looping`)
	if sent := methodsSent(); !slices.Equal(sent, []string{http.MethodGet}) {
		t.Errorf("it sent %v", sent)
	}
}

func TestLabAQuietQueueIsNotAlwaysHealthy(t *testing.T) {
	testWatchOnRabbitMQ(t, labNodes(t)[lab.RabbitMQ])
}

// testWatchOnRabbitMQ watches queues with no redeliveries, of which only one has earned an all-clear.
func testWatchOnRabbitMQ(t *testing.T, node lab.Node) {
	declareRetryCycle(t, node.Address, "cycling")
	declareQueue(t, node.Address, "hung", nil, slices.Repeat([]string{"poison"}, 7)...)
	declareQueue(t, node.Address, "careless", nil, "poison")
	declareQueue(t, node.Address, "healthy", nil, "fine")
	declareQueue(t, node.Address, "forsaken", nil)
	for queue, command := range map[string][]string{
		"cycling":  pika("discard"),
		"hung":     pika("hang", "3"),
		"careless": pika("auto-ack"),
		"healthy":  pika("nack"),
	} {
		startConsumer(t, command, "ACKSCOPE_URL="+node.Address, "ACKSCOPE_QUEUE="+queue)
	}

	// The queue "new" is a moment old when its watch begins, and has its limit and dead-letter exchange from a policy.
	const policy = `{"pattern": "^new$", "definition": {"delivery-limit": 2, "dead-letter-exchange": "real"}}`
	manage(t, node, http.MethodPut, "policies/%2F/new", policy)
	t.Cleanup(func() { manage(t, node, http.MethodDelete, "policies/%2F/new", "") })
	declare(t, node.Address, "new", 9)

	network := newNetwork(t)
	api := "http://" + network.forward(must(url.Parse(node.Management)).Host)
	watches := map[string]observer{}
	for _, queue := range []string{"new", "cycling", "hung", "careless", "healthy", "forsaken"} {
		watches[queue] = startObserver(t, "watch", "rabbitmq", queue, "--rabbitmq-management", api)
	}
	watches["cycling"].await(t, warns("^Suspicion of a retry cycle"))
	watches["hung"].await(t, warns("^Suspicion of a stuck consumer.* 3 unacked and 4 ready"))
	watches["healthy"].await(t, couldTell)
	requireAll(t, watches["healthy"].stop(t), allClear(true), tells(`^Nothing looked wrong in .* the queue's totals`))
	requireAll(t, watches["careless"].stop(t), allClear(false), tells("^The watch cannot tell.* auto-ack"))
	watches["forsaken"].await(t, isBlind("has no consumer, and nothing was delivered"))

	network.cut()
	watches["new"].await(t, warns("keeps trying"))
	network.mend()
	watches["new"].await(t, hasGap)
	requireAll(t, watches["new"].stop(t),
		allClear(false),
		tells(`a delivery limit of 2; dead letters go to the exchange "real"`))
}
