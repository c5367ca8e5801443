// Package native calls C libraries without cgo. It does so on Linux; elsewhere no library opens.
package native

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// Library is a loaded shared library.
type Library struct {
	Path   string
	handle uintptr
	// release, if set, frees what the library was loaded from.
	release func() error
}

// Func is a C function whose arguments and result are integers or pointers.
type Func struct {
	Name    string
	address uintptr
}

// OpenFirst loads the first of the paths that loads.
func OpenFirst(paths ...string) (*Library, error) {
	var broken error
	for _, path := range paths {
		library, err := open(path)
		if err == nil {
			return library, nil
		}
		// A library that is there but fails, say for want of another, tells more than those that are absent.
		if broken == nil && !strings.HasPrefix(err.Error(), path+": cannot open shared object file: No such file") {
			broken = err
		}
	}
	if broken != nil {
		return nil, broken
	}
	return nil, fmt.Errorf("%s was not found", paths[0])
}

// Binder looks up functions and keeps the first failure.
type Binder struct {
	Library *Library
	Err     error
}

// Func returns the first of the named functions that the library has.
func (b *Binder) Func(names ...string) Func {
	for _, name := range names {
		if address := b.Library.lookup(name); address != 0 {
			return Func{name, address}
		}
	}
	if b.Err == nil {
		b.Err = fmt.Errorf("%s has no function %q", b.Library.Path, names[0])
	}
	return Func{}
}

// CString returns s with a NUL after it.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// Text returns what stands before the first NUL of buffer.
func Text(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}

// GoString copies the C string at an address.
func GoString(address uintptr) string {
	n := 0
	for address != 0 && Bytes(address+uintptr(n), 1)[0] != 0 {
		n++
	}
	return string(Bytes(address, n))
}

// Bytes returns n bytes of memory that does not move.
func Bytes(address uintptr, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), n)
}

// CheckELF reports an image that is cut short or is for another machine. Loaders take no length, and would read past its end.
func CheckELF(image []byte, machine elf.Machine) error {
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return fmt.Errorf("the code is not a whole ELF file: %w", err)
	}
	if file.Machine != machine {
		return fmt.Errorf("the code is for %v, not %v", file.Machine, machine)
	}
	for _, segment := range file.Progs {
		if size := uint64(len(image)); segment.Off > size || segment.Filesz > size-segment.Off {
			return errors.New("the code is not a whole ELF file: a segment lies past its end")
		}
	}
	return nil
}
