package own

import "os/exec"

// runAsGroup ends only the command itself here, and not its children.
func runAsGroup(cmd *exec.Cmd) error { return cmd.Run() }
