// Package e2e tests the built program from outside. With -tags lab it also
// starts a private lab and tests on real Kafka and RabbitMQ.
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
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	_ "ackscope/cli" // so that a change to the program invalidates cached results
	"ackscope/runs"
)

var (
	// scratch holds the program, and the state of the private lab.
	scratch string
	// around wraps the tests. The lab tag replaces it.
	around = func(tests func() int) int { return tests() }
)

func TestMain(m *testing.M) {
	if config := os.Getenv(natsConfigVariable); config != "" {
		serveNATS(config)
	}
	if len(os.Args) == 3 && os.Args[1] == natsWorkerWord {
		workOnNATS(os.Args[2])
	}
	os.Exit(buildAndTest(m))
}

func buildAndTest(m *testing.M) int {
	var err error
	if scratch, err = os.MkdirTemp("", "ackscope-e2e-"); err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(scratch)
	if program := os.Getenv("E2E_PROGRAM"); program != "" {
		// Another build is tested, such as an older one that a new test must fail on.
		bin := filepath.Join(scratch, "bin")
		must(0, errors.Join(os.Mkdir(bin, 0o700), os.Symlink(program, filepath.Join(bin, "ackscope"))))
		return around(m.Run)
	}
	build := []string{"build", "-o", filepath.Join(scratch, "bin") + string(filepath.Separator)}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build = append(build, "-race")
	}
	if output, err := exec.Command("go", append(build, "ackscope")...).CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", output, err)
		return 1
	}
	return around(m.Run)
}

// ackscope prepares a command that sees the private lab, and none of the user's brokers.
func ackscope(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(scratch, "bin", "ackscope"), args...)
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+filepath.Join(scratch, "state"), "GORACE=atexit_sleep_ms=0",
		"ACKSCOPE_KAFKA=", "ACKSCOPE_RABBITMQ=", "ACKSCOPE_NATS=", "ACKSCOPE_KAFKA_CONFIG=", "ACKSCOPE_RABBITMQ_MANAGEMENT=", "ACKSCOPE_NATS_CONTEXT=", "ACKSCOPE_PREFIX=")
	return cmd
}

// finish runs a command to its end.
func finish(t testing.TB, cmd *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// runJSON runs a command that prints runs, and checks that each result follows from its events.
func runJSON(t *testing.T, args ...string) []runs.Run {
	t.Helper()
	stdout, stderr, code := finish(t, ackscope(append(args, "--json", "--runs-dir", t.TempDir())...))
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

func requireResultFollowsFromEvents(t testing.TB, run runs.Run) {
	t.Helper()
	if again := runs.Fold(run.Events).Result(); !reflect.DeepEqual(again, run.Result) {
		t.Errorf("the run reports\n%+v\nbut its events give\n%+v", run.Result, again)
	}
}

func setFlags(settings string) (flags []string) {
	for setting := range strings.FieldsSeq(settings) {
		flags = append(flags, "--set", setting)
	}
	return flags
}
