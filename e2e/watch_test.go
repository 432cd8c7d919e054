//go:build unix

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
)

func requireAll(t *testing.T, run runs.Run, checks ...check) {
	t.Helper()
	for _, check := range checks {
		if wrong := check(run); wrong != "" {
			t.Error(wrong)
		}
	}
}

func allClear(want bool) check {
	return func(run runs.Run) string {
		sight := run.Result.Sight
		return unless(sight != nil && sight.AllClear == want, "its sight is %+v, with the warnings %+v", sight, run.Result.Warnings)
	}
}

// couldTell is true once a watch has seen enough for an all-clear or a suspicion.
func couldTell(run runs.Run) bool {
	return slices.ContainsFunc(run.Events, func(e runs.Event) bool { return e.Kind == runs.KindBlind && e.Text == "" })
}

func isBlind(reason string) func(runs.Run) bool {
	return func(run runs.Run) bool {
		return run.Result.Sight != nil && strings.Contains(run.Result.Sight.Blind, reason)
	}
}

func hasGap(run runs.Run) bool { return run.Result.Sight != nil && len(run.Result.Sight.Gaps) > 0 }

// natsConsumer makes a stream and a durable, both of that name, with one message.
func natsConsumer(t *testing.T, address, name, body string, config gonats.ConsumerConfig) {
	js, disconnect := jetStream(t, address)
	defer disconnect()
	must(js.AddStream(&gonats.StreamConfig{Name: name}))
	config.Durable = name
	must(js.AddConsumer(name, &config))
	must(js.Publish(name, []byte(body)))
}

func TestAWatchGivesAnAllClearOnlyForWhatItCouldSee(t *testing.T) {
	address := startNATS(t).address
	explicit := gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy}
	timingOut := gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy, AckWait: 2500 * time.Millisecond}
	for name, c := range map[string]struct {
		config       gonats.ConsumerConfig
		body, onFail string
		patience     string
		until        func(runs.Run) bool
		want         []check
	}{
		"healthy": {explicit, "fine", "nak", "3s", couldTell, []check{allClear(true), tells(`^Nothing looked wrong in \d.*s of the consumer's naks`)}},
		"brief":   {explicit, "fine", "nak", "1h", func(runs.Run) bool { return true }, []check{allClear(false), tells("^The watch cannot tell.* less than the 1h")}},
		"hung":    {explicit, "poison", "hang", "1s", warns("stuck consumer"), []check{allClear(false), tells("^Suspicion of a stuck consumer")}},
		"late":    {timingOut, "poison", "hang", "3s", isBlind("has been redelivered"), []check{allClear(false), tells("^The watch cannot tell.* has been redelivered")}},
		"unread":  {explicit, "fine", "", "1s", warns("no client is fetching"), []check{allClear(false)}},
		"terming": {explicit, "poison", "term", "1h", func(run runs.Run) bool { return run.Result.Failing != nil }, []check{allClear(false), tells("1 message will not be delivered again")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			natsConsumer(t, address, name, c.body, c.config)
			watch := startObserver(t, "watch", "nats", name, name, "--nats", address, "--patience", c.patience)
			watch.await(t, func(run runs.Run) bool { return len(run.Result.Gauges) > 0 })
			if c.onFail != "" {
				startConsumer(t, natsWorker(c.onFail), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE="+name, "ACKSCOPE_DURABLE="+name)
			}
			watch.await(t, c.until)
			requireAll(t, watch.stop(t), c.want...)
		})
	}
}

func TestAWatchOutlastsAResetAndShowsTheGap(t *testing.T) {
	t.Parallel()
	address, network := startNATS(t).address, newNetwork(t)
	natsConsumer(t, address, "orders", "poison", gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy})
	watch := startObserver(t, "watch", "nats", "orders", "orders", "--nats", network.forward(address), "--patience", "1h")
	network.cut()
	watch.await(t, warns("keeps trying"))
	network.mend()
	watch.await(t, hasGap)

	// The new connection has the advisories too.
	startConsumer(t, natsWorker("nak"), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE=orders", "ACKSCOPE_DURABLE=orders")
	watch.await(t, warns("is looping"))
	requireAll(t, watch.stop(t), allClear(false), tells(`gap from .* to `))
}

func TestAWatchThatEndsInAGapCannotTell(t *testing.T) {
	t.Parallel()
	address, network := startNATS(t).address, newNetwork(t)
	natsConsumer(t, address, "orders", "fine", gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy})
	watch := startObserver(t, "watch", "nats", "orders", "orders", "--nats", network.forward(address), "--for", "8s")
	network.blackHole()
	if _ = watch.cmd.Wait(); watch.cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it ended with %v", watch.cmd.ProcessState)
	}
	if run := onlyRun(t, watch.dir); !strings.Contains(run.Error, "the broker does not answer") {
		t.Errorf("its error is %q", run.Error)
	}
}

// fakeManagement gives 404 for a path, with its query, that has no answer.
func fakeManagement(t *testing.T, answers func(path string) string) string {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := answers(strings.TrimPrefix(r.URL.RequestURI(), "/api/"))
		if !json.Valid([]byte(answer)) {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(answer))
	}))
	t.Cleanup(api.Close)
	return api.URL
}

func TestAWatchRefusesABrokerWithNoStatistics(t *testing.T) {
	for _, overview := range []string{`{"rabbitmq_version": "4.2.5", "disable_stats": true}`, `{"rabbitmq_version": "4.2.5", "rates_mode": "none"}`} {
		api := fakeManagement(t, func(path string) string {
			return map[string]string{"overview": overview, "queues/%2F/orders": `{"name": "orders"}`, "queues": `[{"name": "orders"}]`}[path]
		})
		for _, name := range [][]string{{"orders", "--for", "1s"}, {}} {
			told := mustExit(t, 3, append([]string{"watch", "rabbitmq", "--rabbitmq-management", api, "--runs-dir", t.TempDir()}, name...)...)
			if !strings.Contains(told, "keeps no message statistics") {
				t.Error(told)
			}
		}
	}
}
