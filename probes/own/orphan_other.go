//go:build unix && !linux

package own

import "syscall"

// endWithUs has no means here, so the command outlives a SIGKILL of ackscope.
func endWithUs(*syscall.SysProcAttr) (release func()) { return func() {} }
