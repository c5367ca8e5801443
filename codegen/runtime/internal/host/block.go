package host

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
)

// Guard says on which side of an allocation a stray access faults at once.
type Guard uint8

// The guards.
const (
	NoGuard Guard = iota
	GuardAfter
	GuardBefore
)

const (
	maxBlockBytes = 1 << 46
	hugePageBytes = 2 << 20
	// guardBytes is a multiple of every page size, and wide enough to catch an access that is off by a row.
	guardBytes = 1 << 20
)

// Block is one allocation, on pages of its own.
type Block struct {
	Data  []byte
	pages []byte
}

// NewBlock returns a block that starts on a page, or with GuardAfter ends as near one as [runtime.BufferAlignment] allows.
func NewBlock(bytes int, guard Guard) (Block, error) {
	if bytes < 0 {
		return Block{}, fmt.Errorf("cannot allocate %d bytes", bytes)
	}
	if bytes > maxBlockBytes {
		return Block{}, fmt.Errorf("cannot allocate %d bytes: %w", bytes, runtime.ErrOutOfMemory)
	}
	// Rounding up to a huge page at most doubles a block.
	huge := guard == NoGuard && bytes >= hugePageBytes/2
	inner, margins := roundUp(max(bytes, 1), os.Getpagesize()), 0
	if huge {
		inner, margins = roundUp(bytes, hugePageBytes), hugePageBytes
	} else if guard != NoGuard {
		margins = 2 * guardBytes
	}
	pages, err := mapPages(inner + margins)
	if err != nil {
		return Block{}, fmt.Errorf("cannot allocate %d bytes: %w (%w)", bytes, runtime.ErrOutOfMemory, err)
	}
	start := 0
	if huge {
		base := int(address(pages))
		start = roundUp(base, hugePageBytes) - base
		preferHugePages(pages[start:][:inner])
	} else if guard != NoGuard {
		start = guardBytes
		if err := errors.Join(forbid(pages[:start]), forbid(pages[start+inner:])); err != nil {
			return Block{}, errors.Join(err, unmapPages(pages))
		}
		if guard == GuardAfter {
			start += inner - roundUp(bytes, runtime.BufferAlignment)
		}
	}
	return Block{pages[start:][:bytes], pages}, nil
}

// Pointer returns the address of the data.
func (b Block) Pointer() runtime.Pointer { return address(b.Data) }

// Free returns the pages to the system. The zero Block has none.
func (b Block) Free() error {
	if b.pages == nil {
		return nil
	}
	return unmapPages(b.pages)
}

func address(data []byte) runtime.Pointer {
	return runtime.Pointer(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
