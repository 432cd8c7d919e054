//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"ackscope/runs"
)

// terminal is the user's end of an 80x24 pseudo-terminal in which the program runs. Writing to it types keys.
type terminal struct {
	*os.File
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer // all that has been read

	// emulator has what the terminal shows. The program sends only the cells that change, so a text may be on
	// the screen and nowhere in the output.
	emulator *vt.Emulator
}

// openTerminal starts the program on a terminal, and kills it when the test ends.
func openTerminal(t testing.TB, args ...string) *terminal {
	t.Helper()
	return startOnTerminal(t, ackscope(args...))
}

// startOnTerminal is openTerminal, for a command that the test has prepared.
func startOnTerminal(t testing.TB, cmd *exec.Cmd) *terminal {
	t.Helper()
	// Of two values of a variable the later holds, so a test can set its own.
	cmd.Env = slices.Insert(cmd.Env, len(os.Environ()), "TERM=xterm-256color", "NO_COLOR=")
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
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
		_ = file.Close()
	})
	emulator := vt.NewEmulator(80, 24)
	go func() { _, _ = io.Copy(io.Discard, emulator) }() // its answers to the program's queries
	t.Cleanup(func() { _ = emulator.Close() })
	return &terminal{File: file, cmd: cmd, emulator: emulator}
}

// readUntil reads until the screen shows all these texts, and returns false if the program ends first.
func (term *terminal) readUntil(texts ...string) bool {
	isMissing := func(text string) bool { return !strings.Contains(term.emulator.String(), text) }
	chunk := make([]byte, 4096)
	for slices.ContainsFunc(texts, isMissing) {
		n, err := term.read(chunk)
		if err != nil {
			return false
		}
		_, _ = term.emulator.Write(chunk[:n])
	}
	return true
}

// readToTheEnd reads until the program ends. It draws nothing, so that it takes no time from a benchmark.
func (term *terminal) readToTheEnd() {
	chunk := make([]byte, 4096)
	for {
		if _, err := term.read(chunk); err != nil {
			return
		}
	}
}

// read is Read, and also adds to the output.
func (term *terminal) read(chunk []byte) (int, error) {
	n, err := term.Read(chunk)
	term.mu.Lock()
	defer term.mu.Unlock()
	term.output.Write(chunk[:n])
	return n, err
}

// received returns how many bytes have been read.
func (term *terminal) received() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.Len()
}

func TestLosingTheTerminalSavesTheRunAndCleansUp(t *testing.T) {
	dir := t.TempDir()
	term := openTerminal(t, "run", "poison", "nats-limits", "--nats", cleanNATS(t),
		"--set", "work=200ms", "--runs-dir", dir)
	if !term.readUntil("handled") {
		t.Fatal(term.output.String())
	}
	_ = term.Close()
	assertExitsWith(t, term.cmd, 130)
	requirePartialRun(t, dir)
}

func TestATerminalThatStopsReadingHoldsUpNoAck(t *testing.T) {
	dir := t.TempDir()
	address := cleanNATS(t)
	term := openTerminal(t, "run", "parallel", "nats-limits", "--nats", address,
		"--set", "messages=600", "--set", "work=20ms", "--runs-dir", dir)
	if !term.readUntil("messages") {
		t.Fatal(term.output.String())
	}

	// This is what Ctrl-S does: the program's next write waits, however little it has written.
	stdoutPath := fmt.Sprintf("/proc/%d/fd/1", term.cmd.Process.Pid)
	stdout, err := os.OpenFile(stdoutPath, os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal("cannot open the program's end of the terminal: ", err)
	}
	defer stdout.Close()
	if err := unix.IoctlSetInt(int(stdout.Fd()), unix.TCXONC, unix.TCOOFF); err != nil {
		t.Fatal("cannot stop the terminal's output: ", err)
	}

	awaitSaved(t, dir)
	run := onlyRun(t, dir)
	assertEnded(t, run, runs.Settled)
	requireAll(t, run, handlesCount(600))
	// The run is saved before it is cleaned up, and the end of the test kills the program.
	requireEmpty(t, func() []string { return heldByNATS(t, address) })
}

func TestThePickerKeepsATypedPasswordOffTheTerminal(t *testing.T) {
	dir := t.TempDir()
	address := startNATS(t, "authorization {user: alice, password: "+secretMark+"}").address
	term := openTerminal(t, "--runs-dir", dir)
	for _, step := range []struct {
		awaited string
		keys    string
	}{
		{"What would you like", "\t"},
		{"embedded", "Gkkkka"}, // choose a NATS setup, and open the prompt for an address
		{"your NATS", "nats://alice:" + secretMark},
		{"*******", "@" + address + "\r"}, // one star for each letter of the password
		{"It runs on your broker", "\r"},
	} {
		if !term.readUntil(step.awaited) {
			t.Fatalf("it never showed %q: %q", step.awaited, term.output.String())
		}
		_, _ = term.WriteString(step.keys)
	}

	// The run can be over between two frames, so its file is awaited and not a word on the screen.
	var reading sync.WaitGroup
	reading.Go(term.readToTheEnd)
	awaitSaved(t, dir)
	_, _ = term.WriteString("q")
	reading.Wait()

	if shown := term.output.String(); strings.Contains(shown, secretMark) {
		t.Errorf("it showed the password in %q", shown)
	}
	if broker := onlyRun(t, dir).Broker; broker.Source != runs.Remote {
		t.Errorf("it ran on %s, and not at the typed address", broker)
	}
	requireNoSecretIn(t, dir)
}

func TestTheScreenSuitsTheTerminal(t *testing.T) {
	const alternateScreen = "\x1b[?1049h"
	colour := regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]`)
	for _, want := range []struct {
		environment              string
		unicode, colour, screens bool
	}{
		{environment: "LC_ALL=en_GB.UTF-8", unicode: true, colour: true, screens: true},
		{environment: "LC_ALL=C", colour: true, screens: true},
		{environment: "TERM=linux", colour: true, screens: true},
		{environment: "TERM=vt100", screens: true},
		{environment: "TERM=dumb"},
	} {
		t.Run(want.environment, func(t *testing.T) {
			cmd := ackscope(append([]string{"sandbox", "--runs-dir", t.TempDir()}, embedded...)...)
			cmd.Env = append(cmd.Env, want.environment)
			term := startOnTerminal(t, cmd)
			prompt, keys := "quit", "n"
			if !want.screens {
				prompt, keys = "one step a line", "publish\n"
			}
			term.readUntil(prompt)
			_, _ = term.WriteString(keys)
			if !term.readUntil("went through the queue") {
				t.Fatalf("it showed %q", term.output.String())
			}

			shown := term.output.String()
			hasUnicode := strings.ContainsFunc(shown, func(r rune) bool { return r > unicode.MaxASCII })
			hasScreens := strings.Contains(shown, alternateScreen)
			if hasUnicode != want.unicode || colour.MatchString(shown) != want.colour || hasScreens != want.screens {
				t.Errorf("it showed %q, want %+v", shown, want)
			}
		})
	}
}
