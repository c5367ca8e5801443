// Package affine is the one op of MLIR's affine dialect that loops need: affine.apply.
//
// The algebra of its maps is package ir/affine. A file that needs both gives this one another name.
package affine

import (
	"fmt"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Dialect lists the ops of affine.
var Dialect = &ir.Dialect{
	Name:     "affine",
	Doc:      "Index arithmetic, written as affine maps.",
	Ops:      []*ir.OpDef{ApplyOp},
	Constant: arith.Dialect.Constant,
}

// Apply computes an index from others.
type Apply struct{ *ir.Op }

// ApplyOp defines affine.apply.
var ApplyOp = ir.Define[Apply](ir.OpDef{
	Name:       "affine.apply",
	Doc:        "Gives the one result of an affine map, whose dimensions and then symbols are the operands.",
	Example:    "%r = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%i, %j)",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{"map"},
})

// NewApply returns the value of e, whose dimension i is dims[i]. It adds an
// affine.apply of just the dimensions that e uses, unless e is one of them or a constant.
func NewApply(b *ir.Builder, e affine.Expr, dims []*ir.Value) *ir.Value {
	if pos, ok := e.AsDim(); ok {
		return dims[pos]
	}
	if e.IsConst() {
		return arith.Index(b, e.Constant())
	}
	var used []*ir.Value
	renumbered := make([]affine.Expr, len(dims))
	for pos, v := range dims {
		if e.Uses(pos) {
			renumbered[pos], used = affine.Dim(len(used)), append(used, v)
		}
	}
	m := affine.NewMap(len(used), 0, e.Substitute(renumbered))
	return b.Value(ApplyOp, ir.Index, ir.Attrs{"map": ir.MapAttr{Map: m}}, used...)
}

// Map returns the map, which has one result.
func (op Apply) Map() affine.Map { return op.Attr("map").(ir.MapAttr).Map }

// Verify checks that the map has one result, and an index for each of its variables.
func (op Apply) Verify() error {
	attr, ok := op.Attr("map").(ir.MapAttr)
	if !ok || attr.Map.NumResults() != 1 {
		return fmt.Errorf("needs a map with one result but has %v", shapes.Stated(op, "map"))
	}
	if want := attr.Map.NumDims + attr.Map.NumSymbols; op.NumOperands() != want {
		return fmt.Errorf("needs %d operands for its map but has %d", want, op.NumOperands())
	}
	return shapes.Indices(append(op.Operands(), op.Result(0))...)
}

// Fold removes a map that comes to a constant or to one of its operands.
func (op Apply) Fold() (*ir.Value, ir.Attr) {
	m := op.Map()
	e := m.Results()[0].Replace(func(a affine.Atom) affine.Expr {
		if a.Kind == affine.KindSymbol {
			a.Pos += m.NumDims
		}
		if n, ok := arith.IntOf(op.Operand(a.Pos)); ok {
			return affine.Const(n)
		}
		return affine.Dim(a.Pos)
	})
	if pos, ok := e.AsDim(); ok {
		return op.Operand(pos), nil
	}
	if e.IsConst() {
		return nil, ir.Int(ir.Index, e.Constant())
	}
	return nil, nil
}

// Eval computes the map.
func (op Apply) Eval(f *eval.Frame) error {
	m, values := op.Map(), make([]int, op.NumOperands())
	for i := range values {
		values[i] = int(f.Get(op.Operand(i)).Scalar.Int())
	}
	n := m.Results()[0].Compile()(values[:m.NumDims], values[m.NumDims:])
	f.Set(op.Result(0), eval.Value{Scalar: ir.IntScalar(int64(n))})
	return nil
}

type applySyntax struct {
	Map     asm.Attr     `parser:"@@"`
	Dims    asm.Operands `parser:"'(' @@? ')'"`
	Symbols asm.Operands `parser:"('[' @@? ']')?"`
	Attrs   asm.Dict     `parser:"@@?"`
}

var applyGrammar = asm.NewGrammar[applySyntax]()

func (s *applySyntax) Resolve(r *asm.Resolver) {
	m := r.Attr(s.Map)
	if m, ok := m.(ir.MapAttr); ok && m.Map.NumDims != len(s.Dims.List) {
		r.Failf("needs %d dimension(s) for its map but has %d", m.Map.NumDims, len(s.Dims.List))
	}
	r.Set("map", m)
	r.Operands(ir.Index, s.Dims.List...)
	r.Operands(ir.Index, s.Symbols.List...)
	r.Attrs(s.Attrs)
	r.Results(ir.Index)
}

// Grammar implements asm.Custom.
func (Apply) Grammar() *asm.Grammar { return applyGrammar }

// Print implements asm.Custom.
func (op Apply) Print(p *asm.Printer) {
	operands, dims := op.Operands(), op.Map().NumDims
	if p.Printf(" %v(%v)", op.Attr("map"), operands[:dims]); len(operands) > dims {
		p.Printf("[%v]", operands[dims:])
	}
	p.Attrs("map")
}
