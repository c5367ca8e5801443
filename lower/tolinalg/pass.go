// Package tolinalg lowers the migraphx dialect to linalg on tensors.
//
// The pass has two stages. The first (boundary.go) gives functions flat
// tensors, and reads and writes them through their strides (layout.go). The
// second rewrites each op onto tensors of its logical shape.
//
// A convolution takes three steps, a file each:
//
//	conv_pad.go      pad the image with zeros
//	conv_groups.go   split channels into groups: N G C... and G K C...
//	conv_grouped.go  one grouped linalg convolution, collapsed back
package tolinalg

import (
	"context"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
	"github.com/convir/convir/passes"
)

// Pass is --migraphx-to-linalg.
type Pass struct {
	RockHints bool `option:"rock-hints" help:"give convolutions the form and the attributes by which rocMLIR recognizes them"`
}

// Info describes the pass.
func (Pass) Info() passes.Info {
	return passes.Info{
		Name:    "migraphx-to-linalg",
		Summary: "Lower migraphx ops to linalg on tensors",
		Doc: "Arguments and results become flat tensors, read and written through views that follow their strides. " +
			"Narrow floats are summed in f32 and int8 in i32, and rounded once. " +
			"With rock-hints, backward data is rocMLIR's scatter, whose parallel loops race where windows overlap.",
	}
}

// Run lowers every function in op.
func (p Pass) Run(ctx context.Context, op *ir.Op) error {
	if err := p.flattenBoundaries(ctx, op); err != nil {
		return err
	}
	return rewrite.Conversion{Illegal: isMigraphx, Patterns: []rewrite.Pattern{
		rewrite.On(p.lowerConvolution), rewrite.On(p.lowerBackwardsData), rewrite.On(lowerBackwardsWeight), rewrite.On(p.lowerDot),
		rewrite.On(lowerElementwise), rewrite.On(lowerUnpack), rewrite.On(lowerReduce), rewrite.On(lowerSoftmax),
		rewrite.On(lowerLiteral), rewrite.On(lowerTranspose), rewrite.On(lowerReshape), rewrite.On(lowerSlice),
		rewrite.On(lowerBroadcast), rewrite.On(lowerBridge),
	}}.Apply(ctx, op)
}

func isMigraphx(op *ir.Op) bool { return slices.Contains(migraphx.Dialect.Ops, op.Def()) }

// finish replaces a contraction by its sums, rounded once to the result's type.
func finish(r *rewrite.Rewriter, op migraphx.Contraction, sums *ir.Value) error {
	return r.Replace(convertAll(r.Builder, sums, op.Accumulator(), ir.ElemOf(op.Generic().Result(0).Type())))
}

// zeros returns the start of a contraction's sums.
func zeros(b *ir.Builder, op migraphx.Contraction, shape []int) *ir.Value {
	return arith.Zero(b, ir.Tensor(op.Accumulator(), shape...))
}

// tuned copies a contraction's tuning parameters onto the linalg op that made sums.
func tuned(sums *ir.Value, op migraphx.Contraction) *ir.Value {
	sums.Op().SetAttr(migraphx.PerfConfig, op.Generic().Attr(migraphx.PerfConfig))
	return sums
}
