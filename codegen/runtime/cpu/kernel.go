package cpu

import (
	"time"

	"github.com/convir/convir/codegen/runtime/internal/native"
)

// maxPause is about how long a kernel may keep the garbage collector waiting.
const maxPause = 2 * time.Millisecond

// kernel is a loaded function, and what its launches have shown of its speed.
type kernel struct {
	native.Func
	// briefBlocks is how many blocks take maxPause. It is 0 until the kernel has run, and if one block takes longer.
	briefBlocks int64
}

// observe notes that a thread ran so many blocks within a time. Cold caches and
// other processes only ever slow a launch, so the fastest is the one to believe.
func (k *kernel) observe(blocks int, took time.Duration) {
	k.briefBlocks = max(k.briefBlocks, int64(blocks)*int64(maxPause)/int64(max(took, 1)))
}
