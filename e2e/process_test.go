//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ackscope/runs"
)

// This file has the helpers for tests that act on the program while it runs.

// isolate gives a command a temporary folder and a process group of its own. Both must be empty when the test ends.
func isolate(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	temporary := t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t.Cleanup(func() {
		if cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
			// It was killed, and could not wait for its children. They end once they find it gone.
			eventually(t, func() error {
				if syscall.Kill(-cmd.Process.Pid, 0) == nil {
					return errors.New("a child of the killed program is still there")
				}
				return nil
			})
		}
		// Killing the group succeeds only if a process is still in it.
		if cmd.Process != nil && syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) == nil {
			t.Errorf("%v left a process behind", cmd.Args)
		}
		if files, _ := os.ReadDir(temporary); len(files) > 0 {
			t.Errorf("%v left %v in its temporary folder", cmd.Args, files)
		}
	})
}

// withFileLimit makes a command's writes fail past that many blocks of 512 bytes.
// To the program that is like a full disk, and it needs no root.
func withFileLimit(cmd *exec.Cmd, blocks string) *exec.Cmd {
	script := "ulimit -f " + blocks + `; exec "$@"`
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", script, "sh"}, cmd.Args...)
	return cmd
}

// awaitExit waits for a started command to end, and returns its exit code, or -1 if a signal killed it.
func awaitExit(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

// assertExitsWith waits for a started command to end, and checks its exit code.
func assertExitsWith(t testing.TB, cmd *exec.Cmd, want int) {
	t.Helper()
	if awaitExit(cmd) != want {
		t.Errorf("%v ended with %v, want exit %d", cmd.Args[1:], cmd.ProcessState, want)
	}
}

// startSlowRun starts the poison experiment with a slow handler, saving in dir. It returns the command
// and the rest of its output once message 1 has been delivered, when most of the run is still to come.
func startSlowRun(t *testing.T, setup, dir string, brokerFlags ...string) (*exec.Cmd, io.ReadCloser) {
	t.Helper()
	args := []string{"run", "poison", setup, "--set", "work=200ms", "--runs-dir", dir}
	cmd := ackscope(append(args, brokerFlags...)...)
	isolate(t, cmd)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		if strings.Contains(lines.Text(), "#1 deliver") {
			return cmd, stdout
		}
	}
	t.Fatalf("the run ended before a delivery: %v", cmd.Wait())
	return nil, nil
}

// finishSlowRun reads a run's output to its end, and returns its exit code.
func finishSlowRun(cmd *exec.Cmd, stdout io.Reader) (code int) {
	_, _ = io.Copy(io.Discard, stdout)
	return awaitExit(cmd)
}

// requirePartialRun wants one saved run in dir, cancelled with some messages handled and some still pending.
func requirePartialRun(t *testing.T, dir string) {
	t.Helper()
	saved, err := runs.Store{Dir: dir}.List()
	if err != nil || len(saved) != 1 {
		t.Fatalf("saved %+v, %v", saved, err)
	}
	run := saved[0].Run
	assertEnded(t, run, runs.Cancelled)
	if run.Result.Handled == 0 || run.Result.Fates[runs.Pending] == 0 {
		t.Errorf("the fates are %v, want some handled and some pending", run.Result.Fates)
	}
}

// peakMegabytes returns the most memory that an ended command had. It takes the figure in Linux's unit, KiB.
func peakMegabytes(cmd *exec.Cmd) float64 {
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return float64(usage.Maxrss) * 1024 / 1e6
}
