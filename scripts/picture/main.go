// Picture makes the README's picture. It plays a recording in tmux, waits until a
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
	recording     = "runs/recorded/rabbitmq-4.3/20261226-070822-poison-rabbitmq-quorum-w4l5thygqx.json.gz"
	patience      = 30 * time.Second
)

// moment is when the loop has run long enough to fill its sparkline.
var moment = regexp.MustCompile(`(?s)LOOP.* 2\.[5-9]\d / `)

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
	program := filepath.Join(scratch, "ackscope")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	tmux := func(args ...string) (string, error) {
		out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(scratch, "tmux")}, args...)...).Output()
		return string(out), err
	}
	if _, err := tmux("new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), program, "play", recording); err != nil {
		return fmt.Errorf("starting tmux: %w", err)
	}
	// The session ends with the program.
	defer func() {
		for _, err := tmux("send-keys", "q"); err == nil; _, err = tmux("has-session") {
			time.Sleep(100 * time.Millisecond)
		}
	}()

	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		screen, err := tmux("capture-pane", "-p", "-e")
		if err != nil {
			return errors.New("ackscope quit; run this from the top of the repository")
		}
		if terminal := emulate(screen); moment.MatchString(terminal.String()) {
			return os.WriteFile(output, svg(terminal), 0o644)
		}
	}
	return errors.New("no loop appeared")
}
