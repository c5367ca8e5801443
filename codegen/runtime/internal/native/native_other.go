//go:build !linux

package native

import "errors"

// Supported reports whether libraries can be loaded on this system.
const Supported = false

var errNeedsLinux = errors.New("convir loads native code only on Linux")

func open(string) (*Library, error) { return nil, errNeedsLinux }

// OpenImage fails.
func OpenImage([]byte) (*Library, error) { return nil, errNeedsLinux }

// Close fails.
func (*Library) Close() error { return errNeedsLinux }

func (*Library) lookup(string) uintptr { return 0 }

// Call cannot be reached, since no Func can be had.
func (Func) Call(...uintptr) uintptr { panic(errNeedsLinux) }
