package runtime

import (
	"errors"
	"fmt"
)

// BufferAlignment is what the address of each buffer of a call must be a multiple of.
const BufferAlignment = 16

// Buffer returns the argument or result that [KernelArg.Buffer] and [Call.Buffers] know by the number i.
func (f *Function) Buffer(i int) Tensor {
	if i < len(f.Args) {
		return f.Args[i]
	}
	return f.Results[i-len(f.Args)]
}

// NumBuffers returns how many buffers a call provides, besides the workspace.
func (f *Function) NumBuffers() int { return len(f.Args) + len(f.Results) }

// Check reports a call that lacks a buffer or has a misaligned one.
func (c Call) Check() error {
	f := c.Function
	if f == nil {
		return errors.New("the call names no function")
	}
	if len(c.Buffers) != f.NumBuffers() {
		return fmt.Errorf("%q needs %d buffers, for %d arguments and %d results, but the call has %d",
			f.Name, f.NumBuffers(), len(f.Args), len(f.Results), len(c.Buffers))
	}
	for i, p := range c.Buffers {
		if err := checkPointer(p, f.Buffer(i).Bytes()); err != nil {
			return fmt.Errorf("buffer %d of %q %w", i, f.Name, err)
		}
	}
	if err := checkPointer(c.Workspace, f.Workspace); err != nil {
		return fmt.Errorf("the workspace of %q %w", f.Name, err)
	}
	return nil
}

func checkPointer(p Pointer, bytes int) error {
	switch {
	case p == 0 && bytes > 0:
		return fmt.Errorf("is null, but must hold %d bytes", bytes)
	case p%BufferAlignment != 0:
		return fmt.Errorf("is at %#x, which is not a multiple of %d", p, BufferAlignment)
	}
	return nil
}

// Skips reports whether the call leaves the launch out.
func (c Call) Skips(l *Launch) bool { return c.Prepared && l.Setup }
