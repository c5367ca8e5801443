package toolchain

import (
	"os/exec"
	"syscall"
)

// confine makes the command die with this process, and on cancellation takes its children too: it may be a wrapper script.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
