package own

import (
	"runtime"
	"syscall"
)

// endWithUs has the kernel end the command if ackscope is killed. It goes by the thread that starts it, so that is held.
func endWithUs(attributes *syscall.SysProcAttr) (release func()) {
	attributes.Pdeathsig = syscall.SIGTERM
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}
