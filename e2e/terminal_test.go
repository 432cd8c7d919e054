//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"ackscope/runs"
)

// terminal is the far end of an 80x24 pseudo-terminal.
type terminal struct {
	*os.File
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

func openTerminal(t testing.TB, args ...string) *terminal {
	t.Helper()
	cmd := ackscope(args...)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "NO_COLOR=")
	far, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	// A test that waits for a text that never comes must fail, and not hang.
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		watchdog.Stop()
	}
	t.Cleanup(func() {
		watchdog.Stop()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = far.Close()
	})
	return &terminal{File: far, cmd: cmd}
}

// readUntil reads on until the output has that text, or with none until the program ends.
func (term *terminal) readUntil(text string) bool { return term.readUntilTimes(text, 1) }

// readUntilTimes is for a text that frames may draw in pieces.
func (term *terminal) readUntilTimes(text string, times int) (found bool) {
	for chunk := make([]byte, 4096); !found; {
		n, err := term.Read(chunk)
		if err != nil {
			return false
		}
		term.mu.Lock()
		term.output.Write(chunk[:n])
		found = text != "" && bytes.Count(term.output.Bytes(), []byte(text)) >= times
		term.mu.Unlock()
	}
	return true
}

func (term *terminal) received() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.Len()
}

func TestLosingTheTerminalSavesTheRunAndCleansUp(t *testing.T) {
	dir := t.TempDir()
	term := openTerminal(t, "run", "poison", "nats-limits", "--nats", cleanNATS(t), "--set", "work=200ms", "--runs-dir", dir)
	if !term.readUntil("handled") {
		t.Fatal(term.output.String())
	}
	_ = term.Close()
	if _ = term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", term.cmd.ProcessState)
	}
	requirePartialRun(t, dir)
}

func TestATerminalThatStopsReadingHoldsUpNoAck(t *testing.T) {
	dir := t.TempDir()
	term := openTerminal(t, "run", "parallel", "nats-limits", "--nats", cleanNATS(t), "--set", "messages=600", "--set", "work=20ms", "--runs-dir", dir)
	if !term.readUntil("messages") {
		t.Fatal(term.output.String())
	}
	// This is what Ctrl-S does: the program's next write waits, however little it has written.
	near, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", term.cmd.Process.Pid), os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil || unix.IoctlSetInt(int(near.Fd()), unix.TCXONC, unix.TCOOFF) != nil {
		t.Fatal("cannot stop the terminal's output: ", err)
	}
	defer near.Close()
	awaitSaved(t, dir)
	if run := onlyRun(t, dir); run.Ended != runs.Settled || run.Result.Handled != 600 {
		t.Errorf("it ended as %s with %v", run.Ended, run.Result.Fates)
	}
}

func TestThePickerKeepsATypedPasswordOffTheTerminal(t *testing.T) {
	dir, address := t.TempDir(), startNATS(t, "authorization {user: alice, password: "+tell+"}").address
	term := openTerminal(t, "--runs-dir", dir)
	for _, step := range []struct {
		awaited string
		times   int
		keys    string
	}{
		{"embedded", 1, "\tGka"}, {"your NATS", 1, "nats://alice:" + tell}, {"*", 7, "@" + address + "\r"}, {"It runs on your broker", 1, "\r"},
	} {
		if !term.readUntilTimes(step.awaited, step.times) {
			t.Fatalf("it never showed %q: %q", step.awaited, term.output.String())
		}
		_, _ = term.WriteString(step.keys)
	}
	// The run can be over between two frames, so its file is awaited and not a word on the screen.
	var reading sync.WaitGroup
	reading.Go(func() { term.readUntil("") })
	awaitSaved(t, dir)
	_, _ = term.WriteString("q")
	if reading.Wait(); bytes.Contains(term.output.Bytes(), []byte(tell)) || onlyRun(t, dir).Broker.Source != runs.Remote {
		t.Errorf("it showed %q", term.output.String())
	}
	requireNoSecretIn(t, dir)
}
