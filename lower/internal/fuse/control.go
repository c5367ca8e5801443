package fuse

import (
	"errors"
	"fmt"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
)

// A task has no control flow of its own: calls are inlined and loops unrolled, within these limits.
// Both sides of a branch are computed, which is safe because formulas have no effects and gathers stay in range.
const (
	maxCallDepth = 64
	maxLoopSteps = 1 << 10
	maxOps       = 1 << 20
)

// runner is a graph, whose values are arrays, or a payload, whose values are formulas.
type runner[V any] func(block *ir.Block, args []V) (yielded []V, err error)

// count charges one more op to the function.
func (g *graph) count() error {
	if g.visited++; g.visited > maxOps {
		return fmt.Errorf("is past the limit of %d ops in one function, with its calls inlined and its loops unrolled", maxOps)
	}
	return g.ctx.Err()
}

func inline[V any](g *graph, callee *ir.Op, args []V, run runner[V]) ([]V, error) {
	switch {
	case callee.Body() == nil:
		return nil, callee.Errorf("has no body to compile")
	case len(callee.Regions()[0].Blocks()) > 1:
		return nil, callee.Errorf("must be one block to become kernels")
	case g.depth == maxCallDepth:
		return nil, callee.Errorf("is called more than %d levels deep", maxCallDepth)
	}
	g.depth++
	defer func() { g.depth-- }()
	return run(callee.Body(), args)
}

// unroll runs a loop whose lower bound, upper bound and step are given. counter makes a value of a number.
func unroll[V any](loop scf.For, bounds []Formula, carried []V, counter func(Constant) V, run runner[V]) (_ []V, err error) {
	var known [3]int64
	for i, bound := range bounds {
		c, ok := bound.(Constant)
		if !ok {
			return nil, errors.New("needs constant bounds to become part of a kernel")
		}
		known[i] = c.Value.Value.Int()
	}
	for steps, i := 0, known[0]; i < known[1] && err == nil; steps, i = steps+1, i+known[2] {
		if steps == maxLoopSteps {
			return nil, fmt.Errorf("takes more than %d steps, which is too many to unroll into a kernel", maxLoopSteps)
		}
		at := counter(Constant{ir.ScalarAttr{Type: loop.Counter().Type(), Value: ir.IntScalar(i)}})
		carried, err = run(loop.Body(), append([]V{at}, carried...))
	}
	return carried, err
}

// branch runs both regions of an scf.if, and chooses between their results.
func branch[V any](op scf.If, run runner[V], choose func(then, otherwise V) V) ([]V, error) {
	results, err := run(op.Regions()[0].Entry(), nil)
	if err != nil || op.Regions()[1].Entry() == nil {
		return nil, err
	}
	otherwise, err := run(op.Regions()[1].Entry(), nil)
	for i := range otherwise {
		results[i] = choose(results[i], otherwise[i])
	}
	return results, err
}

func selected(condition, then, otherwise Formula) Formula {
	return Op(arith.SelectOp, then.Type(), condition, then, otherwise)
}
