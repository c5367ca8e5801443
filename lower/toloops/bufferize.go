package toloops

import (
	"context"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
	"github.com/convir/convir/passes"
)

// Bufferize gives every tensor a row-major memref.
//
// A memref is written only by the ops that make its value, so reshapes,
// calls and loops can pass it on as it is, and nothing needs an alias analysis.
type Bufferize struct{}

// Info implements passes.Pass.
func (Bufferize) Info() passes.Info {
	return passes.Info{
		Name:    "bufferize",
		Summary: "Replace tensors by memrefs, a fresh one for each value",
		Doc: "Functions take and return row-major memrefs, across calls and nested modules. " +
			"Reshapes become views, and constants globals. No argument is written, and nothing is freed.",
	}
}

// Run implements passes.Pass.
func (Bufferize) Run(ctx context.Context, root *ir.Op) error {
	if root.Def() != ir.ModuleOp {
		return root.Errorf("cannot be bufferized by itself, because its callers change with it; run the pass on the module")
	}
	if err := rewrite.Greedy(ctx, root, rewrite.On(spellOutBorder)); err != nil {
		return err
	}
	// Ops that are retyped in place hide from their users that a value was a tensor, so all are judged first.
	illegal := map[*ir.Op]bool{}
	for op := range root.Walk() {
		illegal[op] = holdsTensors(op)
	}
	z := &bufferizer{globals: map[constantIn]memref.Global{}}
	err := rewrite.Conversion{
		Illegal: func(op *ir.Op) bool { return illegal[op] },
		Patterns: []rewrite.Pattern{
			rewrite.On(z.constant), rewrite.On(z.empty), rewrite.On(z.splat), rewrite.On(bufferizeStructured),
			rewrite.On(bufferizeExpand), rewrite.On(bufferizeCollapse), rewrite.On(bufferizeCast), rewrite.On(bufferizeExtract),
			rewrite.On(bufferizeExtractSlice), rewrite.On(bufferizeInsertSlice), rewrite.On(bufferizePad), rewrite.On(bufferizeConcat),
			rewrite.On(bufferizeOther),
		},
	}.Apply(ctx, root)
	if err == nil {
		z.dropUnread()
	}
	return err
}

type bufferizer struct {
	globals map[constantIn]memref.Global
	symbols ir.Symbols
	serial  int
	// Memrefs for empty and uniform tensors. An op that starts from one makes its own, which may leave these unread.
	uniform []*ir.Value
}

type constantIn struct {
	module *ir.Op
	value  ir.DenseAttr
}

func isTensor(t ir.Type) bool {
	_, ok := t.(ir.TensorType)
	return ok
}

func holdsTensors(op *ir.Op) bool {
	types := ir.TypesOf(append(op.Operands(), op.Results()...))
	if f, ok := ir.As[fn.Func](op); ok {
		types = append(f.Type().Inputs(), f.Type().Results()...)
	}
	return slices.ContainsFunc(types, isTensor)
}

func bufferType(t ir.Type) ir.Type {
	if t, ok := t.(ir.TensorType); ok {
		return ir.MemRef(t.Elem(), t.Shape()...)
	}
	return t
}

func bufferTypes(types []ir.Type) []ir.Type {
	for i, t := range types {
		types[i] = bufferType(t)
	}
	return types
}

func bufferizeOther(r *rewrite.Rewriter, view ir.View) error {
	op := view.Generic()
	if _, ok := arith.Kernel(op); ok {
		return bufferizeArithmetic(r, op)
	}
	return retype(r, op)
}

// retype converts the ops that only pass values on.
func retype(r *rewrite.Rewriter, op *ir.Op) error {
	switch op.Def() {
	case fn.FuncOp:
		f := fn.Func{Op: op}
		f.SetType(ir.Function(bufferTypes(f.Type().Inputs()), bufferTypes(f.Type().Results())))
	case fn.CallOp, fn.ReturnOp, mhal.LaunchOp, scf.ForOp, scf.IfOp, scf.YieldOp:
	default:
		return r.Skip("takes or gives a tensor, and has no form on memrefs")
	}
	op.SetOperands(lowered(r, op.Operands())...)
	defined := op.Results()
	if op.Body() != nil {
		defined = append(defined, op.Body().Args()...)
	}
	for _, v := range defined {
		v.SetType(bufferType(v.Type()))
	}
	return nil
}

func lowered(r *rewrite.Rewriter, values []*ir.Value) []*ir.Value {
	for i, v := range values {
		values[i] = r.Lowered(v)
	}
	return values
}

func allocate(r *rewrite.Rewriter, like *ir.Value) *ir.Value {
	return memref.NewAlloc(r.Builder, bufferType(like.Type()).(ir.MemRefType))
}

func copyOver(r *rewrite.Rewriter, source, target *ir.Value) {
	linalg.NewNamed(r.Builder, linalg.CopyOp, nil, target, source)
}

// fresh returns a new memref that holds the tensor v.
func fresh(r *rewrite.Rewriter, v *ir.Value) *ir.Value {
	buffer := allocate(r, v)
	if s, ok := arith.SplatOf(v); ok {
		linalg.NewFill(r.Builder, arith.Splat(r.Builder, ir.ElemOf(v.Type()), s), buffer)
	} else if splat, ok := ir.As[tensor.Splat](v.Op()); ok {
		linalg.NewFill(r.Builder, r.Lowered(splat.Value()), buffer)
	} else if _, empty := ir.As[tensor.Empty](v.Op()); !empty {
		copyOver(r, r.Lowered(v), buffer)
	}
	return buffer
}

func (z *bufferizer) empty(r *rewrite.Rewriter, op tensor.Empty) error { return z.uniformly(r, op.Op) }
func (z *bufferizer) splat(r *rewrite.Rewriter, op tensor.Splat) error { return z.uniformly(r, op.Op) }

func (z *bufferizer) uniformly(r *rewrite.Rewriter, op *ir.Op) error {
	buffer := fresh(r, op.Result(0))
	z.uniform = append(z.uniform, buffer)
	return r.Replace(buffer)
}

// dropUnread erases the uniform memrefs that have no use but the fill, if any, which made them.
func (z *bufferizer) dropUnread() {
	for _, buffer := range z.uniform {
		if buffer.HasOneUse() {
			if fill := slices.Collect(buffer.Uses())[0].Owner(); fill.Def() == linalg.FillOp {
				value := fill.Operand(0)
				if fill.Erase(); ir.ConstantOf(value) != nil && !value.IsUsed() {
					value.Op().Erase()
				}
			}
		}
		if !buffer.IsUsed() {
			buffer.Op().Erase()
		}
	}
}

func (z *bufferizer) constant(r *rewrite.Rewriter, op arith.Constant) error {
	value := op.Value().(ir.DenseAttr)
	if value.IsSplat() {
		return z.uniformly(r, op.Op)
	}
	owner := op.Op
	for !owner.Parent().Has(ir.SymbolTable) {
		owner = owner.Parent()
	}
	key := constantIn{owner.Parent(), value}
	for z.globals[key].Op == nil {
		name := fmt.Sprintf("__constant_%d", z.serial)
		if z.serial++; z.symbols.Lookup(key.module, ir.Symbol(name)) == nil {
			z.globals[key] = memref.NewGlobal(ir.Before(owner), name, value)
		}
	}
	return r.Replace(memref.NewGetGlobal(r.Builder, z.globals[key]))
}

func bufferizeStructured(r *rewrite.Rewriter, op linalg.Structured) error {
	var results []*ir.Value
	for _, init := range op.Inits() {
		results = append(results, fresh(r, init))
	}
	old := op.Generic()
	r.Create(old.Def(), ir.State{
		Operands: append(lowered(r, op.Inputs()), results...),
		Attrs:    old.Attrs.Attrs(),
		Regions:  []*ir.Region{old.Regions()[0].Take()},
	})
	return r.Replace(results...)
}

// bufferizeArithmetic applies an op of arith or math to each element.
func bufferizeArithmetic(r *rewrite.Rewriter, op *ir.Op) error {
	result := allocate(r, op.Result(0))
	linalg.Pointwise(r.Builder, lowered(r, op.Operands()), result, func(b *ir.Builder, args []*ir.Value) *ir.Value {
		return b.Value(op.Def(), ir.ElemOf(result.Type()), op.Attrs.Attrs(), args[:op.NumOperands()]...)
	})
	return r.Replace(result)
}
