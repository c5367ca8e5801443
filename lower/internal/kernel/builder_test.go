package kernel

import (
	"testing"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/target"
)

// Shared memory changes between loads, so no helper that has nothing to do may take one for a pure op.
func TestLoadsOfSharedMemoryAreNeverMerged(t *testing.T) {
	const width = 4
	for name, unchanged := range map[string]func(*Builder, *ir.Value) *ir.Value{
		"Convert":    func(k *Builder, v *ir.Value) *ir.Value { return k.Convert(v, ir.F32) },
		"Pick":       func(k *Builder, v *ir.Value) *ir.Value { return k.Pick(v, width, func(i int) int { return i }) },
		"Slice":      func(k *Builder, v *ir.Value) *ir.Value { return k.Slice(v, 0, width) },
		"Concat":     func(k *Builder, v *ir.Value) *ir.Value { return k.Concat(v) },
		"ZeroPadded": func(k *Builder, v *ir.Value) *ir.Value { return k.ZeroPadded(v, width) },
	} {
		Build(target.Target{Vendor: target.Host}, ir.Location{}, Launch{Blocks: 1, Threads: 1}, func(k *Builder) {
			m, start := k.Shared(ir.F32, width, 0), affine.Const(0)
			for _, when := range []string{"before", "after"} {
				loaded := k.Load(m, start, width)
				if unchanged(k, loaded) != loaded {
					t.Errorf("%s replaced the load %s the store", name, when)
				}
				k.Store(m, start, k.Zeros(ir.F32, width))
			}
		})
	}
}
