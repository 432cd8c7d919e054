package own

import (
	"os"
	"os/exec"
)

// runAsGroup ends only the command itself here, and not its children.
func runAsGroup(cmd *exec.Cmd, started func(*os.Process)) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	started(cmd.Process)
	return cmd.Wait()
}

func killGroup(leader *os.Process) { _ = leader.Kill() }
