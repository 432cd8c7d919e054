//go:build unix

package own

import (
	"os"
	"os/exec"
	"syscall"
)

// runAsGroup runs the command in a process group of its own, and ends its children with it.
// A wrapper such as npm or a shell would otherwise leave the consumer running.
func runAsGroup(cmd *exec.Cmd, started func(*os.Process)) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	release := signalOnParentDeath(cmd.SysProcAttr)
	defer release()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer killGroup(cmd.Process)
	started(cmd.Process)
	return cmd.Wait()
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
