// Picture makes the README's picture. It runs ackscope in tmux, waits until a
// poison loop is on the screen, and writes that screen as SVG:
//
//	go run ./scripts/picture
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

const (
	columns, rows = 80, 24
	output        = "docs/poison-loop.svg"
	// The run is on a real RabbitMQ, so the lab must be up.
	command  = "run poison rabbitmq-quorum --rabbitmq lab --set limit=none --set work=20ms"
	patience = 30 * time.Second
)

// moment is when the loop has run long enough to fill its sparkline.
var moment = regexp.MustCompile(`(?s)running [7-9]\.\ds.*LOOP`)

func main() {
	if err := makePicture(); err != nil {
		log.Fatal(err)
	}
}

func makePicture() error {
	scratch, err := os.MkdirTemp("", "ackscope-picture-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if out, err := exec.Command("go", "build", "-o", filepath.Join(scratch, "ackscope"), ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	tmux := func(args ...string) (string, error) {
		out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(scratch, "tmux")}, args...)...).Output()
		return string(out), err
	}
	if _, err := tmux("new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "-c", scratch, "./ackscope "+command); err != nil {
		return fmt.Errorf("starting tmux: %w", err)
	}
	// Quitting lets the run clean up, and the session ends with it.
	defer func() {
		for _, err := tmux("send-keys", "q"); err == nil; _, err = tmux("has-session") {
			time.Sleep(100 * time.Millisecond)
		}
	}()

	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		screen, err := tmux("capture-pane", "-p", "-e")
		if err != nil {
			return errors.New("ackscope quit; is the lab up? (go run . lab up rabbitmq)")
		}
		if terminal := emulate(screen); moment.MatchString(terminal.String()) {
			return os.WriteFile(output, svg(terminal), 0o644)
		}
	}
	return errors.New("no loop appeared")
}
