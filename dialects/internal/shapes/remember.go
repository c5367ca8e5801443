package shapes

import (
	"sync"
	"sync/atomic"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// maxTable is the most elements that are remembered in one array.
const maxTable = 1 << 24

// Remember returns the tensor whose elements are computed when first asked for. Of a
// large tensor it keeps only costly elements, so that reading all of it needs no memory.
func Remember(t ir.Shaped, costly bool, compute func(i int) ir.Scalar) *eval.Tensor {
	tensor := eval.Lazy(t, compute)
	switch {
	case tensor.Len() <= maxTable:
		type cell struct {
			value atomic.Uint64
			known atomic.Bool
		}
		table := sync.OnceValue(func() []cell { return make([]cell, tensor.Len()) })
		tensor.At = func(i int) ir.Scalar {
			c := &table()[i]
			if !c.known.Load() {
				c.value.Store(uint64(compute(i)))
				c.known.Store(true)
			}
			return ir.Scalar(c.value.Load())
		}
	case costly:
		var table sync.Map
		tensor.At = func(i int) ir.Scalar {
			value, known := table.Load(i)
			if !known {
				value, _ = table.LoadOrStore(i, compute(i))
			}
			return value.(ir.Scalar)
		}
	}
	return tensor
}
