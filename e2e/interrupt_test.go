//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ackscope/runs"
)

// startSlowRun returns once a handler has one of the run's messages in hand.
func startSlowRun(t *testing.T, setup, dir string, brokerFlags ...string) (*exec.Cmd, io.ReadCloser) {
	t.Helper()
	cmd := ackscope(append([]string{"run", "poison", setup, "--set", "work=200ms", "--runs-dir", dir}, brokerFlags...)...)
	isolate(t, cmd)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "#1 deliver") {
			return cmd, stdout
		}
	}
	t.Fatalf("the run ended before a delivery: %v", cmd.Wait())
	return nil, nil
}

func requirePartialRun(t *testing.T, dir string) {
	t.Helper()
	saved, err := runs.Store{Dir: dir}.List()
	if err != nil || len(saved) != 1 {
		t.Fatalf("saved %+v, %v", saved, err)
	}
	if run := saved[0].Run; run.Ended != runs.Cancelled || run.Result.Handled == 0 || run.Result.Fates[runs.Pending] == 0 {
		t.Errorf("ended as %s with %v", run.Ended, run.Result.Fates)
	}
}

func testInterrupt(t *testing.T, signal os.Signal, setup string, brokerFlags ...string) {
	t.Helper()
	dir := t.TempDir()
	cmd, stdout := startSlowRun(t, setup, dir, brokerFlags...)
	_ = cmd.Process.Signal(signal)
	_, _ = io.Copy(io.Discard, stdout)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%v ended it with %v, want exit 130", signal, cmd.ProcessState)
	}
	requirePartialRun(t, dir)
}

// cleanNATS returns a server that must hold no stream when the test ends.
func cleanNATS(t *testing.T) (address string) {
	t.Helper()
	address = startNATS(t).address
	t.Cleanup(func() { requireEmpty(t, func() []string { return heldByNATS(t, address) }) })
	return address
}

func TestASignalSavesTheRunAndCleansUp(t *testing.T) {
	address := cleanNATS(t)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		testInterrupt(t, signal, "nats-limits", "--nats", address)
		testInterrupt(t, signal, "nats-limits", "--nats", "embedded")
	}
}

func TestAClosedPipeSavesTheRunAndCleansUp(t *testing.T) {
	dir := t.TempDir()
	cmd, stdout := startSlowRun(t, "nats-workqueue", dir, "--nats", cleanNATS(t))
	_ = stdout.Close()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v, want exit 130", cmd.ProcessState)
	}
	requirePartialRun(t, dir)
}
