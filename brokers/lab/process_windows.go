package lab

import (
	"errors"
	"os/exec"
)

// The lab rests on inherited locks and process groups, so on Windows it points to Docker.
const supported = false

func (process) start(*exec.Cmd) error { return errors.ErrUnsupported }

func (process) running() bool { return false }

func (process) stop() error { return nil }
