//go:build unix

package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ackscope/runs"
)

// finishSlowRun reads a run's output to its end.
func finishSlowRun(cmd *exec.Cmd, stdout io.Reader) (code int) {
	_, _ = io.Copy(io.Discard, stdout)
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func TestCleaningUpDialsAgainAfterAReset(t *testing.T) {
	t.Parallel()
	network, dir := newNetwork(t), t.TempDir()
	address := startNATS(t).address
	cmd, stdout := startSlowRun(t, "nats-workqueue", dir, "--nats", network.forward(address))
	network.reset()
	if code, run := finishSlowRun(cmd, stdout), onlyRun(t, dir); code != 3 || run.Ended != runs.Errored {
		t.Errorf("exit %d, ended as %s", code, run.Ended)
	}
	if left := heldByNATS(t, address); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestAConsumerWhoseLinkIsDeadIsNoSlowOne(t *testing.T) {
	t.Parallel()
	network := newNetwork(t)
	var second atomic.Pointer[link]
	network.onRequest = func(from *link, data []byte) {
		if bytes.Contains(data, []byte(`-c2"`)) {
			second.Store(from)
		}
		if from == second.Load() && bytes.Contains(data, []byte("MSG.NEXT")) {
			network.silence(from)
		}
	}
	run, stderr, code := runFile(t, `setup = "nats-ordered"
		knobs = { consumers = 2, budget = "1s" }`, "--nats", network.forward(cleanNATS(t)))
	if code != 3 || run.Ended != runs.Errored || !strings.Contains(stderr, "lost the connection to NATS") || !strings.Contains(stderr, "consumer c2") {
		t.Errorf("exit %d, ended as %s: %s", code, run.Ended, stderr)
	}
}

// withFileLimit makes a command's writes fail as on a full disk, past that many blocks of 512 bytes.
func withFileLimit(cmd *exec.Cmd, blocks string) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit -f " + blocks + `; exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func TestAPageIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	mustExit(t, 0, "run", "poison", "nats-limits", "--runs-dir", dir)
	page := writeFile(t, "page.html", "the earlier page")
	_, stderr, code := finish(t, withFileLimit(ackscope("export", dir, "--html", page), "4"))
	files, _ := os.ReadDir(filepath.Dir(page))
	if kept := string(must(os.ReadFile(page))); code != 2 || kept != "the earlier page\n" || len(files) != 1 {
		t.Errorf("exit %d, %d files, and the page begins %.40q: %s", code, len(files), kept, stderr)
	}
}

func TestAFullTemporaryFolderIsNoLostBroker(t *testing.T) {
	t.Parallel()
	cmd := ackscope("run", "replay", "nats-limits", "--set", "messages=20000", "--json", "--runs-dir", t.TempDir())
	isolate(t, cmd)
	_, stderr, code := finish(t, withFileLimit(cmd, "200"))
	if code != 3 || !strings.Contains(stderr, "TMPDIR") || strings.Contains(stderr, "lost ") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

// Nobody reads the output any more, which counts as an interruption, and the broker is lost as well.
func TestAnInterruptionHidesNoError(t *testing.T) {
	t.Parallel()
	network, dir := newNetwork(t), t.TempDir()
	var stderr bytes.Buffer
	cmd := ackscope("suite", writeFile(t, "slow.toml", `setup = "nats-limits"`, `knobs = { work = "1h" }`),
		"--json", "--nats", network.forward(startNATS(t).address), "--runs-dir", dir)
	cmd.Env, cmd.Stderr = append(cmd.Env, "XDG_STATE_HOME="+t.TempDir()), &stderr
	stdout := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	observer{dir: dir}.await(t, func(run runs.Run) bool {
		return slices.ContainsFunc(run.Events, func(e runs.Event) bool { return e.Kind == runs.KindDeliver })
	})
	_ = stdout.Close()
	network.cut()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(stderr.String(), "could not clean up") {
		t.Errorf("it ended with %v: %s", cmd.ProcessState, &stderr)
	}
}

func TestARunSaysThatTheLabHasDied(t *testing.T) {
	state := t.TempDir()
	writeFile(t, filepath.Join(state, "ackscope", "lab", "rabbitmq", "node.json"), `{"address": "amqp://127.0.0.1:1", "version": "4.2.5"}`)
	cmd := ackscope("run", "order", "rabbitmq-quorum", "--runs-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+state)
	if _, stderr, code := finish(t, cmd); code != 0 || !strings.Contains(stderr, "the lab's RabbitMQ has stopped running") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}
