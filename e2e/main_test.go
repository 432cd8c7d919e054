// Package e2e tests the built program from outside. With -tags lab it also
// starts a private lab and tests on real Kafka and RabbitMQ.
//
// Three kinds of test are mostly tables:
//   - a row runs a built-in experiment (rows_test.go),
//   - a gate runs a scenario file and looks at its exit code (gates_test.go),
//   - a script in testdata runs any commands (cli_test.go).
//
// Rows and gates judge a run with checks (checks_test.go). Of the tests with the lab tag,
// CI runs those named TestLab..., and scripts/long-test those named TestLong....
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	_ "ackscope/cli" // so that a change to the program invalidates cached results
)

var (
	// scratch is a temporary folder that holds the program, and the state of the private lab.
	scratch string
	// around runs the tests and returns their exit code. The lab tag replaces it with
	// a function that starts the lab first, and stops it afterwards.
	wrapTests = func(tests func() int) int { return tests() }
)

// TestMain runs the tests, unless a test has started this binary again as a NATS server, a consumer or an app.
func TestMain(m *testing.M) {
	if config := os.Getenv(natsConfigVariable); config != "" {
		serveNATS(config)
	}
	if len(os.Args) == 3 && os.Args[1] == natsWorkerWord {
		workOnNATS(os.Args[2])
	}
	if len(os.Args) == 4 && testApps[os.Args[1]] != nil {
		testApps[os.Args[1]](os.Args[2], os.Args[3])
		return
	}
	os.Exit(buildAndTest(m))
}

func buildAndTest(m *testing.M) int {
	dir, err := os.MkdirTemp("", "ackscope-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	scratch = dir
	if err := installProgram(filepath.Join(scratch, "bin")); err != nil {
		fmt.Println(err)
		return 1
	}
	return wrapTests(m.Run)
}

// installProgram builds the program into the folder bin, with the race detector if the tests have it.
// If E2E_PROGRAM names another build, such as an older one that a new test must fail on, it links to that.
func installProgram(bin string) error {
	if err := os.Mkdir(bin, 0o700); err != nil {
		return err
	}
	if program := os.Getenv("E2E_PROGRAM"); program != "" {
		return os.Symlink(program, filepath.Join(bin, "ackscope"))
	}
	args := []string{"build", "-o", bin + string(filepath.Separator)}
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	args = append(args, "ackscope")
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s%w", output, err)
	}
	return nil
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
