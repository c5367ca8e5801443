package runtime

import (
	"errors"
	"fmt"
)

// Errors that any device may wrap.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrClosed      = errors.New("already closed")
)

// UnavailableError says why a device cannot be used on this machine.
type UnavailableError struct {
	Device string
	Reason string
	Remedy string // what the user can do about it; may be empty
}

func (e *UnavailableError) Error() string {
	text := fmt.Sprintf("device %s is unavailable: %s", e.Device, e.Reason)
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	return text
}

// WrongArch returns the error of a device for arch that cannot run the program.
func (p *Program) WrongArch(arch string) error {
	return fmt.Errorf("the program was compiled for %s, but this device needs one for %s", p.Arch, arch)
}
