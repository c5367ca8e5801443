package linalg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Named is a structured op whose name implies its maps and its payload.
type Named struct{ structured }

func defineNamed(def ir.OpDef, k kind) *ir.OpDef {
	return define(def, k, func(op structured) Named { return Named{op} })
}

// NewNamed adds the op def, which must be one with an implied payload, such as AddOp or MatmulOp.
// It returns the result, or nil if init is a memref.
func NewNamed(b *ir.Builder, def *ir.OpDef, attrs ir.Attrs, init *ir.Value, inputs ...*ir.Value) *ir.Value {
	return resultOf(create(b, def, attrs, inputs, []*ir.Value{init}, kindOf(def).implied(attrs)))
}

const (
	castAttr     = "cast"
	castSigned   = ir.OpaqueAttr("#linalg.type_fn<cast_signed>")
	castUnsigned = ir.OpaqueAttr("#linalg.type_fn<cast_unsigned>")
)

func checkCast(op structured) error {
	if cast := op.Attr(castAttr); cast != nil && cast != castSigned && cast != castUnsigned {
		return fmt.Errorf("needs its cast to be %v or %v but has %v", castSigned, castUnsigned, cast)
	}
	return nil
}

func firstInput(_ *ir.Builder, _ ir.Attrs, args []*ir.Value) *ir.Value { return args[0] }

// FillOp defines linalg.fill.
var FillOp = defineNamed(ir.OpDef{
	Name:    "linalg.fill",
	Doc:     "Sets every element to one value.",
	Example: "%r = linalg.fill ins(%x : f32) outs(%y : tensor<4x8xf32>) -> tensor<4x8xf32>",
}, kind{inputs: 1, loops: pointwise, payload: firstInput, check: func(op structured) error {
	if value := op.Operand(0); value.Type() != shapes.Elem(op.Operand(1)) {
		return fmt.Errorf("cannot fill %v with a value of type %v", op.Operand(1).Type(), value.Type())
	}
	return nil
}})

// NewFill adds a linalg.fill. It returns the result, or nil if init is a memref.
func NewFill(b *ir.Builder, value, init *ir.Value) *ir.Value {
	return NewNamed(b, FillOp, nil, init, value)
}

// CopyOp defines linalg.copy.
var CopyOp = defineNamed(ir.OpDef{
	Name:       "linalg.copy",
	Doc:        "Copies each element, converting it to the init's type. Integers count as signed unless cast is #linalg.type_fn<cast_unsigned>.",
	Example:    "%r = linalg.copy ins(%x : tensor<4x8xf16>) outs(%y : tensor<4x8xf32>) -> tensor<4x8xf32>",
	Properties: []string{castAttr},
}, kind{inputs: 1, loops: pointwise, check: checkCast, payload: func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value {
	return convert(b, args[0], args[1].Type(), attrs[castAttr] == castUnsigned)
}})

// The named ops that work on each element by itself. Integers count as signed.
var (
	AddOp         = function("add", "Adds elements.", 2, add)
	MulOp         = function("mul", "Multiplies elements.", 2, func(b *ir.Builder, x []*ir.Value) *ir.Value { return arith.Mul(b, x[0], x[1]) })
	SubOp         = function("sub", "Subtracts elements.", 2, either(arith.SubFOp, arith.SubIOp))
	DivOp         = function("div", "Divides elements; integers as signed, toward zero.", 2, either(arith.DivFOp, arith.DivSIOp))
	DivUnsignedOp = function("div_unsigned", "Divides unsigned integers.", 2, apply(arith.DivUIOp))
	MaxOp         = function("max", "Gives the greater of each two elements; integers as signed.", 2, either(arith.MaximumFOp, arith.MaxSIOp))
	MinOp         = function("min", "Gives the lesser of each two elements; integers as signed.", 2, either(arith.MinimumFOp, arith.MinSIOp))
	PowFOp        = function("powf", "Raises each float to a power.", 2, apply(math.PowFOp))

	AbsOp        = function("abs", "Gives each float's magnitude.", 1, apply(math.AbsFOp))
	CeilOp       = function("ceil", "Rounds each float up.", 1, apply(math.CeilOp))
	FloorOp      = function("floor", "Rounds each float down.", 1, apply(math.FloorOp))
	RoundOp      = function("round", "Rounds each float to the nearest whole number, ties away from zero.", 1, apply(math.RoundOp))
	NegFOp       = function("negf", "Flips each float's sign.", 1, apply(arith.NegFOp))
	ExpOp        = function("exp", "Raises e to each float.", 1, apply(math.ExpOp))
	LogOp        = function("log", "Gives each float's natural logarithm.", 1, apply(math.LogOp))
	SqrtOp       = function("sqrt", "Gives each float's square root.", 1, apply(math.SqrtOp))
	RsqrtOp      = function("rsqrt", "Gives one over each float's square root.", 1, apply(math.RsqrtOp))
	TanhOp       = function("tanh", "Gives each float's hyperbolic tangent.", 1, apply(math.TanhOp))
	ErfOp        = function("erf", "Gives the error function of each float.", 1, apply(math.ErfOp))
	SquareOp     = function("square", "Multiplies each float by itself.", 1, func(b *ir.Builder, x []*ir.Value) *ir.Value { return arith.Mul(b, x[0], x[0]) })
	ReciprocalOp = function("reciprocal", "Gives one over each float.", 1, func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return arith.Apply(b, arith.DivFOp, arith.Int(b, x[0].Type(), 1), x[0])
	})
)

// SelectOp defines linalg.select.
var SelectOp = defineNamed(ir.OpDef{
	Name:    "linalg.select",
	Doc:     "Gives the second input's element where the first's is true, and the third's elsewhere.",
	Example: "%r = linalg.select ins(%c, %x, %y : tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) outs(%z : tensor<4xf32>) -> tensor<4xf32>",
}, kind{inputs: 3, loops: pointwise, payload: func(b *ir.Builder, _ ir.Attrs, args []*ir.Value) *ir.Value {
	return arith.Select(b, args[0], args[1], args[2])
}})

var elementwiseOps = []*ir.OpDef{
	AddOp, SubOp, MulOp, DivOp, DivUnsignedOp, MaxOp, MinOp, PowFOp, SelectOp,
	AbsOp, CeilOp, FloorOp, RoundOp, NegFOp, ExpOp, LogOp, SqrtOp, RsqrtOp, TanhOp, ErfOp, SquareOp, ReciprocalOp,
}

type formula func(b *ir.Builder, inputs []*ir.Value) *ir.Value

func add(b *ir.Builder, x []*ir.Value) *ir.Value { return arith.Add(b, x[0], x[1]) }

func apply(def *ir.OpDef) formula { return either(def, def) }

func either(floats, integers *ir.OpDef) formula {
	return func(b *ir.Builder, inputs []*ir.Value) *ir.Value {
		if ir.IsFloat(inputs[0].Type()) {
			return arith.Apply(b, floats, inputs...)
		}
		return arith.Apply(b, integers, inputs...)
	}
}

func function(name, doc string, inputs int, f formula) *ir.OpDef {
	t := "tensor<4x8xf32>"
	if strings.HasSuffix(name, "unsigned") {
		t = "tensor<4x8xi32>"
	}
	ins := []string{1: "%x : " + t, 2: "%x, %y : " + t + ", " + t}[inputs]
	return defineNamed(ir.OpDef{
		Name: "linalg." + name, Doc: doc,
		Example: fmt.Sprintf("%%r = linalg.%s ins(%s) outs(%%z : %s) -> %[3]s", name, ins, t),
	}, kind{inputs: inputs, loops: pointwise, check: oneElementType, payload: func(b *ir.Builder, _ ir.Attrs, args []*ir.Value) *ir.Value {
		return f(b, args[:inputs])
	}})
}

func oneElementType(op structured) error {
	if types := slices.Compact(elemTypes(op.Operands())); len(types) > 1 {
		return fmt.Errorf("needs one element type but has %v and %v", types[0], types[1])
	}
	return nil
}

func pointwise(op structured) (loopNest, error) { return pointwiseLoops(op.Operands()), nil }

// pointwiseLoops runs over the last operand. The others have its rank, or none.
func pointwiseLoops(operands []*ir.Value) loopNest {
	rank := len(shapeOf(operands[len(operands)-1]))
	nest := loopNest{iterators: make([]Iterator, rank)}
	for _, v := range operands {
		m := affine.Identity(rank)
		if len(shapeOf(v)) == 0 {
			m = affine.Projection(rank)
		}
		nest.maps = append(nest.maps, m)
	}
	return nest
}
