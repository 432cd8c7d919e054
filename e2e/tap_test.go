package e2e

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
	"ackscope/runs/report"
)

// This file tests `ackscope tap --nats`, and how a tap chooses its product.

// startTapWith starts a tap with those flags, and returns it with the address that a consumer should use.
func startTapWith(t testing.TB, environment []string, flags ...string) (tap observer, address string) {
	tap = startObserverIn(t, environment, append([]string{"tap", "--listen", "127.0.0.1:0"}, flags...)...)
	return tap, string(tap.await(t, hasBegun).Knobs["listen"])
}

// orders gives the payloads of a good order, the poison and five more good ones.
func orders() (payloads [][]byte) {
	for id := range 7 {
		payloads = append(payloads, fmt.Appendf(nil, `{"id": %d, "amount": 25}`, id))
	}
	payloads[1] = []byte(`{"id": 1, "amount": "a lot"}`)
	return payloads
}

func hasConsumerOf(label string) func(runs.Run) bool {
	return func(run runs.Run) bool {
		return slices.ContainsFunc(run.Events, func(e runs.Event) bool { return e.Kind == runs.KindJoin && e.Name == label })
	}
}

func hasAnswers(want runs.Counters) func(runs.Run) bool {
	return func(run runs.Run) bool { return reflect.DeepEqual(run.Result.Answers, want) }
}

// assertKeepsNothingPrivate looks for the payloads of orders, and for a secret.
func assertKeepsNothingPrivate(t *testing.T, run runs.Run) {
	t.Helper()
	kept := string(must(json.Marshal(run)))
	assertLacks(t, kept, "amount")
	assertLacks(t, kept, secretMark)
}

func assertFirstCause(t *testing.T, run runs.Run, want string) {
	t.Helper()
	if causes := run.Result.Causes; len(causes) == 0 || causes[0].Name != want || causes[0].Text == "" {
		t.Errorf("the causes are %+v, want %s", causes, want)
	}
}

func publishOrdersOnNATS(t *testing.T, address string, options ...gonats.Option) {
	conn := must(gonats.Connect(address, options...))
	t.Cleanup(conn.Close)
	for _, payload := range orders() {
		must(0, conn.Publish("orders.new", payload))
	}
	must(0, conn.Flush())
}

func TestATapSpeaksTLSToNATSForItsClientAndKeepsNoLogin(t *testing.T) {
	t.Parallel()
	c := newCertificates(t)
	secured := fmt.Sprintf("tls {cert_file: %q, key_file: %q}", c.server.certificate, c.server.key)
	server := startNATS(t, secured, "authorization {token: "+secretMark+"}").address
	tap, url := startTapWith(t, []string{"NATS_CA=" + c.authority}, "--nats", "tls://"+server)

	startConsumer(t, appCommand("nats", "nak-to-limit", strings.Replace(url, "//", "//"+secretMark+"@", 1)))
	tap.await(t, hasConsumerOf("ORDERS/billing"))
	publishOrdersOnNATS(t, "tls://"+secretMark+"@"+server, gonats.RootCAs(c.authority))
	tap.await(t, hasAnswers(runs.Counters{"ack": 6, "nak": 2}))

	run := tap.stop(t)
	if failing := run.Result.Failing; failing.ID != "sequence 2 of ORDERS" || failing.Attempts != 2 {
		t.Errorf("the failing message is %+v", failing)
	}
	if queues := run.Result.ByQueue; len(queues) != 1 || queues[0].Queue != "ORDERS/billing" || run.Result.Handled != 6 {
		t.Errorf("it counts %+v", run.Result)
	}
	words := fmt.Sprint(report.Sentence(run), report.Figures(run))
	assertContains(t, words, "6 acknowledged")
	assertLacks(t, words, "handled")
	assertKeepsNothingPrivate(t, run)
}

func TestATapReportsTheRisksOfANATSConsumer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ habit, label, warning, sentence, cause string }{
		{"core", "orders.*", "sends no acks", "would lose any message", "auto-ack"},
		{"crash", "ORDERS/billing", "crash loop.*sequence 2 of ORDERS", "warns of a crash loop", "crash-loop"},
		{"nak", "ORDERS/billing", "sequence 2 of ORDERS is looping", "was looping", "no-limit"},
	} {
		t.Run(c.habit, func(t *testing.T) {
			t.Parallel()
			server := startNATS(t).address
			tap, url := startTapWith(t, nil, "--nats", server, "--bodies")
			// The loop ends with the tap, whose address is then refused.
			startConsumer(t, append([]string{"sh", "-c", `while "$@"; do :; done`, "sh"}, appCommand("nats", c.habit, url)...))
			tap.await(t, hasConsumerOf(c.label))
			publishOrdersOnNATS(t, server)
			tap.await(t, warns(c.warning))

			run := tap.stop(t)
			assertContains(t, report.Sentence(run), c.sentence)
			assertFirstCause(t, run, c.cause)
			assertContains(t, string(must(json.Marshal(run.Events))), "a lot")
		})
	}
}

func TestAClientOfANATSClusterLearnsNoAddressButTheTaps(t *testing.T) {
	t.Parallel()
	route := freeAddress(t)
	first := startClusterNode(t, "listen: "+route)
	_, url := startTapWith(t, nil, "--nats", first.address)
	tapped := must(gonats.Connect(url))
	t.Cleanup(tapped.Close)
	direct := must(gonats.Connect(first.address))
	t.Cleanup(direct.Close)

	startClusterNode(t, fmt.Sprintf("listen: %s, routes: [nats://%s]", freeAddress(t), route))
	eventually(t, func() error {
		if len(direct.DiscoveredServers()) == 0 {
			return fmt.Errorf("the cluster has not formed")
		}
		return nil
	})
	must(0, tapped.Flush())
	if servers := tapped.Servers(); !slices.Equal(servers, []string{url}) {
		t.Errorf("the client knows of %v", servers)
	}
}

func startClusterNode(t *testing.T, clusterSettings string) daemon {
	address := freeAddress(t)
	return startNATSAt(t, address, "listen: "+address, "cluster {name: c, "+clusterSettings+"}")
}

func TestOnlyTheCommandLinePicksTheProductOfATap(t *testing.T) {
	t.Parallel()
	cmd := ackscope("tap", "--runs-dir", t.TempDir(), "--for", "1ms", "--listen", "0")
	cmd.Env = append(cmd.Env, "ACKSCOPE_NATS="+startNATS(t).address, "ACKSCOPE_RABBITMQ=127.0.0.1:1")
	_, stderr, code := finish(t, cmd)
	assertExit(t, code, 3, stderr)
	assertContains(t, stderr, "cannot use RabbitMQ")

	assertContains(t, mustExit(t, 3, "tap", "--kafka", "127.0.0.1:1", "--rabbitmq", "127.0.0.1:1"), "cannot use RabbitMQ")
	assertContains(t, mustExit(t, 3, "tap", "--kafka", "127.0.0.1:1"), "cannot use Kafka")
	assertContains(t, mustExit(t, 2, "tap", "--kafka", "127.0.0.1:1", "--nats", "127.0.0.1:1"), "name Kafka and NATS")
}
