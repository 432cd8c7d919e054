//go:build unix

package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	supported = true
	// stopPatience is how long a process gets to heed each signal.
	stopPatience = 20 * time.Second
)

// start launches cmd in a session of its own, so that it outlives this command and its terminal.
func (p process) start(cmd *exec.Cmd) error {
	log, err := os.OpenFile(filepath.Join(p.dir, logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	pidFile, err := os.Create(p.pidFile())
	if err != nil {
		return err
	}
	defer pidFile.Close()
	if err := syscall.Flock(int(pidFile.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", p.pidFile(), err)
	}

	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.dir, log, log, []*os.File{pidFile}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	if _, err := fmt.Fprint(pidFile, cmd.Process.Pid); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

func (p process) running() bool {
	pidFile, err := os.Open(p.pidFile())
	if err != nil {
		return false
	}
	defer pidFile.Close()
	return errors.Is(syscall.Flock(int(pidFile.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// stop ends the process and its children, and waits until they are gone.
func (p process) stop() error {
	if !p.running() {
		return nil
	}
	text, err := os.ReadFile(p.pidFile())
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil || pid <= 1 {
		return fmt.Errorf("%s does not hold a process id; stop %s by hand", p.pidFile(), p.name)
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := syscall.Kill(-pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("stopping %s (process %d): %w", p.name, pid, err)
		}
		for deadline := time.Now().Add(stopPatience); time.Now().Before(deadline); time.Sleep(pollInterval) {
			if !p.running() {
				return nil
			}
		}
	}
	return fmt.Errorf("%s (process %d) does not stop", p.name, pid)
}
