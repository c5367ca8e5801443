package native

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Supported reports whether libraries can be loaded on this system.
const Supported = true

func open(path string) (*Library, error) {
	runtime.LockOSThread() // the loader keeps its reason for a failure with the thread
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &Library{Path: path, handle: handle}, nil
}

// OpenImage loads a library from memory, so that no file is left behind and no folder need allow execution.
func OpenImage(image []byte) (*Library, error) {
	fd, err := unix.MemfdCreate("convir", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), fmt.Sprintf("/proc/self/fd/%d", fd))
	if _, err := file.Write(image); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	library, err := open(file.Name())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// The loader knows a library by its path, so the descriptor's number must stay taken.
	library.Path, library.release = "the compiled code", file.Close
	return library, nil
}

// Close unloads the library.
func (l *Library) Close() error {
	if err := purego.Dlclose(l.handle); err != nil || l.release == nil {
		return err
	}
	return l.release()
}

func (l *Library) lookup(name string) uintptr {
	address, _ := purego.Dlsym(l.handle, name)
	return address
}

// Call calls f. A pointer that is converted to uintptr in the argument list
// stays valid until it returns. Given a ready slice, it allocates nothing.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(f.address, args...)
	return result
}
