package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	causeLines   = 3
	tailLines    = 15
	stillWorking = 15 * time.Second
)

var errorLine = regexp.MustCompile(`\[error\]|ERROR|Exception`)

// process is a server that the lab started. It inherits a lock on its pid file,
// so the lock lasts exactly as long as it does. A pid alone could have passed to
// a stranger after a crash or a reboot.
type process struct{ dir, name string }

func (p process) pidFile() string { return filepath.Join(p.dir, p.name+".pid") }

// install fills a folder of the cache once. A download that was cut off is thrown away and started again.
func (s site) install(ctx context.Context, name string, fill func(dir string) error) (dir string, err error) {
	dir = filepath.Join(s.cache, name)
	unlock, err := lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

// runTool runs a command to its end, and says now and then that it is still at it.
func (s site) runTool(stage string, cmd *exec.Cmd) error {
	s.Progress(stage)
	log, err := os.Create(s.path("setup.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	finished := make(chan error, 1)
	go func() { finished <- cmd.Run() }()
	for started := time.Now(); ; {
		select {
		case <-time.After(stillWorking):
			s.Progress(fmt.Sprintf("%s (%s so far)", stage, time.Since(started).Round(time.Second)))
		case err := <-finished:
			if err != nil {
				return withLogTail(fmt.Errorf("%s: %s failed: %w", stage, filepath.Base(cmd.Path), err), log.Name())
			}
			return nil
		}
	}
}

// withLogTail adds the end of a log to an error, where the log has one.
func withLogTail(err error, path string) error {
	data, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(data))
	if text == "" {
		return err
	}
	lines := strings.Split(text, "\n")
	tail := max(len(lines)-tailLines, 0)
	// A crash report can push the cause far above the end.
	if first := slices.IndexFunc(lines[:tail], errorLine.MatchString); first >= 0 {
		err = fmt.Errorf("%w\nThe first error in its log:\n  %s", err, strings.Join(lines[first:min(first+causeLines, tail)], "\n  "))
	}
	return fmt.Errorf("%w\nThe end of %s:\n  %s", err, path, strings.Join(lines[tail:], "\n  "))
}

// missing is the error for a tool that the user has to install.
func missing(advice string) error {
	return fmt.Errorf("%s\nOr use Docker%s", advice, composeCommands)
}
