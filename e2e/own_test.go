//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
)

// checkCase is a consumer, and what `ackscope check` must make of it.
type checkCase struct {
	command  []string
	settings string
	code     int
	says     string
}

func (c checkCase) try(t *testing.T, setup string, brokerFlags ...string) {
	t.Run(setup+" "+filepath.Base(strings.Join(c.command, " "))+" "+c.settings, func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		cmd := ackscope(slices.Concat([]string{"check", setup, "--json", "--runs-dir", dir, "--poison", writeFile(t, "bad", "poison"), "--good", writeFile(t, "good", "fine")},
			brokerFlags, setFlags(c.settings), []string{"--"}, c.command)...)
		stdout, stderr, code := finish(t, cmd)
		var run runs.Run
		if err := json.Unmarshal([]byte(stdout), &run); err != nil || run.Result.Check == nil {
			t.Fatalf("exit %d, %v: %s", code, err, stderr)
		}
		if code != c.code || !regexp.MustCompile(c.says).MatchString(run.Result.Check.Reason) || strings.Contains(stdout+stderr, "guest:guest") {
			t.Errorf("exit %d, want %d and %q: %+v\n%s", code, c.code, c.says, run.Result.Check, stderr)
		}
		requireResultFollowsFromEvents(t, onlyRun(t, dir))
	})
}

func natsWorker(onFail string) []string { return []string{os.Args[0], natsWorkerWord, onFail} }

func TestCheckJudgesANATSConsumer(t *testing.T) {
	for _, c := range []checkCase{
		{natsWorker("nak"), "", 0, "exhausted after 5 attempts, and all 10"},
		{natsWorker("term"), "", 0, "terminated after 1 attempt, and all 10.* holds for ackscope's queue; the one that your app"},
		{natsWorker("term-and-copy"), "budget=5s", 3, "that the check did not publish"},
		{natsWorker("crash"), "limit=2 ack-timeout=2s", 0, "exhausted after 2 attempts"},
		{natsWorker("nak"), "limit=none", 1, "the poison loops.* nak"},
		{natsWorker("hang"), "limit=none budget=7s max-ack-pending=1", 1, "the poison blocks.* 5 good messages waited"},
		{natsWorker("swallow"), "", 3, "never failed on the poison"},
		{[]string{"false"}, "", 3, "never attached, and its command ended .*exit status 1"},
		{[]string{"sleep", "600"}, "budget=1s", 3, "never attached"},
	} {
		c.try(t, "nats-workqueue")
	}
	checkCase{natsWorker("nak"), "limit=3", 0, "exhausted after 3"}.try(t, "nats-limits", "--nats", cleanNATS(t))
}

func TestCheckGivesNoVerdictOnAReplacedDurable(t *testing.T) {
	_, stderr, code := finish(t, ackscope(append([]string{"check", "nats-limits", "--poison", writeFile(t, "bad", "poison"), "--runs-dir", t.TempDir(), "--"}, natsWorker("redeclare")...)...))
	if code != 3 || !strings.Contains(stderr, "bind to ACKSCOPE_DURABLE") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestCheckEndsAllThatTheCommandStarted(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	mustExit(t, 3, "check", "nats-limits", "--poison", writeFile(t, "bad", "poison"), "--runs-dir", t.TempDir(), "--set=budget=1s", "--", "sh", "-c", "sleep 600 & echo $! >"+pidFile+"; wait")
	text, _ := os.ReadFile(pidFile)
	var pid int
	if _, err := fmt.Sscan(string(text), &pid); err != nil {
		t.Fatal(err)
	}
	eventually(t, func() error {
		// A child that has lost its parent stays listed until someone reaps it.
		if state, _ := exec.Command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output(); len(state) > 0 && !bytes.HasPrefix(bytes.TrimSpace(state), []byte("Z")) {
			return fmt.Errorf("the command's child is still there: %s", state)
		}
		return nil
	})
}

// observer is a tap or a watch that goes on until it is stopped.
type observer struct {
	cmd *exec.Cmd
	dir string
}

func startObserver(t testing.TB, args ...string) observer {
	t.Helper()
	return startObserverIn(t, nil, args...)
}

func startObserverIn(t testing.TB, environment []string, args ...string) observer {
	t.Helper()
	o := observer{dir: t.TempDir()}
	o.cmd = ackscope(append(args, "--json", "--runs-dir", o.dir)...)
	o.cmd.Env, o.cmd.Stderr = append(o.cmd.Env, environment...), os.Stderr
	startDaemon(t, o.cmd, "")
	o.await(t, func(runs.Run) bool { return true })
	return o
}

// await reads the partial file until the run so far is as wanted.
func (o observer) await(t testing.TB, wanted func(runs.Run) bool) (run runs.Run) {
	t.Helper()
	eventually(t, func() (err error) {
		partial, _ := filepath.Glob(filepath.Join(o.dir, "*.jsonl"))
		if run, err = runs.Load(strings.Join(partial, "")); err == nil && !wanted(run) {
			return fmt.Errorf("so far it has %+v", run.Result)
		}
		return err
	})
	return run
}

func (o observer) stop(t testing.TB) runs.Run {
	t.Helper()
	_ = o.cmd.Process.Signal(syscall.SIGTERM)
	_ = o.cmd.Wait()
	return onlyRun(t, o.dir)
}

func warns(pattern string) func(runs.Run) bool {
	return func(run runs.Run) bool {
		return slices.ContainsFunc(runs.InForce(run.Result.Warnings), func(w runs.Warning) bool { return regexp.MustCompile(pattern).MatchString(w.Text) })
	}
}

func startConsumer(t testing.TB, command []string, environment ...string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), environment...)
	startDaemon(t, cmd, "")
}

// keepDoing goes on until the test ends.
func keepDoing(t *testing.T, do func()) {
	var doing sync.WaitGroup
	t.Cleanup(doing.Wait)
	doing.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			do()
		}
	})
}

func TestWatchSpotsALoopingNATSConsumerAndNoOther(t *testing.T) {
	address := startNATS(t).address
	js, disconnect := jetStream(t, address)
	t.Cleanup(disconnect)
	for name, onFail := range map[string]string{"looping": "nak", "timing-out": "hang", "busy": "nak", "idle": "nak"} {
		must(js.AddStream(&gonats.StreamConfig{Name: name}))
		config := &gonats.ConsumerConfig{Durable: "worker", AckPolicy: gonats.AckExplicitPolicy}
		if onFail == "hang" {
			config.AckWait = 200 * time.Millisecond
		}
		must(js.AddConsumer(name, config))
		must(js.Publish(name, []byte("fine")))
		startConsumer(t, natsWorker(onFail), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE="+name, "ACKSCOPE_DURABLE=worker")
	}
	must(js.Publish("looping", []byte("poison")))
	must(js.Publish("timing-out", []byte("poison")))
	keepDoing(t, func() { _, _ = js.Publish("busy", []byte("fine")) })
	watch := func(stream string) observer {
		return startObserver(t, "watch", "nats", stream, "worker", "--nats", address, "--patience", "2s")
	}
	healthy := []observer{watch("busy"), watch("idle")}

	looping := watch("looping")
	looping.await(t, warns("stream sequence 2 is looping"))
	if failing := looping.stop(t).Result.Failing; failing.Fate != runs.Looping || failing.ID != "stream sequence 2" {
		t.Errorf("it saw %+v", failing)
	}
	watch("timing-out").await(t, warns("^Suspicion.* ack floor has stood at 1"))
	for _, o := range healthy {
		if result := o.stop(t).Result; len(result.Warnings) > 0 || result.Failing != nil {
			t.Errorf("of a healthy consumer it says %+v", result)
		}
	}
	if listed := mustExit(t, 0, "watch", "--nats", address); !regexp.MustCompile(`(?s)(looping|timing-out).*(looping|timing-out).*idle`).MatchString(listed) {
		t.Errorf("the worst are not first:\n%s", listed)
	}
}

func TestWatchSpotsTimeoutsUnderAFilterAndBlamesNoConsumerForADeletion(t *testing.T) {
	address := startNATS(t).address
	js, disconnect := jetStream(t, address)
	t.Cleanup(disconnect)
	must(js.AddStream(&gonats.StreamConfig{Name: "orders", Subjects: []string{"orders.*"}}))
	must(js.AddConsumer("orders", &gonats.ConsumerConfig{Durable: "eu", FilterSubject: "orders.eu", AckPolicy: gonats.AckExplicitPolicy, AckWait: 300 * time.Millisecond}))
	poison := must(js.Publish("orders.eu", []byte("poison")))
	keepDoing(t, func() {
		for _, subject := range []string{"orders.us", "orders.us", "orders.eu"} {
			_, _ = js.Publish(subject, []byte("fine"))
		}
	})
	startConsumer(t, natsWorker("hang"), "ACKSCOPE_URL="+address, "ACKSCOPE_QUEUE=orders", "ACKSCOPE_DURABLE=eu")
	watch := startObserver(t, "watch", "nats", "orders", "eu", "--nats", address, "--patience", "1s")
	watch.await(t, warns("^Suspicion.* still awaits its ack"))
	must(0, js.DeleteMsg("orders", poison.Sequence))
	run := watch.await(t, func(run runs.Run) bool {
		return slices.ContainsFunc(run.Events, func(e runs.Event) bool { return strings.Contains(e.Text, "left the stream unanswered") })
	})
	if len(run.Result.Answers) > 0 {
		t.Errorf("it saw the answers %v", run.Result.Answers)
	}
}

// The watcher's login may publish nothing but questions, and the server would tell of anything else.
func TestWatchChangesNothingOnNATS(t *testing.T) {
	address := startNATS(t, `no_auth_user: owner`, `authorization {users: [{user: owner}, {user: watcher, password: x, permissions: {publish:
		["$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.CONSUMER.LIST.*", "$JS.API.CONSUMER.INFO.*.*"]}}]}`).address
	js, disconnect := jetStream(t, address)
	defer disconnect()
	must(js.AddStream(&gonats.StreamConfig{Name: "jobs", Retention: gonats.WorkQueuePolicy}))
	must(js.AddConsumer("jobs", &gonats.ConsumerConfig{Durable: "worker", AckPolicy: gonats.AckExplicitPolicy}))
	must(js.Publish("jobs", nil))
	state := func() []any {
		return []any{must(js.StreamInfo("jobs")).State, *must(js.ConsumerInfo("jobs", "worker"))}
	}
	before := state()
	mustExit(t, 0, "watch", "nats", "--nats", "nats://watcher:x@"+address)
	mustExit(t, 0, "watch", "nats", "jobs", "worker", "--nats", "nats://watcher:x@"+address, "--for", "1s", "--runs-dir", t.TempDir())
	if after := state(); !reflect.DeepEqual(before, after) {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}
