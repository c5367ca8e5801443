package tolinalg_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/tolinalg"
)

var (
	floatTypes   = []string{"f32", "f64", "f16", "bf16", "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ"}
	integerTypes = []string{"si8", "ui8", "i8", "si16", "ui16", "si32", "ui32", "si64", "ui64", "si4", "ui4"}

	edgeFloats = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 1.5, 2.5, -2.5, 3, 0.3125, -7, 127.5, -128.5, 256, 65504,
		1 << 31, -1 << 31, 1 << 32, 1 << 63, 1 << 64, math.Inf(1), math.Inf(-1), math.NaN()}
	edgeIntegers = []int64{0, 1, -1, 2, -2, 3, 7, -8, 100, 127, -128, 200, 32767, -32768, 40000,
		math.MaxInt32, math.MinInt32, 1 << 40, math.MaxInt64, math.MinInt64, 5, -3, 64}
)

// edgeProblem applies one op to arrays of the given element types, the result's last.
// Its first two operands hold every pair of edge values.
func edgeProblem(t *testing.T, op string, elems ...string) *migraphxtest.Problem {
	t.Helper()
	n := len(edgeFloats)
	length := map[bool]int{true: n, false: n * n}[len(elems) == 2]
	var types, args, names []string
	for i, elem := range elems {
		types, names = append(types, fmt.Sprintf("!migraphx.shaped<%dx%s, 1>", length, elem)), append(names, fmt.Sprint("%a", i))
		args = append(args, names[i]+": "+types[i])
	}
	last := len(elems) - 1
	list := func(items []string) string { return strings.Join(items[:last], ", ") }
	text := fmt.Sprintf("func.func @main(%s) -> %s {\n%%r = \"migraphx.%s\"(%s) : (%s) -> %[2]s\nreturn %%r : %[2]s\n}",
		list(args), types[last], op, list(names), list(types))
	filled := 0
	p := problem(t, text, func(arg int, elem ir.Type) ir.Scalar {
		i := filled % length
		filled++
		at := [...]int{i, i / n, i/n + 3*i}[arg] % n
		if ir.IsFloat(elem) {
			return ir.FloatScalar(edgeFloats[at])
		}
		return ir.IntScalar(edgeIntegers[at])
	})
	if op == "sigmoid" || op == "recip" || op == "dequantizelinear" { // several roundings
		p.Slack = 1
	}
	return p
}

// problem makes one of the function @main.
func problem(t *testing.T, text string, fill func(arg int, elem ir.Type) ir.Scalar) *migraphxtest.Problem {
	t.Helper()
	module, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	p, err := migraphxtest.New(fn.Func{Op: new(ir.Symbols).Lookup(module.Op, ir.Symbol("main"))}, fill)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// eachEdgeProblem visits every elementwise op, for those of the types that it takes.
func eachEdgeProblem(t *testing.T, floats, integers []string, visit func(*migraphxtest.Problem)) {
	all := slices.Concat(floats, integers)
	for _, elem := range all {
		unary := strings.Fields("abs neg ceil floor relu exp log sqrt rsqrt recip tanh")
		if slices.Contains(floats, elem) {
			unary = append(unary, "sigmoid", "erf")
		}
		for _, op := range unary {
			visit(edgeProblem(t, op, elem, elem))
		}
		for _, op := range strings.Fields("add sub mul div pow max greater equal") {
			visit(edgeProblem(t, op, elem, elem, elem))
		}
		for _, to := range all {
			visit(edgeProblem(t, "convert", elem, to))
		}
		visit(edgeProblem(t, "clip", elem, elem, elem, elem))
		visit(edgeProblem(t, "where", "si8", elem, elem, elem))
		// In f64 the division is the formula's own; in f32 it may land on the other side of a tie.
		visit(edgeProblem(t, "quantizelinear", "f64", "f64", elem))
		visit(edgeProblem(t, "quantizelinear", "f64", "f64", elem, elem))
		visit(edgeProblem(t, "dequantizelinear", elem, "f32", "f32"))
		visit(edgeProblem(t, "dequantizelinear", elem, "f32", elem, "f32"))
	}
	visit(edgeProblem(t, "quantizelinear", "f32", "f32", "si8", "si8"))
	visit(edgeProblem(t, "quantizelinear", "f16", "f16", "ui8", "ui8"))
	visit(edgeProblem(t, "dequantizelinear", "si32", "f16", "f16"))
}

func TestElementwiseOpsOnEdgeValues(t *testing.T) {
	eachEdgeProblem(t, floatTypes, integerTypes, func(p *migraphxtest.Problem) { checkStages(t, p, tolinalg.Pass{}) })
}
