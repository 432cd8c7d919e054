//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	gonats "github.com/nats-io/nats.go"

	"ackscope/probes"
	"ackscope/runs"
)

func TestNoTestMessageReachesAStreamThatCoversThePrefix(t *testing.T) {
	address := startNATS(t).address
	js, disconnect := jetStream(t, address)
	defer disconnect()
	must(js.AddStream(&gonats.StreamConfig{Name: "real", Subjects: []string{"team-a.>"}}))
	flags := []string{"--nats", address, "--prefix", "team-a.", "--runs-dir", t.TempDir()}

	if told := mustExit(t, 3, append([]string{"doctor", "nats"}, flags...)...); strings.Count(told, "choose another --prefix") != 5 {
		t.Errorf("not each of the five setups has its fix:\n%s", told)
	}
	for _, setup := range []string{"nats-core", "nats-queue-group"} {
		if told := mustExit(t, 3, append([]string{"run", "poison", setup}, flags...)...); !strings.Contains(told, `the stream "real" covers`) {
			t.Error(told)
		}
	}
	if stored := must(js.StreamInfo("real")).State.Msgs; stored > 0 {
		t.Errorf("the real stream holds %d test messages", stored)
	}
}

func TestWithoutTheRightToAskJetStreamACoreRunWarnsAndGoesOn(t *testing.T) {
	address := startNATS(t, `authorization {users: [{user: u, password: x, permissions: {publish: "team.>", subscribe: "team.>"}}]}`).address
	run, stderr, code := runFile(t, `setup = "nats-core"`, "--nats", "nats://u:x@"+address, "--prefix", "team.")
	if code != 0 || run.Result.Handled != 10 || !strings.Contains(stderr, "warning: this user may not ask JetStream") || strings.Contains(run.Result.Evidence, "server stores nothing") {
		t.Errorf("exit %d with %+v: %s", code, run.Result, stderr)
	}
}

func TestAnAccountWithLimitsCanRun(t *testing.T) {
	address := startNATS(t, `accounts {A {jetstream {max_bytes_required: true, max_ack_pending: 100}, users: [{user: u, password: x}]}}`).address
	flags := []string{"--nats", "nats://u:x@" + address}
	if told := mustExit(t, 0, append([]string{"doctor", "nats"}, flags...)...); !strings.Contains(told, "max_ack_pending is 100 in this run") {
		t.Error(told)
	}
	// Twenty thousand messages are more than the smallest size.
	testRows(t, []row{{"parallel", "nats-limits", "messages=20000 work=0s in-flight=50", []check{handlesAll(20000)}}}, flags...)
}

func TestAnAccountThatImportsJetStreamGetsItsAdvisories(t *testing.T) {
	t.Parallel()
	address := startNATS(t, `no_auth_user: owner`, `accounts {
		OWNER {jetstream: enabled, users: [{user: owner}], exports: [
			{service: "$JS.API.>", response_type: stream}, {service: "$JS.ACK.>"}, {service: "team.>"}, {stream: "$JS.EVENT.>"}]}
		GUEST {users: [{user: guest, password: x}], imports: [
			{service: {account: OWNER, subject: "$JS.API.>"}, to: "shared.api.>"}, {service: {account: OWNER, subject: "$JS.ACK.>"}},
			{service: {account: OWNER, subject: "team.>"}}, {stream: {account: OWNER, subject: "$JS.EVENT.>"}, to: "shared.events.>"}]}}`).address
	home := t.TempDir()
	writeFile(t, filepath.Join(home, "nats", "context", "guest.json"), fmt.Sprintf(
		`{"url": %q, "user": "guest", "password": "x", "jetstream_api_prefix": "shared.api", "jetstream_event_prefix": "shared.events"}`, address))
	cmd := ackscope("run", "poison", "nats-limits", "--nats-context", "guest", "--prefix", "team.", "--set", "budget=10s", "--json", "--runs-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+home)
	stdout, stderr, _ := finish(t, cmd)
	var run runs.Run
	if err := json.Unmarshal([]byte(stdout), &run); err != nil {
		t.Fatal(stderr)
	}
	if wrong := givesUp(runs.Exhausted, 5)(run); wrong != "" {
		t.Error(wrong)
	}

	t.Run("and so does its watch", func(t *testing.T) {
		natsConsumer(t, address, "orders", "poison", gonats.ConsumerConfig{AckPolicy: gonats.AckExplicitPolicy})
		watch := startObserverIn(t, []string{"XDG_CONFIG_HOME=" + home}, "watch", "nats", "orders", "orders", "--nats-context", "guest")
		watch.await(t, func(run runs.Run) bool { return len(run.Result.Gauges) > 0 })
		startConsumer(t, natsWorker("nak"), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE=orders", "ACKSCOPE_DURABLE=orders")
		watch.await(t, warns("is looping"))
	})
}

func TestACredsFileThatIsNamedComesBeforeALoginInTheEnvironment(t *testing.T) {
	address, creds := startNATSWithOperator(t)
	cmd := ackscope("run", "order", "nats-limits", "--nats", address, "--nats-creds", creds, "--runs-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "NATS_USER=someone", "NATS_PASSWORD=else")
	if _, stderr, code := finish(t, cmd); code != 0 {
		t.Error(stderr)
	}
}

func TestWithoutJetStreamACoreRunSaysWhatItCannotSee(t *testing.T) {
	address := freeAddress(t)
	startNATSAt(t, address, "listen: "+address)
	told := mustExit(t, 0, "run", "fan-out", "nats-core", "--nats", address, "--runs-dir", t.TempDir())
	if !strings.Contains(told, "a stream behind a leaf node") {
		t.Error(told)
	}
}

// listedNeeds gives what doctor prints for each setup. It needs no broker for that.
func listedNeeds(t *testing.T, product, prefix string) map[string]string {
	t.Helper()
	stdout, stderr, _ := finish(t, ackscope("doctor", product, "--dry-run", "--json", "--prefix", prefix))
	var checkups []probes.Checkup
	if err := json.Unmarshal([]byte(stdout), &checkups); err != nil {
		t.Fatal(err, stderr)
	}
	needs := map[string]string{}
	for _, trial := range checkups[0].Setups {
		needs[trial.Setup] = trial.Needs
	}
	return needs
}

var natsRight = regexp.MustCompile(`(publish and subscribe on|publish on|subscribe to) (\S*[>A-Z])(?: and (\$\S*[>A-Z]))?`)

// natsPermissions turns doctor's words into a user's permissions.
func natsPermissions(needs string) string {
	var publish, subscribe []string
	for _, right := range natsRight.FindAllStringSubmatch(needs, -1) {
		subjects := strings.Fields(right[2] + " " + right[3])
		if strings.HasPrefix(right[1], "publish") {
			publish = append(publish, subjects...)
		}
		if strings.Contains(right[1], "subscribe") {
			subscribe = append(subscribe, subjects...)
		}
	}
	return fmt.Sprintf("{publish: %s, subscribe: %s}", must(json.Marshal(publish)), must(json.Marshal(subscribe)))
}

func TestTheNATSRightsThatDoctorListsAreEnough(t *testing.T) {
	for _, prefix := range []string{"ackscope", "team.a-"} {
		var users []string
		for setup, needs := range listedNeeds(t, "nats", prefix) {
			users = append(users, fmt.Sprintf("{user: %s, password: x, permissions: %s}", setup, strings.ReplaceAll(natsPermissions(needs), `\u003e`, ">")))
		}
		address := startNATS(t, "authorization {users: ["+strings.Join(users, ", ")+"]}").address
		as := func(setup string) []string {
			return []string{"--nats", "nats://" + setup + ":x@" + address, "--prefix", prefix}
		}
		for _, r := range []row{
			{"poison", "nats-workqueue", "", []check{givesUp(runs.Exhausted, 5)}},
			{"replay", "nats-limits", "", replays(1000)},
			{"compaction", "nats-limits", "", []check{hasNo(runs.Unknown)}},
			{"poison", "nats-ordered", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
			{"poison", "nats-core", "", []check{givesUp(runs.Dropped, 1), hasNoWarning}},
			{"poison", "nats-queue-group", "", []check{givesUp(runs.Dropped, 1), hasNoWarning}},
		} {
			testRows(t, []row{r}, as(r.setup)...)
		}
		checkCase{natsWorker("term"), "", 0, "terminated after 1 attempt"}.try(t, "nats-limits", as("nats-limits")...)
	}
}

func hasNoWarning(run runs.Run) string {
	return unless(len(run.Result.Warnings) == 0, "it warns: %+v", run.Result.Warnings)
}
