package migraphx

import (
	"sync"
	"sync/atomic"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// memoWords bounds what one memo keeps, in words of 8 bytes.
const memoWords = 1 << 23

// memoize remembers compute(i), a value of about that many words, for i below count. It is safe for
// concurrent use. When not all fit, keys share slots, and a value that was pushed out is computed again.
func memoize[T any](count, words int, compute func(i int) T) func(i int) T {
	type entry struct {
		key   int
		value T
	}
	const overhead = 3
	size := min(count, memoWords/(words+overhead)|1) // odd, so that keys a power of two apart spread out
	slots := sync.OnceValue(func() []atomic.Pointer[entry] { return make([]atomic.Pointer[entry], size) })
	return func(i int) T {
		slot := &slots()[i%size]
		e := slot.Load()
		if e == nil || e.key != i {
			e = &entry{i, compute(i)}
			slot.Store(e)
		}
		return e.value
	}
}

// result returns the lazy result of an op whose elements are costly. They are remembered, unless they only leave the function.
func (op node) result(at func(i int) ir.Scalar) *eval.Tensor {
	for use := range op.Result(0).Uses() {
		if !use.Owner().Has(ir.Terminator) {
			return eval.Lazy(op.Out(), memoize(op.Out().Len(), 1, at))
		}
	}
	return eval.Lazy(op.Out(), at)
}
