package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createDraft opens a file that has no name until giveName, so that a kill leaves nothing behind.
func createDraft(name string) (draft *os.File, giveName func() error, err error) {
	draft, err = os.OpenFile(filepath.Dir(name), os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return createNamed(name) // not every file system can
	}
	handle := fmt.Sprintf("/proc/self/fd/%d", draft.Fd())
	if _, err := os.Lstat(handle); err != nil {
		draft.Close()
		return createNamed(name)
	}
	return draft, func() error { return unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW) }, nil
}
