package vector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// FMAOp defines vector.fma.
var FMAOp = listForm.Define(ir.OpDef{
	Name:    "vector.fma",
	Doc:     "Multiplies and adds, with one rounding.",
	Example: "%d = vector.fma %a, %b, %c : vector<8xf32>",
	Traits:  ir.Pure, Operands: 3, Results: 1,
}, verifyFMA)

func verifyFMA(op *ir.Op) error {
	floats := signature.Where("a 1-D vector of floats", func(t ir.Type) bool { return signature.Vector(t) == "" && ir.IsFloat(ir.ElemOf(t)) })
	return cmp.Or(signature.Results(op, floats), signature.Operands(op, signature.Repeat(signature.Is(op.Result(0).Type()), 3)...))
}

const kindAttr = "kind"

// Kind is the operation that a reduction folds with.
type Kind string

// The kinds. Add and Mul apply to integers and floats alike.
const (
	Add      Kind = "add"
	Mul      Kind = "mul"
	MinSI    Kind = "minsi"
	MaxSI    Kind = "maxsi"
	MinUI    Kind = "minui"
	MaxUI    Kind = "maxui"
	And      Kind = "and"
	Or       Kind = "or"
	Xor      Kind = "xor"
	MinimumF Kind = "minimumf"
	MaximumF Kind = "maximumf"
	MinNumF  Kind = "minnumf"
	MaxNumF  Kind = "maxnumf"
)

func kindsFor(elem ir.Type) []Kind {
	if ir.IsFloat(elem) {
		return []Kind{Add, Mul, MinimumF, MaximumF, MinNumF, MaxNumF}
	}
	return []Kind{Add, Mul, MinSI, MaxSI, MinUI, MaxUI, And, Or, Xor}
}

func (k Kind) attr() ir.Attr { return ir.OpaqueAttr("#vector.kind<" + k + ">") }

// Reduction folds a vector, and an optional second operand, into a scalar.
type Reduction struct{ *ir.Op }

// ReductionOp defines vector.reduction.
var ReductionOp = ir.Define[Reduction](ir.OpDef{
	Name:    "vector.reduction",
	Doc:     "Folds a vector into a scalar. The order is a fixed tree: the two halves are combined until one element is left.",
	Example: "%sum = vector.reduction <add>, %v : vector<8xf32> into f32",
	Traits:  ir.Pure, Operands: ir.Variadic, Results: 1, Properties: []string{"fastmath", kindAttr},
})

// Kind returns the operation.
func (op Reduction) Kind() Kind {
	kinds := kindsFor(op.Result(0).Type())
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return k.attr() == op.Attr(kindAttr) }); i >= 0 {
		return kinds[i]
	}
	return ""
}

// Verify checks that the kind suits the elements.
func (op Reduction) Verify() error {
	elem := op.Result(0).Type()
	if op.Kind() == "" {
		return fmt.Errorf("needs a 'kind' that applies to %v: one of %v", elem, kindsFor(elem))
	}
	if op.NumOperands() == 2 {
		return signature.Operands(op.Op, vectorOf(elem), signature.Is(elem))
	}
	return signature.Operands(op.Op, vectorOf(elem))
}
