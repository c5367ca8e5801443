//go:build !linux

package toolchain

import "os/exec"

// confine leaves the command in this process's group, so that an interrupt reaches both.
func confine(*exec.Cmd) {}
