package kernel

import (
	"slices"

	"github.com/convir/convir/dialects/amdgpu"
	"github.com/convir/convir/ir/intern"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/target"
)

// Prefetch starts the loads of a formula. A later Eval of it uses them, and only that waits for them.
func (k *Builder) Prefetch(f fuse.Formula, width int) {
	e, seen := k.newEvaluator(width, nil), map[guardedFormula]bool{}
	var visit func(fuse.Formula, []fuse.Bound)
	visit = func(f fuse.Formula, bounds []fuse.Bound) {
		key := guardedFormula{f, intern.Of(bounds...)}
		if seen[key] {
			return
		}
		seen[key] = true
		switch f := f.(type) {
		case fuse.Load:
			e.load(f, bounds)
		case fuse.Guard:
			visit(f.Inside, slices.Concat(bounds, f.Bounds.Slice()))
			visit(f.Outside, bounds)
		case fuse.Apply:
			for arg := range f.Args.All() {
				visit(arg, bounds)
			}
		}
	}
	visit(f, nil)
}

// KeepOrder forbids LLVM to move instructions across this point on AMD targets,
// where it would save registers by starting loads late and waiting for them early.
func (k *Builder) KeepOrder() {
	if k.Target.Vendor == target.AMD {
		amdgpu.SchedBarrier(k.Builder)
	}
}
