package host

import (
	"golang.org/x/sys/windows"

	"github.com/convir/convir/codegen/runtime/internal/native"
)

func mapPages(bytes int) ([]byte, error) {
	base, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return native.Bytes(base, bytes), nil
}

func unmapPages(pages []byte) error {
	return windows.VirtualFree(uintptr(address(pages)), 0, windows.MEM_RELEASE)
}

func forbid(pages []byte) error {
	var before uint32
	return windows.VirtualProtect(uintptr(address(pages)), uintptr(len(pages)), windows.PAGE_NOACCESS, &before)
}
