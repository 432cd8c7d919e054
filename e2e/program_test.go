package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
	"ackscope/runs/cause"
)

// This file has the helpers that run the program and read what it saved.

// embedded are the flags that choose the embedded NATS, and the stand-ins for the others.
var embedded = []string{
	"--kafka", "embedded", "--rabbitmq", "embedded", "--nats", "embedded", "--redis", "embedded", "--sqs", "embedded",
}

// ackscope prepares a command that sees the private lab, and none of the user's brokers.
func ackscope(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(scratch, "bin", "ackscope"), args...)
	cmd.Env = append(os.Environ(),
		"XDG_STATE_HOME="+filepath.Join(scratch, "state"),
		"GORACE=atexit_sleep_ms=0",
		"LC_ALL=C.UTF-8",
		"ACKSCOPE_KAFKA=", "ACKSCOPE_KAFKA_CONFIG=",
		"ACKSCOPE_RABBITMQ=", "ACKSCOPE_RABBITMQ_MANAGEMENT=",
		"ACKSCOPE_NATS=", "ACKSCOPE_NATS_CONTEXT=",
		"ACKSCOPE_REDIS=", "ACKSCOPE_SQS=",
		"ACKSCOPE_PREFIX=",
		// No test may find the user's AWS account.
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"AWS_PROFILE=", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_SESSION_TOKEN=",
	)
	return cmd
}

// setFlags turns "a=1 b=2" into --set a=1 --set b=2.
func setFlags(settings string) (flags []string) {
	for setting := range strings.FieldsSeq(settings) {
		flags = append(flags, "--set", setting)
	}
	return flags
}

// finish runs a command to its end.
func finish(t testing.TB, cmd *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd.Stdout = &out
	cmd.Stderr = &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// mustExit runs the program, and ends the test unless it exits with that code.
// It returns the standard output followed by the standard error.
func mustExit(t *testing.T, want int, args ...string) string {
	t.Helper()
	stdout, stderr, code := finish(t, ackscope(args...))
	if code != want {
		t.Fatalf("%v exits %d, want %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stdout + stderr
}

// runJSON runs a command that prints runs and must exit 0, and checks that each result follows from its events.
func runJSON(t *testing.T, args ...string) []runs.Run {
	t.Helper()
	args = slices.Concat(args, []string{"--json", "--runs-dir", t.TempDir()})
	stdout, stderr, code := finish(t, ackscope(args...))
	if code != 0 {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	var printed []runs.Run
	for line := range strings.Lines(stdout) {
		var run runs.Run
		if err := json.Unmarshal([]byte(line), &run); err != nil {
			t.Fatal(err)
		}
		requireResultFollowsFromEvents(t, run)
		printed = append(printed, run)
	}
	return printed
}

// runFile runs the scenario file with that text to its end, whatever its exit code.
func runFile(t *testing.T, text string, flags ...string) (run runs.Run, stderr string, code int) {
	t.Helper()
	args := []string{"run", writeFile(t, "gate.toml", text), "--json", "--runs-dir", t.TempDir()}
	stdout, stderr, code := finish(t, ackscope(append(args, flags...)...))
	if err := json.Unmarshal([]byte(stdout), &run); err != nil {
		t.Fatalf("exit %d, and no run: %s", code, stderr)
	}
	return run, stderr, code
}

// onlyRun opens the one run that a runs folder must hold, and checks that its result follows from its events.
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
	cause.Fill(&run) // a run that was killed has none stored
	requireResultFollowsFromEvents(t, run)
	return run
}

// loadPartialRun reads the one partial file in a runs folder: the journal of a run that is under way, or was killed.
func loadPartialRun(dir string) (runs.Run, error) {
	partial, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(partial) != 1 {
		return runs.Run{}, fmt.Errorf("%s has the partial files %v, want one", dir, partial)
	}
	return runs.Load(partial[0])
}

// awaitSaved waits until a runs folder holds one whole run file, and no partial one.
func awaitSaved(t *testing.T, dir string) {
	t.Helper()
	eventually(t, func() error {
		files, _ := filepath.Glob(filepath.Join(dir, "2*")) // a run's name begins with the year
		if len(files) != 1 || filepath.Ext(files[0]) != ".json" {
			return fmt.Errorf("the folder holds %v", files)
		}
		return nil
	})
}

func requireResultFollowsFromEvents(t testing.TB, run runs.Run) {
	t.Helper()
	tally := runs.Fold(run.Events)
	again := tally.Result()
	again.Causes = cause.Find(run, tally)
	if !reflect.DeepEqual(again, run.Result) {
		t.Errorf("the run reports\n%+v\nbut its events give\n%+v", run.Result, again)
	}
}

// benchmark times the whole process, from its start to its exit.
func benchmark(b *testing.B, args ...string) {
	for b.Loop() {
		cmd := ackscope(append(args, "--runs-dir", b.TempDir())...)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
}
