//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	gonats "github.com/nats-io/nats.go"

	"ackscope/runs"
)

// isolate gives a command a temporary folder and a process group of its own, which must be empty when the test ends.
func isolate(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	temporary := t.TempDir()
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, "TMPDIR="+temporary), &syscall.SysProcAttr{Setpgid: true}
	t.Cleanup(func() {
		if cmd.Process != nil && syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) == nil {
			t.Errorf("%v left a process behind", cmd.Args)
		}
		if files, _ := os.ReadDir(temporary); len(files) > 0 {
			t.Errorf("%v left %v in its temporary folder", cmd.Args, files)
		}
	})
}

func mustExit(t *testing.T, want int, args ...string) string {
	t.Helper()
	stdout, stderr, code := finish(t, ackscope(args...))
	if code != want {
		t.Fatalf("%v exits %d, want %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stdout + stderr
}

func onlyRun(t testing.TB, dir string) runs.Run {
	t.Helper()
	saved, err := runs.Store{Dir: dir}.List()
	if err != nil || len(saved) != 1 {
		t.Fatalf("saved %+v, %v", saved, err)
	}
	run, err := saved[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	requireResultFollowsFromEvents(t, run)
	return run
}

// kill ends a run once its partial file has caught up with an ack, and checks what can be opened afterwards.
func kill(t *testing.T, setup string, flags ...string) {
	t.Helper()
	dir := t.TempDir()
	cmd, _ := startSlowRun(t, setup, dir, append(flags, "--set", "fail-on=none")...)
	eventually(t, func() error {
		partial, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
		if run, err := runs.Load(strings.Join(partial, "")); err != nil || run.Result.Handled == 0 {
			return fmt.Errorf("the partial file has no ack (error: %s)", fmt.Sprint(err))
		}
		return nil
	})
	if listed, _ := (runs.Store{Dir: dir}).List(); len(listed) > 0 {
		t.Error("a run that is alive is listed as saved")
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if run := onlyRun(t, dir); run.Ended != runs.Errored || run.Result.Handled == 0 || run.Result.Handled+run.Result.Fates[runs.Unknown] != 100 {
		t.Errorf("%s opens as %s with %v", setup, run.Ended, run.Result.Fates)
	}
}

func TestCleanRemovesWhatAKilledRunLeftAndNothingElse(t *testing.T) {
	address := startNATS(t).address
	js, disconnect := jetStream(t, address)
	defer disconnect()
	if _, err := js.AddStream(&gonats.StreamConfig{Name: "ackscope-notours000"}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	alive, stdout := startSlowRun(t, "nats-workqueue", dir, "--nats", address)
	others := heldByNATS(t, address)
	kill(t, "nats-ordered", "--nats", address, "--prefix", "team.a.", "--set", "on-fail=set-aside")
	kill(t, "nats-limits", "--nats", "embedded")

	if listed := mustExit(t, 0, "clean", "--dry-run"); strings.Count(listed, "would remove stream team_a_") != 2 || strings.Contains(listed, "workqueue") {
		t.Errorf("it lists:\n%s", listed)
	}
	if told := mustExit(t, 3, "clean"); !strings.Contains(told, "name that broker") || !strings.Contains(told, "removed folder") || len(heldByNATS(t, address)) != 4 {
		t.Errorf("with no broker named:\n%s", told)
	}
	mustExit(t, 0, "clean", "--nats", address)
	if held := heldByNATS(t, address); !slices.Equal(held, others) || len(held) != 2 {
		t.Errorf("NATS holds %v, want %v", held, others)
	}
	_ = alive.Process.Signal(syscall.SIGTERM)
	_, _ = io.Copy(io.Discard, stdout)
	_ = alive.Wait()
	requirePartialRun(t, dir)
	if told := mustExit(t, 0, "clean"); !strings.Contains(told, "Nothing was left") {
		t.Error(told)
	}
}

// A limit on the size of files makes writes fail as on a full disk, and needs no root.
func TestAFullDiskIsReportedAndDamagesNoEarlierRun(t *testing.T) {
	dir, address := t.TempDir(), cleanNATS(t)
	args := []string{"run", "replay", "nats-limits", "--nats", address, "--runs-dir", dir}
	mustExit(t, 0, args...)
	earlier, _ := filepath.Glob(filepath.Join(dir, "*"))
	before, _ := os.ReadFile(earlier[0])
	for blocks, want := range map[string]int{"0": 2, "16": 3} {
		cmd := ackscope(args...)
		isolate(t, cmd)
		if _, stderr, code := finish(t, withFileLimit(cmd, blocks)); code != want || !strings.Contains(stderr, "file too large") || !strings.Contains(stderr, "--runs-dir") {
			t.Errorf("with %s blocks it exits %d: %s", blocks, code, stderr)
		}
	}
	after, _ := os.ReadFile(earlier[0])
	saved, _ := runs.Store{Dir: dir}.List()
	files, _ := os.ReadDir(dir)
	if string(after) != string(before) || len(files) != 2 || slices.ContainsFunc(saved, func(e runs.Entry) bool { return e.Err != nil }) {
		t.Errorf("the folder holds %v", files)
	}
}

// The run's lines are many times what a pipe holds, and it must end although none is read.
func TestOutputThatNobodyReadsHoldsUpNoAck(t *testing.T) {
	dir := t.TempDir()
	cmd := ackscope("run", "parallel", "nats-limits", "--nats", cleanNATS(t), "--set", "messages=5000", "--set", "work=0s", "--runs-dir", dir)
	isolate(t, cmd)
	if _, err := cmd.StdoutPipe(); cmp.Or(err, cmd.Start()) != nil {
		t.Fatal(err)
	}
	awaitSaved(t, dir)
	if run := onlyRun(t, dir); run.Ended != runs.Settled || run.Result.Handled != 5000 {
		t.Errorf("it ended as %s with %v", run.Ended, run.Result.Fates)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}

func awaitSaved(t *testing.T, dir string) {
	t.Helper()
	eventually(t, func() error {
		if files, _ := filepath.Glob(filepath.Join(dir, "2*")); len(files) != 1 || filepath.Ext(files[0]) != ".json" {
			return fmt.Errorf("the folder holds %v", files)
		}
		return nil
	})
}

func TestARemoteLoopEndsAtTenThousandUnlessRaised(t *testing.T) {
	args := append([]string{"run", "poison", "nats-limits", "--nats", cleanNATS(t)}, setFlags("limit=none in-flight=10 budget=10m")...)
	for setting, want := range map[string]int{"": 10_000, "max-attempts=10050": 10_050} {
		if run := runJSON(t, append(args, setFlags(setting)...)...)[0]; run.Ended != runs.Budget || run.Result.Failing.Attempts != want {
			t.Errorf("%q: %s after %d attempts", setting, run.Ended, run.Result.Failing.Attempts)
		}
	}
}
